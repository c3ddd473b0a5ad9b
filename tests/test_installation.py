"""Onefold and outside plugins, installed as users install them, in a clean venv."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from fastapi.testclient import TestClient

import onefold
from onefold_api.app import create_app
from tests.invented import World, groups, table
from tests.workers.cluster import Cluster, Worker, until

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
TOKEN = "a-token-for-the-tests"


class Site:
    """A venv, and a working folder with the example files."""

    def __init__(self, folder):
        self.folder, self.venv = folder, folder / "venv"
        self.variables = os.environ | {
            "PATH": f"{self.venv / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "XDG_CACHE_HOME": str(folder / "cache"),
            "PIP_CACHE_DIR": os.environ.get("PIP_CACHE_DIR", str(Path.home() / ".cache/pip")),
        }
        subprocess.run([sys.executable, "-m", "venv", self.venv], check=True)
        for path in EXAMPLES.glob("customers*.csv"):
            shutil.copy(path, folder)

    def sh(self, script):
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=self.folder,
            env=self.variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def dedupes(self, launcher=""):
        self.sh(f"rm -f out.csv; {launcher} onefold dedupe customers.csv -o out.csv")
        return (
            onefold.evaluate(self.folder / "out.csv", EXAMPLES / "customers-truth.csv")["f1"] == 1
        )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Onefold from a wheel. The wheel is built from a git repository of the working tree."""
    site = Site(tmp_path_factory.mktemp("site"))
    for name in ("core", "plugins", "workers", "api"):
        shutil.copytree(
            ROOT / name, site.folder / "source" / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, site.folder / "source")
    site.sh("""
        git -C source init -q && git -C source add .
        git -C source -c user.name=tests -c user.email=tests@example.org commit -qm Snapshot
        pip wheel -q --no-deps ./source
        pip install -q --no-compile onefold-*.whl pytest
    """)
    return site


def test_the_wheel_runs_without_torch_from_a_read_only_site(site):
    assert "torch" not in site.sh("pip list")
    # Root may write anywhere, unless it gives that right up.
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    launcher = "setpriv --bounding-set=-dac_override --inh-caps=-dac_override" if root else ""
    site.sh("chmod -R a-w venv/lib")
    try:
        site.sh(f"if {launcher} touch venv/lib/probe; then exit 1; fi")
        assert site.dedupes(launcher)
    finally:
        site.sh("chmod -R u+w venv/lib")
    assert list((site.folder / "cache").rglob("*.nbi"))


def test_it_installs_from_a_git_url(site):
    site.sh(f"pip uninstall -qy onefold; pip install -q git+{(site.folder / 'source').as_uri()}")
    assert "git+file" in site.sh("pip freeze | grep ^onefold")
    assert site.dedupes()


def test_the_tutorial_works_as_written(site):
    page = (ROOT / "docs/tutorial.md").read_text()
    for name, text in re.findall(r"^`(\S+)`\n```\w+\n(.*?)```", page, re.M | re.S):
        (site.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (site.folder / name).write_text(text)
    assert "10 passed" in site.sh(re.search(r"```sh\n(.*?)```", page, re.S)[1])
    assert onefold.evaluate(site.folder / "again.csv", EXAMPLES / "customers-truth.csv")["f1"] == 1
    customers = pl.read_csv(EXAMPLES / "customers.csv", infer_schema=False)
    counts = {column.name: column.n_unique() for column in customers}
    assert dict(pl.read_csv(site.folder / "census.csv").rows()) == counts


def test_a_new_skeleton_passes_its_own_tests(site):
    site.sh("onefold plugins new my-idea; pip install -q ./onefold-my-idea")
    assert "5 passed" in site.sh("pytest onefold-my-idea")
    assert re.search(
        r"my-idea +onefold-my-idea 0.1.0 .*\n +middle=0.75", site.sh("onefold plugins")
    )


@pytest.fixture(scope="module")
def with_example(site):
    shutil.copytree(EXAMPLES / "plugin", site.folder / "example")
    site.sh("pip install -q ./example")
    return site


def test_the_example_passes_its_own_tests_and_stays_out_of_help(with_example):
    assert "22 passed" in with_example.sh("pytest example")
    imports = with_example.sh("python -X importtime venv/bin/onefold --help 2>&1")
    assert not re.search(r"\| +(numpy|sklearn|onefold_sounds\.\w+)$", imports, re.M)


def test_jobs_that_need_the_example_go_to_the_worker_that_has_it(with_example, tmp_path):
    frame = table(World(0).crowd())
    frame.drop("entity").write_csv(tmp_path / "people.csv")
    frame.select("id", "entity").write_csv(tmp_path / "labels.csv")
    with Cluster(tmp_path) as cluster:
        (plain,) = cluster.start(probe=False)
        inputs, labels = (cluster.client.upload(tmp_path / f) for f in ("people.csv", "labels.csv"))
        spec = {"job": "dedupe", "method": "sounds", "inputs": [inputs], "labels": labels}
        http = TestClient(
            create_app(cluster.client, TOKEN, 1000), headers={"Authorization": f"Bearer {TOKEN}"}
        )
        jobs = [cluster.client.submit(spec), http.post("/jobs", json=spec).json()["id"]]
        command = [with_example.venv / "bin/onefold", "worker", "-c1"]
        command += ["--queue", cluster.url, "--store", cluster.store]
        cluster.workers.append(Worker(command, with_example.variables, tmp_path / "sounds.log"))
        for job in jobs:
            stages = cluster.wait(job).check().summary["stages"]
            assert stages["matcher"] == "extra-trees (onefold-sounds 0.1.0)"
            found = pl.read_csv(cluster.result(job))
            assert groups(found, "cluster_id") == groups(frame, "entity")
        until(lambda: {event["job"] for event in cluster.workers[1].events("ran")} == set(jobs))
        assert not plain.events("ran")
