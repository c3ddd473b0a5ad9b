import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from onefold.cli.main import main

EXAMPLES = Path(__file__).parents[3] / "examples"
CUSTOMERS, TRUTH = EXAMPLES / "customers.csv", EXAMPLES / "customers-truth.csv"
ONEFOLD = Path(sys.executable).with_name("onefold")


@pytest.fixture
def onefold(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def test_the_demo_is_right(onefold):
    run = onefold("dedupe", CUSTOMERS, "-o", "out.csv")
    assert (run.exit_code, run.stdout) == (0, "")
    for fact in ("birth-date", "duplicates", "largest cluster", "pairs in doubt"):
        assert fact in run.stderr
    scores = json.loads(onefold("evaluate", "out.csv", TRUTH, "--json").stdout)
    assert scores["f1"] == scores["b_cubed_f1"] == 1


def test_explain_shows_each_field_and_a_verdict(onefold):
    twins, same = (onefold("explain", CUSTOMERS, *ids).stdout for ids in (["4", "5"], ["1", "2"]))
    assert "birth_date" in twins
    assert "Not matched." in twins
    assert "Matched." in same


def test_options_override_a_spec_file(onefold):
    Path("job.toml").write_text(
        f'inputs = ["{CUSTOMERS}"]\noutput = "a.csv"\n[options.clusterer]\nthreshold = 7\n'
    )
    assert "threshold" in onefold("dedupe", "--spec", "job.toml").stderr
    run = onefold("dedupe", "--spec", "job.toml", "--set", "cluster-aware.threshold=0.9", "-q")
    assert (run.exit_code, run.stderr, Path("a.csv").exists()) == (0, "", True)


def test_plugins_lists_stages_with_their_options(onefold):
    listing = onefold("plugins").stdout
    for fact in ("auto", "keys-and-text", "neighbours=10", "birth-date", "onefold 0."):
        assert fact in listing
    assert "failed" not in listing


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,name\n1,Ann\n2,Bo\n1,Cy\n", [], "the same id"),
        ("", [], "is empty"),
        ("id,name\n", [], "no rows"),
        ("id\n1\n2\n", [], "no column"),
        ("id,name\n1,\n2,\n", [], "no column"),
        ("id,name\n1,Ann\n", ["--id", "key"], "no column 'key'"),
        ("id,name\n1,Ann\n", ["--ignore", "age"], "no column 'age'"),
        ("id,name\n1,Ann\n", ["--type", "name=colour"], "no field type is named 'colour'"),
        ("id,name\n1,Ann\n", ["--set", "threshold"], "STAGE.OPTION=VALUE"),
        (None, [], "in.csv"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_output_alone(onefold, content, options, message):
    if content is not None:
        Path("in.csv").write_text(content)
    Path("out.csv").write_text("earlier")
    run = onefold("dedupe", "in.csv", "-o", "out.csv", *options)
    assert run.exit_code == 1
    assert message in run.stderr
    assert len(run.stderr.splitlines()) == 1
    assert Path("out.csv").read_text() == "earlier"
    assert {path.name for path in Path().iterdir()} <= {"in.csv", "out.csv"}


def test_help_imports_nothing_heavy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", ONEFOLD, "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "dedupe" in run.stdout
    assert imported.isdisjoint({"numpy", "polars", "numba", "pydantic", "celery", "fastapi"})


def test_a_first_run_says_that_it_compiles_and_draws_bars_on_a_terminal(tmp_path):
    reader, terminal = pty.openpty()
    command = [ONEFOLD, "dedupe", CUSTOMERS]
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=variables) as first:
        shown = b""
        while b"pairs compared" not in shown and b"Error" not in shown:
            shown += os.read(reader, 65536)
        table = first.stdout.read()
    os.close(terminal)
    os.close(reader)
    assert b"Compiling" in shown
    assert b"normalise" in shown
    second = subprocess.run(command, capture_output=True, env=variables)
    assert b"Compiling" not in second.stderr
    assert second.stdout == table
