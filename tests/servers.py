"""Real S3 and PostgreSQL servers on loopback, started once for the tests that ask for them."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import botocore.session
import pytest

from onefold.files.content import s3

PASSWORD = "s3cr@t:#/?pw"


@pytest.fixture(scope="session")
def s3_bucket(tmp_path_factory):
    """The URL of a bucket on MinIO. The AWS variables lead there, also in child processes."""
    folder, port = tmp_path_factory.mktemp("minio"), _free_port()
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "onefold",
        "AWS_SECRET_ACCESS_KEY": "onefold-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "MINIO_ROOT_USER": "onefold",
        "MINIO_ROOT_PASSWORD": "onefold-secret",
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    command = [_program("minio"), "server", "--quiet", "--address", f"127.0.0.1:{port}"]
    command += ["--certs-dir", folder / "certs", folder / "data"]
    with pytest.MonkeyPatch.context() as patch:
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
            patch.delenv(name, raising=False)
        for name, value in variables.items():
            patch.setenv(name, value)
        with _serving(command):
            _once_ready(lambda: socket.create_connection(("127.0.0.1", port)).close())
            _once_ready(lambda: s3().mkdir("onefold"))
            yield "s3://onefold"


@contextmanager
def s3_user(prefix, *actions, listing=False):
    """The AWS variables of a user who may do only those things, under one prefix of the bucket."""
    bucket, allow = "arn:aws:s3:::onefold", {"Effect": "Allow"}
    rights = [allow | {"Action": [f"s3:{a}" for a in actions], "Resource": f"{bucket}/{prefix}*"}]
    if listing:
        below = {"StringLike": {"s3:prefix": f"{prefix}*"}}
        rights.append(allow | {"Action": "s3:ListBucket", "Resource": bucket, "Condition": below})
    session = botocore.session.Session()
    keys = session.create_client("sts", endpoint_url=os.environ["AWS_ENDPOINT_URL"]).assume_role(
        RoleArn="arn:minio:iam:::role/unused",
        RoleSessionName="team",
        Policy=json.dumps({"Version": "2012-10-17", "Statement": rights}),
    )["Credentials"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ACCESS_KEY_ID", keys["AccessKeyId"])
        patch.setenv("AWS_SECRET_ACCESS_KEY", keys["SecretAccessKey"])
        patch.setenv("AWS_SESSION_TOKEN", keys["SessionToken"])
        yield


@pytest.fixture(scope="session")
def postgres_url():
    """The URL of an empty database, with the password `PASSWORD`."""
    import psycopg

    initdb, port = Path(_program("initdb")).resolve(), _free_port()
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        data, secret = Path(folder, "data"), Path(folder, "password")
        secret.write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        setup = [initdb, data, "--no-sync", "--no-locale", "--encoding=UTF8", "--username=onefold"]
        setup += ["--auth=scram-sha-256", f"--pwfile={secret}"]
        subprocess.run(setup, check=True, stdout=subprocess.DEVNULL, user=user, cwd=folder)
        command = [initdb.with_name("postgres"), "-D", data, "-F", "-k", ""]
        url = f"postgresql://onefold:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        with _serving([*command, "-h", "127.0.0.1", "-p", str(port)], user=user, cwd=folder):
            _once_ready(lambda: psycopg.connect(url).close())
            yield url


def _program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [*debian, *os.get_exec_path(), Path(sys.prefix, "tools", "bin")]
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _serving(command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet, **options) as server:
        try:
            yield
        finally:
            server.send_signal(signal.SIGINT)


def _once_ready(attempt):
    deadline = time.monotonic() + 60
    while True:
        try:
            return attempt()
        except Exception:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
