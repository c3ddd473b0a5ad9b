"""Saved models: a zip of a versioned JSON manifest and plain arrays. docs/labels.md has the format.

Loading runs no stored code. It builds only `Stored` classes of installed plugins, and then calls
`validate()` on each object that has it (see `onefold.toolkit.checks`).
"""

import io
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue, ValidationError

from onefold.errors import InputError, OnefoldError, OutputError, SpecError
from onefold.files.blobs import blob_of, member_of
from onefold.files.content import read_content
from onefold.files.failures import reported
from onefold.files.location import Location, shown
from onefold.files.write import replacing
from onefold.pipeline.plan import Plan
from onefold.plugin.registry import STAGE_KINDS, registry
from onefold.plugin.state import Stored, pack, unpack
from onefold.spec import JobSpec, first_problem
from onefold.toolkit.checks import require

FORMAT, VERSION = "onefold-model", 1
MANIFEST = "manifest.json"
# Unpacked sizes.
LARGEST_MANIFEST = 16 << 20
LARGEST_MODEL = 512 << 20
MOST_MEMBERS = 10_000

_REGISTERED = (*STAGE_KINDS, "field_type")


class _SavedStage(BaseModel):
    name: str
    package: str
    options: dict[str, JsonValue]


class _Manifest(BaseModel):
    job: str
    method: str
    stages: dict[str, _SavedStage]
    fitted: list[str]
    state: Any


@dataclass(frozen=True)
class Model(Stored):
    """`stages` are the fitted ones, by kind. `facts` is whatever else the job needs to use them."""

    stages: dict[str, Any]
    facts: dict[str, Any]


def save_model(path: str, model: Model, spec: JobSpec, plan: Plan) -> None:
    """Write the model whole or not at all."""
    content = model_bytes(model, spec, plan)
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def model_bytes(model: Model, spec: JobSpec, plan: Plan) -> bytes:
    """The same model gives the same bytes."""
    tree, blobs = pack({"stages": model.stages, "facts": model.facts})
    names = {offer.value: f"{kind}/{offer.name}" for kind, offer in _offers()}
    stages = {
        kind: _SavedStage(
            name=offer.name, package=registry().package(offer.plugin), options=plan.options[kind]
        )
        for kind, offer in plan.offers.items()
    }
    manifest = _Manifest(
        job=spec.job, method=spec.method, stages=stages, fitted=list(model.stages), state=None
    ).model_dump()
    manifest["state"] = _renamed(tree, lambda name: names.get(name, name))
    members = {MANIFEST: json.dumps({"format": FORMAT, "version": VERSION, **manifest}).encode()}
    members.update(member_of(name, blob) for name, blob in blobs.items())
    if problem := _too_large({name: len(content) for name, content in members.items()}):
        raise OutputError(f"cannot save the model: {problem}")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def saved_stages(path: str, job: str) -> dict[str, str]:
    """The names of a model's stages by kind, whether or not they are installed here."""
    with _opened(path) as archive:
        return {kind: stage.name for kind, stage in _manifest(archive, path, job).stages.items()}


def with_saved_stages(spec: JobSpec) -> JobSpec:
    """The spec with its model's method, stages and options filled in. Reads only the manifest.

    The spec may still change a blocker or clusterer that was not fitted.
    """
    if spec.model is None:
        return spec
    with _opened(spec.model) as archive:
        manifest = _usable_manifest(archive, spec.model, spec.job)
    if spec.method not in ("auto", manifest.method):
        raise SpecError(f"{spec.model} is a model of the method {manifest.method!r}")
    update: dict[str, Any] = {"method": manifest.method, "options": dict(spec.options)}
    for kind in STAGE_KINDS:
        saved, asked = manifest.stages.get(kind), getattr(spec, kind)
        if saved and asked in (None, saved.name):
            options = saved.options | spec.options.get(kind, {})
            update[kind], update["options"][kind] = saved.name, options
            changed = options | spec.options.get(saved.name, {}) != saved.options
        else:
            changed = asked is not None
        if changed and (kind in (*manifest.fitted, "featurizer") or not saved):
            raise SpecError(f"the {kind} is part of the model {spec.model}, and cannot be changed")
    return spec.model_copy(update=update)


def load_model(path: str, job: str) -> Model:
    with _opened(path) as archive:
        manifest = _usable_manifest(archive, path, job)
        classes = {
            kind: registry().find(kind, stage.name).load()
            for kind, stage in manifest.stages.items()
        }
        members = (name for name in archive.namelist() if name != MANIFEST)
        blobs = dict(blob_of(name, _content(archive, name)) for name in members)
        state = unpack(_renamed(manifest.state, _installed_class), blobs)
        model = Model(dict(state["stages"]), dict(state["facts"]))
        require(sorted(model.stages) == sorted(manifest.fitted), "a stage is missing")
        for kind, stage in model.stages.items():
            require(type(stage) is classes[kind], f"its {kind} is not the one that it names")
        _validate(model)
    return model


