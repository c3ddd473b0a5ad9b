"""What a plugin needs to add a kind of job. The core's own jobs are in this package too."""

from onefold.pipeline.job import Job
from onefold.pipeline.result import Result
from onefold.pipeline.steps import PART, Step, Value, apply, both, constant

__all__ = ["PART", "Job", "Result", "Step", "Value", "apply", "both", "constant"]
