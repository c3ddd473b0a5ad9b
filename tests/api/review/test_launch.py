import subprocess
import sys

# Other libraries are loaded first, since they go by the platform's name and not by what it has.
WITHOUT_UNIX = """
import signal, sys
import celery.app.base, fastapi, polars, redis, uvicorn
from onefold.cli.main import main

sys.modules["fcntl"] = None
del signal.SIGHUP, signal.SIGQUIT, signal.SIGKILL
main()
"""


def test_a_review_starts_without_what_windows_lacks(tmp_path):
    command = [sys.executable, "-c", WITHOUT_UNIX, "review", f"--home={tmp_path}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        first = server.stderr.readline()
        server.terminate()
        assert first.startswith("Open http://127.0.0.1"), first + server.stderr.read()
