"""The type of a stage option that names a pretrained model, which a service can restrict."""

from collections.abc import Collection
from typing import Annotated

from pydantic import AfterValidator, Field

from onefold.errors import SpecError

_allowed: frozenset[str] | None = None


def allow_only(names: Collection[str] | None) -> None:
    """Refuse every other pretrained model in this process. None lifts the restriction."""
    global _allowed
    _allowed = None if names is None else frozenset(names)


def _permitted(name: str) -> str:
    if _allowed is not None and name not in _allowed:
        raise SpecError(
            f"the pretrained model {name!r} is not allowed here;"
            " the operator allows one with --allow-model"
        )
    return name


# A validator also sees the options that a saved model brings, which the spec does not show.
Pretrained = Annotated[str, AfterValidator(_permitted), Field(validate_default=True)]
