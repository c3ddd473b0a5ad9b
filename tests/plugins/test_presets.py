"""Each published method has a preset for its paper's own setting."""

import pytest

from onefold import JobSpec
from onefold.pipeline.plan import plan_for
from onefold.plugin.registry import registry

PAPERS = [
    (offer.name, job)
    for offer in registry().offers("method")
    for job in offer.value.jobs
    if offer.name != "auto" and not offer.name.endswith("-paper")
]


@pytest.mark.parametrize(("method", "job"), PAPERS)
def test_the_papers_preset_has_the_same_stages_with_other_valid_options(method, job):
    ours, papers = (
        plan_for(JobSpec(job=job, inputs=["in"], method=name))
        for name in (method, f"{method}-paper")
    )
    assert ours.offers == papers.offers
    assert [ours.new(k).options for k in ours.offers] != [
        papers.new(k).options for k in ours.offers
    ]
