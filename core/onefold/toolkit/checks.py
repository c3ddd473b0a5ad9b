"""Checks for a stored object's `validate` method, which runs when a saved model is loaded.

Kernels do no bounds checks, so whatever indexes an array must be proved right first.
"""

from typing import Any

import numpy as np


def require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(what)


def require_array(
    array: Any,
    dtype: type[np.generic],
    shape: tuple[int | None, ...],
    within: tuple[float, float] | None = None,
) -> None:
    """Finite values of this type and shape (None is any length), both bounds included."""
    require(isinstance(array, np.ndarray) and array.dtype == dtype, "an array has the wrong type")
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    require(fits, "an array has the wrong shape")
    require(np.isfinite(array).all(), "an array holds a value that is not finite")
    if within is not None:
        require(((array >= within[0]) & (array <= within[1])).all(), "a value is out of range")
