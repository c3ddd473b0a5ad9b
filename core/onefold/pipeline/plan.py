"""Resolves a spec to stages, and refuses a misfit before any work starts."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, overload

from pydantic import ValidationError

from onefold.errors import SpecError
from onefold.plugin.registry import STAGE_KINDS, Offer, registry
from onefold.spec import JobSpec, first_problem

if TYPE_CHECKING:
    from onefold.plugin.stages import Blocker, Clusterer, Featurizer, Matcher, Selector, Stage


@dataclass(frozen=True)
class Plan:
    """The stages that a job will use and their options, by kind."""

    offers: dict[str, Offer]
    options: dict[str, dict[str, Any]]
    seed: int

    def __contains__(self, kind: str) -> bool:
        return kind in self.offers

    @overload
    def new(self, kind: Literal["blocker"]) -> Blocker: ...
    @overload
    def new(self, kind: Literal["featurizer"]) -> Featurizer: ...
    @overload
    def new(self, kind: Literal["selector"]) -> Selector: ...
    @overload
    def new(self, kind: Literal["matcher"]) -> Matcher: ...
    @overload
    def new(self, kind: Literal["clusterer"]) -> Clusterer: ...
    @overload
    def new(self, kind: str) -> Stage: ...
    def new(self, kind: str) -> Stage:
        """An unfitted stage."""
        offer = self.offers[kind]
        try:
            stage: Stage = offer.load()(self.seed, **self.options[kind])
        except ValidationError as error:
            raise SpecError(f"{kind} {offer.name!r}, option {first_problem(error)}") from error
        return stage

    def provenance(self) -> dict[str, str]:
        """Each stage's name and the package that it came from."""
        return {
            kind: f"{offer.name} ({registry().package(offer.plugin)})"
            for kind, offer in self.offers.items()
        }

    def check(self, job: str, given: Collection[str], wanted: str | None) -> None:
        """Follow `needs` and `gives` from what the job's input gives to what its output wants."""
        available = set(given)
        for kind, offer in self.offers.items():
            stage = self.new(kind)
            if lacking := sorted(stage.needs - available):
                raise SpecError(
                    f"the {kind} {offer.name!r} needs {' and '.join(lacking)},"
                    f" which neither this {job} job nor an earlier stage gives"
                )
            available |= stage.gives
        if wanted and wanted not in available:
            raise SpecError(f"{job} needs {wanted}, which none of its stages gives")


def stage_names(spec: JobSpec) -> dict[str, str]:
    """The method's stages with the spec's overrides, in pipeline order. Imports no stage."""
    method = registry().method(spec.method, spec.job)
    preset = method._asdict() | dict(method.with_labels if spec.labels or spec.decisions else {})
    chosen = {kind: getattr(spec, kind) or preset[kind] for kind in STAGE_KINDS}
    return {kind: name for kind, name in chosen.items() if name}


def plan_for(spec: JobSpec) -> Plan:
    method, names = registry().method(spec.method, spec.job), stage_names(spec)
    if strays := sorted(spec.options.keys() - {spec.job, *names, *names.values()}):
        stages = ", ".join(f"{kind} {name}" for kind, name in names.items())
        raise SpecError(
            f"options are set for {strays[0]!r}, but this job's stages are: {stages or 'none'}"
        )
    options = {
        kind: {
            **(method.options.get(kind, {}) if name == getattr(method, kind) else {}),
            **spec.options.get(kind, {}),
            **spec.options.get(name, {}),
        }
        for kind, name in names.items()
    }
    if spec.threshold is not None and "clusterer" in options:
        options["clusterer"]["threshold"] = spec.threshold
    if any("seed" in stage_options for stage_options in options.values()):
        raise SpecError("the seed belongs to the whole job: set it with --seed")
    offers = {
        kind: (registry().find_as_asked if getattr(spec, kind) else registry().find)(kind, name)
        for kind, name in names.items()
    }
    return Plan(offers, options, spec.seed)
