"""Runs a stage inside a real job, and records what the job asks of it."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, wraps
from itertools import product
from typing import Any
from unittest import mock

import polars as pl

from onefold.errors import SpecError
from onefold.kinds import job_kinds
from onefold.pipeline.job import job_for
from onefold.pipeline.local import call
from onefold.pipeline.plan import stage_names
from onefold.plugin.guard import RETURNS, guarded
from onefold.plugin.registry import registry
from onefold.spec import JobSpec
from onefold.testing.samples import sample_for


@dataclass(frozen=True)
class Call:
    """`stage` is a copy from just before the call."""

    stage: Any
    method: str
    arguments: tuple[Any, ...]
    result: Any


class Trial:
    """`options` are by kind of stage, as in a job spec."""

    def __init__(self, kind: str, name: str, options: Mapping[str, Any]) -> None:
        self.kind, self.name, self.options = kind, name, options
        self.calls: list[Call] = []

    @cached_property
    def spec(self) -> JobSpec:
        """A job that the stage fits: one whose method names it, or else the first that takes it."""
        misfit = SpecError(f"no job takes the {self.kind} {self.name!r}")
        for spec in sorted(self._specs(), key=self._is_foreign):
            try:
                spec = spec.model_copy(update={self.kind: self.name})
                job_for(spec)
            except SpecError as error:
                misfit.add_note(f"{spec.job} by {spec.method}: {error}")
            else:
                return spec
        raise misfit

    @cached_property
    def output(self) -> pl.DataFrame:
        """The job's result on its sample. Getting it fills in `calls`."""
        with self._watching(self.calls):
            return self._run(lambda frame: frame)

    def rerun(
        self, change: Callable[[pl.DataFrame], pl.DataFrame], **settings: Any
    ) -> pl.DataFrame:
        with self._watching([]):
            return self._run(change, **settings)

    def replay(self, stage: Any, method: str, *arguments: Any) -> Any:
        with self._watching([]):
            return getattr(deepcopy(stage), method)(*arguments)

    def _specs(self) -> Iterator[JobSpec]:
        kinds = {job: kind for job, kind in job_kinds().items() if kind.sample}
        for labels, job, offer in product((None, "labels"), kinds, registry().offers("method")):
            if job in offer.value.jobs and (not labels or "labels" in kinds[job].settings):
                sample = sample_for(job)
                files = {setting: setting for setting in sample.settings} | {"labels": labels}
                inputs = ["input"] * len(sample.inputs)
                fields = {"job": job, "method": offer.name, "options": self.options}
                yield JobSpec.parse(fields | files | {"inputs": inputs})

    def _is_foreign(self, spec: JobSpec) -> tuple[bool, bool]:
        return stage_names(spec).get(self.kind) != self.name, spec.method != "auto"

    def _run(self, change: Callable[[pl.DataFrame], pl.DataFrame], **settings: Any) -> pl.DataFrame:
        sample = sample_for(self.spec.job)
        named = self.spec.model_dump(exclude_defaults=True, exclude={"job", "inputs"})
        given = sample.settings | ({"labels": sample.labels} if self.spec.labels else {})
        return call(self.spec.job, [*map(change, sample.inputs)], named | given | settings).frame

    @contextmanager
    def _watching(self, calls: list[Call]) -> Iterator[None]:
        """Check and record each call of a method that has a contract."""
        offer = registry().find(self.kind, self.name)
        cls = offer.load()

        def watched(name: str) -> Callable[..., Any]:
            method = guarded(getattr(cls, name), self.kind, name, str(offer))

            @wraps(method)
            def record(*arguments: Any, **named: Any) -> Any:
                signature = inspect.signature(method, annotation_format=Format.FORWARDREF)
                stage, *others = signature.bind(*arguments, **named).args
                before, result = deepcopy(stage), method(stage, *others)
                calls.append(Call(before, name, tuple(others), deepcopy(result)))
                return result

            return record

        with ExitStack() as patches:
            for name in (name for name in RETURNS[self.kind] if hasattr(cls, name)):
                patches.enter_context(mock.patch.object(cls, name, watched(name)))
            yield
