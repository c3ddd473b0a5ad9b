import os
import signal
import subprocess

import pytest

from tests.workers.cluster import ONEFOLD


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGABRT])
def test_a_job_that_dies_as_it_would_for_want_of_memory_says_so(tmp_path, how):
    command, pipe = [ONEFOLD, "dedupe", "-"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stderr=pipe, cwd=tmp_path) as job:
        # This is more than a pipe holds, so it returns only once the job is reading.
        job.stdin.write(b"name\n" * 2**18)
        job.stdin.flush()
        os.kill(job.pid, how)
        assert job.stderr.read().endswith(b"this machine ran out of memory\n")
