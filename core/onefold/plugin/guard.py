"""Checks what a plugin's class returns, and names the plugin when it fails.

A wrong shape would otherwise surface far from its cause, or reach a kernel unchecked.
"""

import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
import polars as pl

from onefold.errors import OnefoldError, PluginError, one_line
from onefold.plugin.data import Clusters, Features, Pairs, Records, ScoredPairs
from onefold.plugin.fields import FieldType
from onefold.plugin.stages import Blocker, Clusterer, Featurizer, Matcher, Selector

BASES: dict[str, type] = {
    "blocker": Blocker,
    "featurizer": Featurizer,
    "selector": Selector,
    "matcher": Matcher,
    "clusterer": Clusterer,
    "field_type": FieldType,
}

_guarded: set[type] = set()


def _array(array: Any, kinds: str, length: int | None, low: float, high: float) -> bool:
    shaped = isinstance(array, np.ndarray) and array.ndim == 1 and length in (None, len(array))
    return shaped and array.dtype.kind in kinds and bool(((array >= low) & (array <= high)).all())


def _shares(array: Any, length: int) -> bool:
    return _array(array, "f", length, 0, 1)


def _pairs(pairs: Any, records: Records) -> bool:
    last, split = len(records) - 1, records.split
    return (
        isinstance(pairs, Pairs)
        and _array(pairs.left, "i", None, 0, last if split is None else split - 1)
        and _array(pairs.right, "i", len(pairs.left), split or 0, last)
        and bool((pairs.left < pairs.right).all())
    )


def _features(features: Any, rows: int) -> bool:
    return (
        isinstance(features, Features)
        and isinstance(features.values, np.ndarray)
        and features.values.shape == (rows, len(features.columns))
        and features.values.dtype == np.float32
        and len({column.name for column in features.columns}) == len(features.columns)
    )


def _clusters(clusters: Any, size: int) -> bool:
    labelled = isinstance(clusters, Clusters) and _array(clusters.labels, "i", size, 0, size - 1)
    return labelled and _shares(clusters.confidence, size)


def _links(links: Any, records: Records) -> bool:
    paired = isinstance(links, ScoredPairs) and _pairs(links.pairs, records)
    return paired and _shares(links.probability, len(links.pairs))


def _texts(texts: Any, length: int) -> bool:
    return isinstance(texts, pl.Series) and texts.dtype == pl.String and len(texts) == length


# By kind and method: what it must return, and a test of the result given the arguments.
RETURNS: dict[str, dict[str, tuple[str, Callable[..., bool]]]] = {
    "blocker": {
        "candidates": (
            "Pairs.of two different records, one from each side if there are two",
            lambda found, records, _: _pairs(found, records),
        ),
    },
    "featurizer": {
        "compare": (
            "Features of float32, with a row per pair and distinct column names",
            lambda features, _, pairs: _features(features, len(pairs)),
        ),
        "describe": (
            "Features of float32, with a row per record and distinct column names",
            lambda features, records: _features(features, len(records)),
        ),
    },
    "selector": {
        "select": (
            "an array of one or more column numbers",
            lambda kept, training, _: (
                _array(kept, "i", None, 0, len(training.features.columns) - 1) and len(kept) > 0
            ),
        ),
    },
    "matcher": {
        "predict": (
            "an array with a float from 0 to 1 for each pair",
            lambda shares, features: _shares(shares, len(features)),
        ),
        "predict_groups": (
            "an array with a float from 0 to 1 for each run of pairs",
            lambda shares, _, offsets: _shares(shares, len(offsets) - 1),
        ),
    },
    "clusterer": {
        "cluster": (
            "Clusters with a label below the number of records, and a confidence, for each record",
            lambda clusters, evidence: _clusters(clusters, len(evidence.records)),
        ),
        "place": (
            "Clusters with a label, or -1, and a confidence for each record",
            lambda found, features: (
                _array(found.labels, "i", len(features), -1, np.inf)
                and _shares(found.confidence, len(features))
            ),
        ),
        "link": (
            "ScoredPairs that join the two sides",
            lambda links, evidence: _links(links, evidence.records),
        ),
    },
    "field_type": {
        "recognise": ("a number from 0 to 1", lambda fit, _: 0 <= fit <= 1),
        "normalise": (
            "a series of text, as long as the one given",
            lambda texts, values: _texts(texts, len(values)),
        ),
        "reconcile": (
            "a series of text, as long as the one given",
            lambda texts, values: _texts(texts, len(values)),
        ),
        "keys": (
            "a list of series of text, each as long as the one given",
            lambda keys, values: all(_texts(key, len(values)) for key in keys),
        ),
        "compare": (
            "an array with a float from 0 to 1, or NaN, for each pair",
            lambda shares, _, left, right: (
                isinstance(shares, np.ndarray) and _shares(np.nan_to_num(shares), len(left))
            ),
        ),
    },
}


def guard(cls: Any, kind: str, who: str) -> None:
    """Wrap the class's methods in place, once, so that stored instances are guarded too."""
    base = BASES[kind]
    if not (inspect.isclass(cls) and issubclass(cls, base)):
        raise PluginError(f"{who} is not a subclass of {base.__name__}")
    if inspect.isabstract(cls):
        raise PluginError(f"{who} lacks {', '.join(sorted(vars(cls)['__abstractmethods__']))}")
    if cls not in _guarded:
        for name in {*dict(inspect.getmembers(base, inspect.isfunction)), *RETURNS[kind]}:
            if not name.startswith("_") and hasattr(cls, name):
                setattr(cls, name, guarded(getattr(cls, name), kind, name, who))
        _guarded.add(cls)


def guarded(method: Callable[..., Any], kind: str, name: str, who: str) -> Callable[..., Any]:
    wanted, holds = RETURNS[kind].get(name, ("", lambda *_: True))
    # A plugin may annotate with names that it imports only for its type checker.
    signature = inspect.signature(method, annotation_format=Format.FORWARDREF)

    @wraps(method)
    def checked(*arguments: Any, **named: Any) -> Any:
        try:
            result = method(*arguments, **named)
            sound = holds(result, *signature.bind(*arguments, **named).args[1:])
        except OnefoldError, MemoryError:
            raise
        except Exception as error:
            raise PluginError(f"{who} failed in {name}: {one_line(error)}") from error
        if not sound:
            raise PluginError(f"{who} returned the wrong thing: {name} must give {wanted}")
        return result

    return checked
