"""A job is a list of steps, and a step is some independent parts.

That is all a runner has to know: a local run maps the parts over threads, and the queue over
workers. Both get the same result, since a part depends only on the spec and on earlier steps.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar

from onefold.errors import SpecError
from onefold.files.content import EncodedPath
from onefold.kinds import KINDS
from onefold.pipeline.model import with_saved_stages
from onefold.pipeline.plan import plan_for
from onefold.pipeline.result import Result
from onefold.spec import JobSpec

# What each part of each earlier step returned, under the step's name.
Done = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Step:
    """`run(done, part)` returns something that `pack` accepts, and changes nothing in `done`."""

    name: str
    run: Callable[[Done, int], Any]
    parts: Callable[[Done], int] = lambda done: 1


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
    def steps(self) -> Sequence[Step]: ...

    @abstractmethod
    def result(self, done: Done) -> Result:
        """Gather the steps' work."""


def job_for(spec: JobSpec, attached: Mapping[str, Any] | None = None) -> Job:
    if spec.job not in KINDS:
        raise SpecError(f"no job is named {spec.job!r} (there are: {', '.join(KINDS)})")
    KINDS[spec.job].check(spec)
    job: Job = resolve_name(KINDS[spec.job].target)(spec, attached)
    return job
