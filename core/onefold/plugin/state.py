"""Turns stages and their data into JSON and plain arrays, and back, without running stored code."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import polars as pl
from pydantic import BaseModel, JsonValue

from onefold.errors import InputError, PluginError

Blob = np.ndarray[Any, Any] | pl.DataFrame


class Stored:
    """An object that is nothing but its attributes, and so can move between processes.

    An attribute may hold JSON values, arrays, polars series and frames, other `Stored` objects,
    and lists, tuples or text-keyed dicts of these.

    Saved models name the class. One that is renamed, or moves to another package, keeps them
    opening with `class New(Stored, formerly="module:Old")`, and `renamed={"old": "new"}` does
    the same for attributes.
    """

    _classes: ClassVar[dict[str, type[Stored]]] = {}
    _renamed: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(
        cls, formerly: str | None = None, renamed: Mapping[str, str] = {}, **kwargs: Any
    ) -> None:
        super().__init_subclass__(**kwargs)
        Stored._classes[_class_name(cls)] = cls
        cls._renamed = {**cls._renamed, **renamed}
        if formerly:
            Stored._classes[formerly] = cls


def pack(value: object) -> tuple[JsonValue, dict[str, Blob]]:
    """A JSON tree, and the arrays and frames that it refers to by name."""
    blobs: dict[str, Blob] = {}
    return _packed(value, blobs), blobs


def unpack(tree: Any, blobs: Mapping[str, Blob]) -> Any:
    """The inverse of `pack`. It builds only `Stored` classes that are already imported."""
    match tree:
        case list():
            return [unpack(item, blobs) for item in tree]
        case {"tuple": items}:
            return tuple(unpack(items, blobs))
        case {"dict": items}:
            return {key: unpack(item, blobs) for key, item in items.items()}
        case {"blob": name}:
            return blobs[name]
        case {"series": name}:
            return pl.DataFrame(blobs[name]).to_series()
        case {"class": name, "attributes": attributes}:
            return _restored(name, unpack(attributes, blobs))
    return tree


def _class_name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


def _packed(value: object, blobs: dict[str, Blob], owner: str = "a step's output") -> Any:
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [_packed(item, blobs, owner) for item in value]
        case tuple():
            return {"tuple": _packed(list(value), blobs, owner)}
        case dict():
            return {"dict": {key: _packed(item, blobs, owner) for key, item in value.items()}}
        case np.ndarray() | pl.DataFrame() if not _holds_objects(value):
            blobs[name := str(len(blobs))] = value
            return {"blob": name}
        case pl.Series():
            return {"series": _packed(value.to_frame(), blobs)["blob"]}
        case Stored():
            attributes = dict(vars(value))
            if isinstance(options := attributes.get("options"), BaseModel):
                attributes["options"] = options.model_dump(mode="json")
            cls = type(value)
            packed = {
                key: _packed(item, blobs, f"{cls.__qualname__}.{key}")
                for key, item in attributes.items()
            }
            return {"class": _class_name(cls), "attributes": {"dict": packed}}
    advice = "; for an estimator, subclass Classifier" if hasattr(value, "fit") else ""
    raise PluginError(
        f"{owner} holds a {type(value).__name__}, which cannot be saved or sent to a worker:"
        f" keep only JSON values, plain arrays, polars frames and Stored objects{advice}"
    )


def _holds_objects(blob: Blob) -> bool:
    return isinstance(blob, np.ndarray) and blob.dtype.hasobject


def _restored(name: str, attributes: dict[str, Any]) -> Stored:
    if name not in Stored._classes:
        raise InputError(f"the stored data needs {name}, which no loaded plugin provides")
    cls = Stored._classes[name]
    if options := getattr(cls, "Options", None):
        attributes["options"] = options.model_validate(attributes["options"])
    restored = object.__new__(cls)
    vars(restored).update((cls._renamed.get(key, key), item) for key, item in attributes.items())
    return restored
