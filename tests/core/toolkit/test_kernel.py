import os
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


CALLER = """
import callee
from callee import STEP
from onefold.toolkit.kernel import kernel

@kernel
def outer(number):
    return callee.inner(number) + STEP

print(outer(1), bool(outer.stats.cache_hits))
"""
CALLEE = """
from onefold.toolkit.kernel import kernel

STEP = {step}

@kernel
def inner(number):
    return number * {factor}
"""


def _call(folder, factor=1, step=0, **variables):
    (folder / "caller.py").write_text(CALLER)
    (folder / "callee.py").write_text(CALLEE.format(factor=factor, step=step))
    command = [sys.executable, "-B", folder / "caller.py"]
    return subprocess.check_output(command, text=True, env=os.environ | variables).strip()


def test_a_change_in_an_imported_kernel_or_constant_is_noticed(tmp_path):
    printed = [_call(tmp_path, *values) for values in [(2, 0), (2, 0), (3, 0), (3, 10)]]
    assert printed == ["2 False", "2 True", "3 False", "13 False"]


def test_kernels_run_with_nowhere_to_cache_them(tmp_path):
    # A file in a folder's place stops root too.
    (blocked := tmp_path / "__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert _call(tmp_path, 2, **nowhere) == "2 False"


def test_an_untried_release_of_numba_uses_its_own_cache(tmp_path):
    later = "import numba, sys; numba.__version__ = '0.99.0'"
    check = "assert 'onefold.toolkit.kernel_cache' not in sys.modules"
    (tmp_path / "callee.py").write_text(CALLEE.format(factor=2, step=0))
    (script := tmp_path / "caller.py").write_text(later + CALLER + check)
    printed = [subprocess.check_output([sys.executable, script], text=True) for _ in range(2)]
    assert printed == ["2 False\n", "2 True\n"]