@contextmanager
def blaming_model(path: str) -> Iterator[None]:
    """For the first use of a loaded model: whatever goes wrong in it is the file's fault."""
    try:
        yield
    except OnefoldError:
        raise
    except Exception as error:
        reason = first_problem(error) if isinstance(error, ValidationError) else str(error)
        reason = " ".join(reason.split())[:200] or type(error).__name__
        raise InputError(f"{path} is damaged, or is not a Onefold model: {reason}") from error


@contextmanager
def _opened(path: str) -> Iterator[zipfile.ZipFile]:
    with reported(InputError, f"cannot read {shown(path)}"):
        remote = Location.parse(path).kind == "s3"
        file = io.BytesIO(read_content(path).data) if remote else Path(path).open("rb")  # noqa: SIM115
    with file, blaming_model(path), zipfile.ZipFile(file) as archive:
        if problem := _too_large({info.filename: info.file_size for info in archive.infolist()}):
            raise InputError(f"cannot load {path}: {problem}")
        yield archive


def _too_large(sizes: Mapping[str, int]) -> str | None:
    if len(sizes) > MOST_MEMBERS:
        return f"it has more than {MOST_MEMBERS:,} arrays"
    if sum(size for name, size in sizes.items() if name.endswith(".json")) > LARGEST_MANIFEST:
        return f"its JSON is over {LARGEST_MANIFEST >> 20} MB"
    return f"it is over {LARGEST_MODEL >> 20} MB" if sum(sizes.values()) > LARGEST_MODEL else None


def _content(archive: zipfile.ZipFile, name: str) -> bytes:
    """Only deflate is unpacked in bounded pieces, so that a false size cannot exhaust memory."""
    info = archive.getinfo(name)
    require(info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "odd compression")
    with archive.open(info) as member:
        return member.read(info.file_size + 1)


def _manifest(archive: zipfile.ZipFile, path: str, job: str) -> _Manifest:
    fields = json.loads(_content(archive, MANIFEST))
    require(isinstance(fields, dict) and fields.get("format") == FORMAT, "it has no format mark")
    if (version := int(fields["version"])) != VERSION:
        raise InputError(
            f"{path} is in model format {version}, and this Onefold reads format {VERSION}"
        )
    manifest = _Manifest.model_validate(fields)
    require(manifest.stages.keys() <= set(STAGE_KINDS), "it names an unknown kind of stage")
    if manifest.job != job:
        raise InputError(f"{path} is a model for {manifest.job!r} jobs, not for {job}")
    return manifest


def _usable_manifest(archive: zipfile.ZipFile, path: str, job: str) -> _Manifest:
    manifest = _manifest(archive, path, job)
    for kind, stage in manifest.stages.items():
        if all(offer.name != stage.name for offer in registry().offers(kind)):
            raise InputError(
                f"{path} needs the {kind} {stage.name!r} from {stage.package!r},"
                " which is not installed"
            )
    return manifest


def _offers() -> Iterator[tuple[str, Any]]:
    return ((kind, offer) for kind in _REGISTERED for offer in registry().offers(kind))


def _renamed(tree: Any, rename: Callable[[str], str]) -> Any:
    """A packed tree with each class under another name."""
    match tree:
        case list():
            return [_renamed(item, rename) for item in tree]
        case {"dict": items}:
            return {"dict": {key: _renamed(item, rename) for key, item in items.items()}}
        case {"tuple": items}:
            return {"tuple": _renamed(items, rename)}
        case {"class": name, "attributes": attributes}:
            return {"class": rename(name), "attributes": _renamed(attributes, rename)}
    return tree


def _installed_class(name: str) -> str:
    """Today's name for "kind/name", or for a "module:Class" that may have moved in its package."""
    kind, _, registered = name.partition("/")
    if kind in _REGISTERED:
        cls = registry().find(kind, registered).load()
        return f"{cls.__module__}:{cls.__qualname__}"

    def placed(text: str) -> tuple[str, str]:
        module, _, cls = text.partition(":")
        return module.partition(".")[0], cls

    alike = [known for known in Stored._classes if placed(known) == placed(name)]
    return alike[0] if len(alike) == 1 else name


def _validate(value: Any) -> None:
    """Inner objects first, so that an object's check may rely on its parts."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            _validate(item)
    elif isinstance(value, Stored):
        hiding = [name for name in vars(value) if callable(getattr(type(value), name, None))]
        require(not hiding, "an attribute hides a method")
        _validate(vars(value))
        if validate := getattr(value, "validate", None):
            validate()
