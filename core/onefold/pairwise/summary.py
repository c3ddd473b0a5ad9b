"""The summary of a dedupe or link job."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from onefold.pairwise import warnings
from onefold.pairwise.decoy import matches_by_chance
from onefold.pairwise.work import Work
from onefold.pipeline.plan import Plan
from onefold.plugin.stages import Stage, Surveyor
from onefold.toolkit.arrays import Floats


def summarise(
    plan: Plan,
    work: Work,
    counts: dict[str, int],
    clusterer: Stage,
    scored: Floats,
    warned: Iterable[str],
) -> dict[str, Any]:
    """`scored` are the probabilities of the pairs that were in the running, and `warned` are
    the job's own warnings."""
    scorer = work.scorer
    doubtful = int(((scored > 0.1) & (scored < 0.9)).sum())
    stages = {"selector": scorer.selector, "matcher": scorer.matcher, "clusterer": clusterer}
    reports = {kind: stage.report() for kind, stage in stages.items() if stage}
    notes = work.inputs.notes()
    notes += [note for report in reports.values() for note in report.pop("notes", ())]
    compared = sum(scoring.compared for scoring in work.scorings)
    matched = counts.get("links", counts.get("duplicates", 0))
    columns, survey = work.inputs.columns, work.records.survey
    unused = survey.unused if survey else {}
    return {
        **({"entity": survey.entity, "verdict": survey.verdict} if survey else {}),
        "columns": {
            name: f"{kind}, unused: {unused[name]}" if name in unused else kind
            for name, kind in columns.items()
        },
        "counts": counts | {"pairs in doubt": doubtful, "pairs compared": compared},
        "notes": notes,
        "warnings": [
            *warnings.about_search(work.records, compared, matched),
            *warned,
            *warnings.about_doubt(doubtful, matched),
            *_about_chance(plan, work, scored[scored >= 0.5]),
        ],
        "stages": plan.provenance(),
        "reports": {kind: report for kind, report in reports.items() if report},
    }


def _about_chance(plan: Plan, work: Work, matches: Floats) -> Iterable[str]:
    """Only stages that survey a table are known to be quick to fit again."""
    blocker = plan.new("blocker")
    stages = (work.scorer.featurizer, blocker)
    if not len(matches) or not all(isinstance(stage, Surveyor) for stage in stages):
        return ()
    # The surer half of the matches is what a decoy has to equal.
    least = float(np.median(matches[:: len(matches) // 10_000 + 1]))
    by_chance = matches_by_chance(work.records, blocker, work.scorer, least, plan.seed)
    return warnings.about_decoy(len(matches) / 2, by_chance)
