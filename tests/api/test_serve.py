"""`onefold serve`, as a user runs it."""

import json
import shlex
import signal
import stat
import subprocess
from contextlib import contextmanager

import httpx2
import psutil
import pytest
import redis

import onefold
from tests.workers.cluster import ONEFOLD, until


@contextmanager
def serving(home, workers, environment):
    (home / "env").unlink(missing_ok=True)
    command = [ONEFOLD, "serve", "--port=0", f"--home={home}", f"--workers={workers}"]
    with psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
        try:
            until(lambda: (home / "env").exists() and (home / "env").read_text())
            words = shlex.split((home / "env").read_text())[1::2]
            variables = dict(word.split("=", 1) for word in words)
            headers = {"Authorization": f"Bearer {variables['ONEFOLD_TOKEN']}"}
            url, options = variables["ONEFOLD_URL"], {"timeout": 200, "trust_env": False}
            with httpx2.Client(base_url=url, headers=headers, **options) as http:
                yield server, http, variables
        finally:
            family = server.children(recursive=True)
            server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0
    until(lambda: not any(map(running, family)), 10)


def running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_job_survives_a_restart_and_everything_stops(tmp_path, small, empty):
    home, environment = tmp_path / "home", empty.environment(probe=False)
    home.mkdir(mode=0o755)
    with serving(home, 0, environment) as (server, http, first):
        key = http.put("/uploads/people.csv", content=small.read_bytes()).json()["key"]
        job = http.post("/jobs", json={"job": "dedupe", "inputs": [key]}).headers["Location"]

        family = (server, *server.children())
        sockets = [c for process in family for c in process.net_connections()]
        assert [c.laddr.ip for c in sockets if c.status == psutil.CONN_LISTEN] == ["127.0.0.1"] * 2
        with pytest.raises(redis.AuthenticationError):
            redis.Redis.from_url(first["ONEFOLD_QUEUE"]).ping()
        private = [*home.glob("[ert]*"), *home.glob("store/uploads/**/*"), home / "store"]
        assert {stat.S_IMODE(path.stat().st_mode) for path in private} == {0o600, 0o700}
        command = [ONEFOLD, "serve", "--port=0", f"--home={home}"]
        rival = subprocess.run(command, capture_output=True, timeout=60)
        assert b"another service is using" in rival.stderr

    with serving(home, 1, environment) as (_, http, second):
        assert second["ONEFOLD_TOKEN"] == first["ONEFOLD_TOKEN"]
        last = http.get(f"{job}/events").text.rpartition("data:")[2]
        assert json.loads(last)["state"] == "done"
        onefold.dedupe(small, output=tmp_path / "local.csv")
        assert http.get(f"{job}/result").content == (tmp_path / "local.csv").read_bytes()
        plugins = {(p["kind"], p["name"]): p for p in http.get("/plugins").json()}
        assert plugins["matcher", "forest"]["options"]["properties"]

        asked = http.get(f"{job}/comparison?row=0&other=1").json()
        answer = {"left_id": asked["left_id"], "right_id": asked["right_id"], "match": True}
        assert not asked["matched"] and http.put(f"{job}/answers", json=answer).is_success
        again = f"/jobs/{http.post(f'{job}/rerun').json()['id']}"
        http.get(f"{again}/events")
        assert http.get(f"{again}/comparison?row=0&other=1").json()["matched"]
