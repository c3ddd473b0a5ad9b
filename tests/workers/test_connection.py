"""A Redis as hosts offer it: TLS alone, a user confined by an ACL, and a numbered database."""

import os
import subprocess
from urllib.parse import quote

import pytest
import redis
import trustme

from onefold import SpecError
from onefold_api.processes import free_port, redis_program
from onefold_workers import Client
from onefold_workers.errors import UnavailableError
from onefold_workers.queue.broker import Broker
from tests.workers.cluster import Cluster, probe_job, until

PASSWORD = "s3;cr@t/?"


class Hosted:
    def __init__(self, folder):
        authority, self.port = trustme.CA(), free_port()
        self.trusted, own = folder / "authority.pem", folder / "server.pem"
        authority.cert_pem.write_to_path(self.trusted)
        authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(own)
        command = [redis_program(), "--bind", "127.0.0.1", "--port", "0", "--save", ""]
        command += ["--tls-port", str(self.port), "--tls-auth-clients", "no"]
        command += ["--tls-cert-file", own, "--tls-key-file", own, "--user", "onefold", "on"]
        command += [f">{PASSWORD}", "~onefold:*", "+@all", "-@dangerous"]
        self.server = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        self.admin = redis.Redis("localhost", self.port, ssl=True, ssl_ca_certs=self.trusted)

    def url(self, host="localhost", query=""):
        return f"rediss://onefold:{quote(PASSWORD, safe='')}@{host}:{self.port}{query}"


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    hosted = Hosted(tmp_path_factory.mktemp("hosted"))
    with hosted.server:
        try:
            until(hosted.admin.ping)
            yield hosted
        finally:
            hosted.server.terminate()


def test_a_job_runs_there_whatever_celery_variables_are_set(hosted, tmp_path, small, monkeypatch):
    elsewhere = f"redis://127.0.0.1:{free_port()}"
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        monkeypatch.setenv(f"CELERY_{name}", elsewhere)
    for name in ("CELERY_CONFIG_MODULE", "CELERY_LOADER", "DJANGO_SETTINGS_MODULE"):
        monkeypatch.setenv(name, "another.program")
    url = hosted.url(query=f"?db=3&socket_timeout=20&ssl_ca_certs={hosted.trusted}")
    with Cluster(tmp_path, url=url) as cluster:
        cluster.client.broker.send("0" * 16, "unheard")
        assert cluster.client.broker.waiting("unheard") == 1
        cluster.start()
        assert cluster.run(probe_job(cluster.client.upload(small))).state == "done"
    assert list(hosted.admin.info("keyspace")) == ["db3"]
    assert [denial for denial in hosted.admin.acl_log() if denial["reason"] == "key"] == []
    assert os.environ["CELERY_BROKER_URL"] == elsewhere


@pytest.mark.parametrize(("host", "trusting"), [("localhost", False), ("127.0.0.1", True)])
def test_no_password_goes_to_an_unverified_server(hosted, host, trusting):
    url = hosted.url(host, f"?ssl_ca_certs={hosted.trusted}" if trusting else "")
    hosted.admin.config_resetstat()
    with pytest.raises(UnavailableError, match="certificate verify failed"):
        Client(url).jobs()
    Broker(url, None).send("0" * 16, "unheard")
    assert not {"cmdstat_auth", "cmdstat_hello"} & set(hosted.admin.info("commandstats"))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("colour=red", "the option 'colour'"),
        ("ssl_ca_certs=authority.pem", "the option 'ssl_ca_certs'"),
        ("db=third", "such as redis://"),
        ("socket_timeout=0.5", "at least 2 s"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_recorded(empty, query, message):
    with pytest.raises(SpecError, match=message):
        Client(f"{empty.url}?{query}")
