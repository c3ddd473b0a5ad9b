import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import onefold
from onefold import Index, InputError, OutputError
from onefold.files.content import s3
from onefold.index import place
from tests.invented import groups


@pytest.mark.parametrize("change", ["add", "remove"])
def test_the_folder_is_whole_at_every_step_of_a_change(
    people, indexed, tmp_path, monkeypatch, change
):
    """A copy made before each call that syncs or deletes is what a crash there would leave."""
    index, copies = indexed(people[:200]), []
    before = index.export().frame

    def copying(function):
        def call(*arguments, **options):
            copies.append(shutil.copytree(tmp_path / "index", tmp_path / str(len(copies))))
            return function(*arguments, **options)

        return call

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", copying(os.fsync))
        patch.setattr(os, "unlink", copying(os.unlink))
        index.add(people[200:].drop("entity")) if change == "add" else index.remove("r1")
    after, states = index.export().frame, [Index.open(copy).export().frame for copy in copies]
    old = sum(state.equals(before) for state in states)
    assert 0 < old < len(states)
    assert all(state.equals(after) for state in states[old:])
    Index.open(copies[old - 1]).remove("r2")
    assert len({file.stem for file in copies[old - 1].glob("2-*")}) == 1


def test_writers_take_turns_and_readers_see_whole_states(people, indexed, tmp_path):
    reader, rows = indexed(people[:200]), people.drop("entity")
    with ThreadPoolExecutor(3) as pool:
        adds = [pool.submit(reader.add, rows[start : start + 20]) for start in range(200, 260, 20)]
        while not all(add.done() for add in adds):
            assert len(Index.open(tmp_path / "index").export().frame) % 20 == 0
    assert groups(reader.export().frame, "cluster_id") == groups(people, "entity")


def test_a_reader_does_not_wait_for_a_writer(people, indexed, tmp_path):
    indexed(people)
    with place.place_of(tmp_path / "index").locked():
        assert Index.open(tmp_path / "index").match({"email": people["email"].max()})


def test_a_failed_output_leaves_the_index_as_it_was(people, indexed, tmp_path):
    before = indexed(people[:200]).export().frame
    rows = people[200:].drop("entity").with_columns(city="x" * 40_000 + people["city"][200:])
    spec = {"job": "add", "inputs": ["new"], "index": str(tmp_path / "index")}
    with pytest.raises(OutputError):
        onefold.run(onefold.JobSpec(**spec, output=str(tmp_path / "out.xlsx")), {"new": rows})
    assert Index.open(tmp_path / "index").export().frame.equals(before)
    assert not list((tmp_path / "index").glob("2-*"))


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"version": 2}, "is in index format 2, and this Onefold reads format 1"),
        ({"segments": ["../other"]}, "cannot read the index"),
        ({}, "cannot read the index"),
    ],
)
def test_a_damaged_or_newer_index_is_refused(people, indexed, tmp_path, changed, message):
    indexed(people)
    manifest = tmp_path / "index" / place.MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | changed))
    if not changed:
        os.truncate(next(manifest.parent.glob("*.postings")), 1000)
    with pytest.raises(InputError, match=message):
        Index.open(manifest.parent)


def test_on_s3_the_second_of_two_writers_is_refused(people, s3_bucket, monkeypatch):
    url, rows = f"{s3_bucket}/indexes/people", people.drop("entity")
    onefold.dedupe(rows[:200], index=url)
    index, swap = Index.open(url), place.Prefix.swap

    def overtaken(self, *arguments):
        monkeypatch.setattr(place.Prefix, "swap", swap)
        with ThreadPoolExecutor() as pool:
            pool.submit(Index.open(url).add, rows[200:230]).result()
        swap(self, *arguments)

    monkeypatch.setattr(place.Prefix, "swap", overtaken)
    with pytest.raises(OutputError, match="another writer changed"):
        index.add(rows[230:])
    index.add(rows[230:])
    assert groups(Index.open(url).export().frame, "cluster_id") == groups(people, "entity")
    gone = people.filter(people["email"].is_unique()).row(0, named=True)
    index.remove(gone["id"])
    assert not any(
        gone["email"].encode() in data for data in s3().cat(url, recursive=True).values()
    )
