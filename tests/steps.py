"""Runs a job as workers would."""

import json

from onefold.pipeline.steps import Schedule
from onefold.plugin.state import pack, unpack


def through_the_store(goal):
    """The goal's value with every output stored and restored, and each step's number of parts."""
    finished = {}
    for step in Schedule.of(goal).steps:
        given = {need: finished[need] for need in step.needs}
        packed = [pack(step.run(given, part)) for part in range(step.parts.get(given))]
        finished[step] = [unpack(json.loads(json.dumps(tree)), blobs) for tree, blobs in packed]
    return goal.get(finished), {step.name: len(parts) for step, parts in finished.items()}
