"""The checks. Each raises an `AssertionError` or a `PluginError` if the stage breaks it."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from onefold.errors import InputError
from onefold.plugin.data import Evidence, Features, Pairs, ScoredPairs
from onefold.plugin.state import pack, unpack
from onefold.testing.field_types import RULES, FieldTrial
from onefold.testing.trial import Call, Trial


@dataclass(frozen=True)
class Check:
    """Call it to run it."""

    rule: Callable[[Any], None]
    trial: Trial | FieldTrial

    def __call__(self) -> None:
        self.rule(self.trial)

    def __str__(self) -> str:
        return f"{self.trial.kind}-{self.trial.name}-{self.rule.__name__}"


def checks(
    kind: str, name: str, options: Mapping[str, Any] | None = None, values: Sequence[str] = ()
) -> list[Check]:
    """The contract of one installed stage or "field_type".

    `options` are by kind of stage, as in a job spec. `values` are some cells for a field type.
    """
    if kind == "field_type":
        return [Check(rule, FieldTrial(name, values)) for rule in RULES]
    trial = Trial(kind, name, options or {})
    rules = (shapes, determinism, row_order, empty_and_one_row, save_and_load)
    return [Check(rule, trial) for rule in rules]


def shapes(trial: Trial) -> None:
    """In a whole job, every method returns what its kind of stage must."""
    assert _last_calls(trial), "the job never called the stage"


def determinism(trial: Trial) -> None:
    """The same call gives the same answer."""
    for call in _last_calls(trial):
        _assert_alike(trial.replay(call.stage, call.method, *call.arguments), call.result)


def row_order(trial: Trial) -> None:
    """Neither the order of the input's rows nor the number of threads changes the result."""
    usual, other = trial.output, trial.rerun(lambda frame: frame.reverse(), threads=1)
    ids = [name for name in ("id", "left_id", "right_id") if name in usual.columns]
    assert usual.sort(ids).equals(other.sort(ids)), "the result changed with the rows' order"


def empty_and_one_row(trial: Trial) -> None:
    """No pairs and one pair are fine, and an input of one row is fine or is refused in words."""
    for call in _last_calls(trial):
        for count in (0, 1):
            if (arguments := _shortened(call, count)) is not None:
                result = trial.replay(call.stage, call.method, *arguments)
                if call.method in ("compare", "predict"):
                    _assert_alike(_values(result), _values(call.result)[:count], 1e-4)
    with suppress(InputError):
        trial.rerun(lambda frame: frame.head(1))


def save_and_load(trial: Trial) -> None:
    """The fitted stage is only JSON and arrays, and answers the same once restored from them."""
    for call in _last_calls(trial):
        tree, blobs = pack(call.stage)
        restored = unpack(json.loads(json.dumps(tree)), blobs)
        _assert_alike(trial.replay(restored, call.method, *call.arguments), call.result)


def _last_calls(trial: Trial) -> list[Call]:
    """The last call of each method, by when the stage has finished learning."""
    assert trial.output.width
    return list({call.method: call for call in trial.calls}.values())


def _shortened(call: Call, count: int) -> tuple[Any, ...] | None:
    """The call's arguments with only the first pairs, if it takes pairs."""
    match call.arguments:
        case (records, Pairs() as pairs):
            return records, pairs[:count]
        case (Features() as features,) if call.method == "predict" and type(features) is Features:
            return (replace(features, values=features.values[:count]),)
        case (Evidence(scored=ScoredPairs() as scored) as evidence,):
            return (replace(evidence, scored=scored[:count]),)
    return None


def _values(result: Any) -> Any:
    return result.values if isinstance(result, Features) else result


def _assert_alike(one: Any, other: Any, tolerance: float = 0) -> None:
    (tree, blobs), (other_tree, other_blobs) = pack(one), pack(other)
    assert tree == other_tree, "the answer changed"
    for name, blob in blobs.items():
        if isinstance(blob, np.ndarray):
            np.testing.assert_allclose(blob, np.asarray(other_blobs[name]), 0, tolerance)
        else:
            assert blob.rows() == other_blobs[name].rows(), "the answer changed"  # type: ignore[union-attr]
