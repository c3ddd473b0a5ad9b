"""Runs a job in this process."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from pkgutil import resolve_name
from typing import Any

from onefold.files.content import Content
from onefold.files.queries import is_query
from onefold.files.read import read_table
from onefold.files.transaction import transaction
from onefold.files.write import check_apart, check_output, is_yet_to_be_written
from onefold.kinds import kind_of
from onefold.pipeline.job import job_for
from onefold.pipeline.result import Result
from onefold.pipeline.steps import Finished, Schedule, Step, Value
from onefold.spec import READS, WRITES, JobSpec

# Called with a step's name, its parts done so far, and all its parts.
Progress = Callable[[str, int, int], None]
# Stands for the previous result of a first run.
NO_RESULT_YET = Content("the previous result", b"cluster_id\n")


def run(
    spec: JobSpec, attached: Mapping[str, Any] | None = None, progress: Progress | None = None
) -> Result:
    """Run a job and write its outputs. `attached` holds frames that stand for its paths."""
    job = job_for(spec, attached)
    check_outputs(spec)
    if spec.previous and is_first_run(spec):
        job.attached = {**job.attached, spec.previous: NO_RESULT_YET}
    # A change to an index is committed together with the outputs that report it.
    with transaction() if spec.index else nullcontext():
        result = compute(job.result(), spec.threads, progress)
        write_outputs(result, spec)
    inputs = tuple(path for path in kept_inputs(spec) if path not in job.attached)
    given = [job.attached.get(path) for path in spec.inputs[: 1 if spec.job == "link" else None]]
    pandas = tuple(given) if all(hasattr(source, "iloc") for source in given) else ()
    return replace(result, inputs=inputs, pandas=pandas)


def kept_inputs(spec: JobSpec) -> list[str]:
    """What a result must not replace. It may replace the previous one, which it continues."""
    return spec.model_copy(update={"previous": None}).paths(READS)


def is_first_run(spec: JobSpec) -> bool:
    """Whether one place is both the previous result and the output, and holds nothing yet."""
    return bool(spec.previous and spec.output and is_yet_to_be_written(spec.previous, spec.output))


def check_outputs(spec: JobSpec) -> None:
    outputs = spec.paths(WRITES)
    for place, path in enumerate(outputs):
        check_apart(path, (), outputs[place + 1 :])
        inputs = kept_inputs(spec) if path == spec.output else spec.paths(READS)
        check_output(path, inputs, model=path == spec.save_model)


def compute[T](goal: Value[T], threads: int | None = None, progress: Progress | None = None) -> T:
    """Run the steps that a value needs, and drop each output once no later step reads it."""
    finished: dict[Step[object], Sequence[object]] = {}
    while (schedule := Schedule.of(goal, finished)).rounds:
        finished |= run_together(schedule.rounds[0], finished, threads, progress)
        needed = Schedule.of(goal, finished).needed()
        finished = {step: outputs for step, outputs in finished.items() if step in needed}
    return goal.get(finished)


def run_together(
    steps: Sequence[Step[object]],
    finished: Finished,
    threads: int | None = None,
    progress: Progress | None = None,
) -> dict[Step[object], list[object]]:
    """All the parts of some steps that do not need each other, on a pool of threads."""
    progress = progress or (lambda step, done, parts: None)
    parts = {step: step.parts.get(finished) for step in steps}
    units = [(step, part) for step in steps for part in range(parts[step])]
    outputs: dict[Step[object], list[object]] = {step: [] for step in steps}
    pool = ThreadPoolExecutor(threads or usable_cores())
    try:
        # A lone part stays on this thread, where Ctrl-C reaches it.
        spread = pool.map if len(units) > 1 else map
        made = iter(spread(lambda unit: unit[0].run(finished, unit[1]), units))
        for step in steps:
            progress(step.name, 0, parts[step])
            for output in islice(made, parts[step]):
                outputs[step].append(output)
                progress(step.name, len(outputs[step]), parts[step])
    finally:
        pool.shutdown(cancel_futures=True)
    return outputs


def write_outputs(result: Result, spec: JobSpec) -> None:
    """All of them, or none."""
    with transaction():
        for setting, write in result.files.items():
            if path := getattr(spec, setting):
                write(path)
        if spec.output:
            result.write(spec.output)


def call(job: str, inputs: Sequence[Any], settings: Mapping[str, Any]) -> Result:
    """Run a job from Python, where a frame or array may stand wherever the spec reads a file."""
    return run(*spec_for(job, inputs, settings))


def keywords(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that were given, among the `locals()` of a job's function."""
    fields = JobSpec.model_fields.keys() - {"inputs"}
    given = {name: v for name, v in arguments.items() if name in fields and v is not None}
    return given | dict(arguments["settings"])


def function_for(job: str) -> Callable[..., Result]:
    """What `onefold.JOB` is, for a plugin's job."""

    def function(*inputs: Any, **settings: Any) -> Result:
        return call(job, inputs, settings)

    kind = kind_of(job)
    function.__name__, function.__doc__ = job, kind.summary
    return resolve_name(kind.function) if kind.function else function


def spec_for(
    job: str, inputs: Sequence[Any], settings: Mapping[str, Any]
) -> tuple[JobSpec, dict[str, Any]]:
    """The spec, and the frames and arrays that stand for its paths."""
    attached: dict[str, Any] = {}

    def named(name: str, source: Any) -> str:
        if isinstance(source, str | os.PathLike):
            return os.fspath(source)
        source = source.frame if isinstance(source, Result) else source
        # A connection may belong to the caller's thread.
        attached[name] = read_table(source, name) if is_query(source) else source
        return name

    fields = {"job": job, **settings}
    for name, value in settings.items():
        marks = JobSpec.model_fields[name].metadata if name in JobSpec.model_fields else []
        if value is not None and (READS in marks or isinstance(value, os.PathLike)):
            fields[name] = named(name, value)
    fields["inputs"] = [named(f"input {i}", source) for i, source in enumerate(inputs, 1)]
    return JobSpec.parse(fields), attached


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
