"""The base of every kind of job."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, ClassVar

from onefold.errors import SpecError
from onefold.files.content import EncodedPath
from onefold.kinds import KINDS
from onefold.pipeline.model import with_saved_stages
from onefold.pipeline.plan import plan_for
from onefold.pipeline.result import Result
from onefold.pipeline.steps import Value
from onefold.spec import JobSpec


class Job(ABC):
    """Building one checks the spec and imports the stages, but reads no data."""

    # What the last stage must give.
    wants: ClassVar[str]

    def __init__(self, spec: JobSpec, attached: Mapping[str, Any] | None = None) -> None:
        self.spec = spec = with_saved_stages(spec)
        self.attached = attached or {}
        self.plan = plan_for(spec)
        self.plan.check(spec.job, self.given(), self.wants)

    def source(self, path: str) -> Any:
        """The data attached under a path of the spec, or else the path itself."""
        return self.attached.get(path, EncodedPath(path, self.spec.encoding))

    @abstractmethod
    def given(self) -> set[str]:
        """What the inputs give the stages."""

    @abstractmethod
    def result(self) -> Value[Result]:
        """The result, in terms of the job's steps. Those that it does not need never run."""


def job_for(spec: JobSpec, attached: Mapping[str, Any] | None = None) -> Job:
    if spec.job not in KINDS:
        raise SpecError(f"no job is named {spec.job!r} (there are: {', '.join(KINDS)})")
    KINDS[spec.job].check(spec)
    job: Job = resolve_name(KINDS[spec.job].target)(spec, attached)
    return job
