"""The base of every kind of job."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, ClassVar

from pydantic import ValidationError

from onefold.errors import PluginError, SpecError
from onefold.files.content import EncodedPath
from onefold.files.table import Table, load_table
from onefold.kinds import KINDS, check_spec
from onefold.pipeline.model import with_saved_stages
from onefold.pipeline.plan import plan_for
from onefold.pipeline.result import Result
from onefold.pipeline.steps import Value
from onefold.plugin.registry import registry
from onefold.plugin.stages import StageOptions
from onefold.spec import JobSpec, first_problem


class Job(ABC):
    """Building one checks the spec and imports the stages, but reads no data.

    `Options` are the job's own, which users set with `--set JOB.OPTION=VALUE`. `wants` is what
    the method's last stage must give, if the job has stages.
    """

    Options: ClassVar[type[StageOptions]] = StageOptions
    wants: ClassVar[str | None] = None

    def __init__(self, spec: JobSpec, attached: Mapping[str, Any] | None = None) -> None:
        self.spec = spec = with_saved_stages(spec)
        self.attached = attached or {}
        self.plan = plan_for(spec)
        self.plan.check(spec.job, self.given(), self.wants)
        try:
            self.options: Any = self.Options(**spec.options.get(spec.job, {}))
        except ValidationError as error:
            raise SpecError(f"{spec.job}, option {first_problem(error)}") from error

    def source(self, path: str) -> Any:
        """The data attached under a path of the spec, or else the path itself."""
        return self.attached.get(path, EncodedPath(path, self.spec.encoding))

    def table(self, path: str) -> Table:
        """Read a path of the spec, in any format. A table has its `frame`, and its rows' `ids`."""
        return load_table(self.source(path), path, self.spec.id)

    def given(self) -> set[str]:
        """What the inputs give the stages."""
        return set()

    @abstractmethod
    def result(self) -> Value[Result]:
        """The result, in terms of the job's steps. Those that it does not need never run."""


def job_for(spec: JobSpec, attached: Mapping[str, Any] | None = None) -> Job:
    target = check_spec(spec).target
    cls = resolve_name(target) if spec.job in KINDS else registry().find("job", spec.job).load()
    if not (isinstance(cls, type) and issubclass(cls, Job)):
        raise PluginError(f"the job {spec.job!r} names {target}, which is not a subclass of Job")
    return cls(spec, attached)
