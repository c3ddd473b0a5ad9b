"""The `neural` extra: whether it is there, and where it runs."""

from importlib.util import find_spec

from onefold.errors import SpecError


def require_neural(stage: str, module: str) -> None:
    if find_spec(module) is None:
        raise SpecError(f"the {stage} needs the neural extra: pip install 'onefold[neural]'")


def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"
