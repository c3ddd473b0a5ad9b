"""What a user waits for before any real work: --help, its plugins, and the first run's compiling.

python -m tests.benchmarks.startup TABLE.csv
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.tables import ONEFOLD, timed

PLUGINS_ALONE = """
import time, importlib.metadata, onefold.cli.main
start = time.perf_counter()
onefold.cli.main._commands()
print(time.perf_counter() - start)
"""


def median_of(runs, measure):
    return statistics.median(measure() for _ in range(runs))


def main(table):
    print(f"--help           {median_of(9, lambda: timed([ONEFOLD, '--help'])[0]):.3f} s")
    command = [sys.executable, "-c", PLUGINS_ALONE]
    print(f"of it, plugins   {median_of(9, lambda: float(subprocess.check_output(command))):.3f} s")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NUMBA_CACHE_DIR"] = scratch
        command = [ONEFOLD, "dedupe", table, "-o", Path(scratch, "out.csv")]
        print(f"first run        {timed(command)[0]:.2f} s")
        print(f"later runs       {median_of(5, lambda: timed(command)[0]):.2f} s")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
