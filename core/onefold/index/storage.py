"""Reads an index's files, and commits new ones.

A writer adds files, swaps the manifest, and only then deletes what the manifest no longer names.
So a crash leaves the old state or the new one, and a reader needs no lock.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from onefold.errors import InputError, OutputError
from onefold.files.failures import reported
from onefold.files.transaction import transaction
from onefold.index import arrow
from onefold.index.manifest import Manifest
from onefold.index.place import OWN_FILE, Place
from onefold.index.segment import Segment
from onefold.index.snapshot import Snapshot
from onefold.index.stages import Stages
from onefold.pipeline.model import load_model, model_bytes


def load(place: Place) -> tuple[Snapshot, bytes]:
    """The current state, and its manifest as stored."""
    with reported(InputError, f"cannot read the index {place.name}"):
        while (content := place.manifest()) is not None:
            try:
                return _mapped(place, Manifest.parse(content, place.name)), content
            except Exception:
                # A writer may have deleted a file since the manifest was read.
                if place.manifest() == content:
                    raise
    raise InputError(f"{place.name} is no index; make one with `onefold dedupe --index`")


class Writer:
    """`replaced` is the manifest that the new state was made from."""

    def __init__(self, place: Place) -> None:
        self.place, self.replaced = place, place.manifest()
        self._manifest: str | None = None

    def load(self) -> Snapshot:
        snapshot, self.replaced = load(self.place)
        return snapshot

    def stage(self, snapshot: Snapshot) -> None:
        """Write the parts that have no file yet."""
        with _reported(self.place):
            self._stage(snapshot)

    def _stage(self, snapshot: Snapshot) -> None:
        old = self.replaced and Manifest.parse(self.replaced, self.place.name)
        generation, manifest = (old.generation if old else 0) + 1, snapshot.manifest
        stem = f"{generation}-{os.urandom(8).hex()}"
        if manifest.model is None:
            stages = snapshot.stages
            self._write(f"{stem}.model", model_bytes(stages.model, stages.spec, stages.plan))
        if manifest.weights is None:
            self._write(f"{stem}.weights", snapshot.weights)
        *kept, new = snapshot.segments
        for kind, content in _contents(new).items():
            self._write(f"{stem}.{kind}", content)
        manifest = manifest.changed(
            generation=generation,
            model=manifest.model or stem,
            weights=manifest.weights or stem,
            segments=[*(segment.name for segment in kept), stem],
        )
        self._manifest = f"{stem}.manifest"
        self._save(self._manifest, manifest.model_dump_json(indent=1).encode())

    def commit(self) -> None:
        if self._manifest:
            self.place.swap(self._manifest, self.replaced)

    def _write(self, file: str, content: bytes | arrow.Arrays) -> None:
        self._save(file, content)
        self.place.publish(file)

    def _save(self, file: str, content: bytes | arrow.Arrays) -> None:
        with (self.place.folder / file).open("xb") as opened:
            if isinstance(content, bytes):
                opened.write(content)
            else:
                arrow.write(opened, content)
            opened.flush()
            os.fsync(opened.fileno())


@contextmanager
def writing(place: Place) -> Iterator[Writer]:
    """What is staged becomes the index when the transaction commits, with any other outputs."""
    with transaction() as staged:
        with _reported(place):
            writer = staged.connection(place.location, place.name, lambda: _writer(place))
        yield writer


def _reported(place: Place) -> AbstractContextManager[None]:
    return reported(OutputError, f"cannot write the index {place.name}")


@contextmanager
def _writer(place: Place) -> Iterator[Writer]:
    with place.locked():
        try:
            yield Writer(place)
        finally:
            with reported(OutputError, f"cannot delete the old files of {place.name}"):
                _sweep(place)


def _sweep(place: Place) -> None:
    content = place.manifest()
    manifest = Manifest.parse(content, place.name) if content else None
    for file in filter(OWN_FILE.fullmatch, place.files()):
        unnamed = not (manifest and manifest.names(file))
        if (place.exclusive and unnamed) or (manifest and manifest.outdates(file)):
            place.delete(file)


def _drop_old_copies(place: Place, manifest: Manifest) -> None:
    """They may hold rows that another writer has removed."""
    for copy in () if place.exclusive else place.folder.iterdir():
        if OWN_FILE.fullmatch(copy.name) and manifest.outdates(copy.name):
            copy.unlink(missing_ok=True)


def _contents(segment: Segment) -> dict[str, arrow.Arrays]:
    return {
        "rows": segment.rows,
        "postings": {"posting": segment.postings},
        "clusters": segment.clusters,
        "pairs": segment.pairs,
        "dead": {"row": segment.dead},
    }


def _mapped(place: Place, manifest: Manifest) -> Snapshot:
    _drop_old_copies(place, manifest)
    segments: list[Segment] = []
    for stem in manifest.segments:
        postings, clusters, pairs, dead = (
            arrow.read_arrays(place.local(f"{stem}.{kind}"))
            for kind in ("postings", "clusters", "pairs", "dead")
        )
        rows = arrow.read_table(place.local(f"{stem}.rows"))
        segment = Segment(segments[-1].end if segments else 0, rows, postings["posting"])
        segments.append(
            replace(segment, clusters=clusters, pairs=pairs, dead=dead["row"], name=stem)
        )
    model = load_model(str(place.local(f"{manifest.model}.model")), manifest.spec.job)
    weights = arrow.read_arrays(place.local(f"{manifest.weights}.weights"))
    return Snapshot(manifest, Stages(model, manifest.spec), weights, tuple(segments))
