import subprocess
import sys

# Whatever a plugin's kernel may use has to work from the cache too.
SCRIPT = """
import sys
import numpy as np
from onefold.toolkit.kernel import kernel, prefetch

@kernel
def varied(values, word):
    prefetch(values, 10**12)
    np.random.seed(1)
    counts = {word: len(set(values)) + int(np.random.random() < 1)}
    return counts["tide"] + np.dot(values, values)

print(varied(np.array([1.0, 2.0, 2.0]), "tide"), "numba.np.arraymath" in sys.modules)
"""


def test_a_cached_kernel_runs_without_the_compiler(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    printed = [subprocess.check_output([sys.executable, script], text=True) for _ in range(2)]
    assert printed == ["12.0 True\n", "12.0 False\n"]
