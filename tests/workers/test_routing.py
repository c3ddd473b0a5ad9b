"""Which workers a job goes to, and which of them may share it."""

import time

import pytest

from onefold import JobSpec
from onefold.pipeline.plan import stage_names
from onefold_workers.queue.fleet import Profile
from onefold_workers.worker import catalogue
from onefold_workers.worker.unroutable import fail_unroutable

SPEC = {"job": "dedupe", "inputs": ["people.csv"]}


def without(profile, name):
    return Profile(plugins=[plugin for plugin in profile.plugins if plugin.name != name])


@pytest.mark.parametrize("setting", ["labels", "decisions"])
def test_answers_need_the_supervised_stages(empty, setting):
    plain, taught = JobSpec(**SPEC), JobSpec(**SPEC, **{setting: "answers.csv"})
    matcher = stage_names(taught)["matcher"]
    profile = without(empty.context().profile, matcher)
    assert profile.lacks(plain) == []
    assert f"the matcher {matcher!r}" in profile.lacks(taught)


def test_a_job_fails_if_no_worker_has_ever_had_its_plugin(empty):
    client, context = empty.client, empty.context(plugin_wait=0.01)
    # A worker that had the forest, and has gone.
    client.fleet.advertise(context.worker, context.profile, 0.001)
    context.profile = without(context.profile, "forest")
    jobs = [client.submit(SPEC | {"method": name}) for name in ("auto", "forest", "atuo")]
    time.sleep(0.02)
    fail_unroutable(context, started=time.time() + 60)
    assert empty.published() == []
    fail_unroutable(context, started=0)
    errors = [client.status(job).error for job in jobs]
    assert errors == [None, None, "no worker has the dedupe method 'atuo'"]


@pytest.mark.parametrize("library", ["polars", "numpy", "numba", "scikit-learn"])
def test_workers_with_another_release_of_a_library_share_no_parts(empty, monkeypatch, library):
    before, real = empty.context().profile, catalogue.version
    assert catalogue.installed().name == before.name
    monkeypatch.setattr(catalogue, "version", lambda name: "0" if name == library else real(name))
    assert catalogue.installed().name != before.name
