"""The pluggy hooks. Each returns what a plugin offers, by name.

A class is offered as the text "module:Class", and is imported only when a job uses it.
"""

from collections.abc import Mapping
from typing import NamedTuple

import pluggy

# It rises only when a plugin written for the last one would break. A plugin states the version
# that it was written for as `ONEFOLD_API`, beside its hooks.
API_VERSION = 1

hookspec = pluggy.HookspecMarker("onefold")
hookimpl = pluggy.HookimplMarker("onefold")

Offers = Mapping[str, str]


class Method(NamedTuple):
    """A named preset of stages for some jobs.

    `options` is keyed by the kind of stage, and so is `with_labels`, which names the stages to use
    instead when the job has labels.
    """

    jobs: tuple[str, ...]
    blocker: str | None = None
    featurizer: str | None = None
    selector: str | None = None
    matcher: str | None = None
    clusterer: str | None = None
    options: Mapping[str, Mapping[str, object]] = {}
    with_labels: Mapping[str, str] = {}

    def changed(self, **options: Mapping[str, object]) -> Method:
        """The same preset with further options, by kind of stage."""
        merged = {kind: {**self.options.get(kind, {}), **own} for kind, own in options.items()}
        return self._replace(options={**self.options, **merged})


class JobKind(NamedTuple):
    """A kind of job: its line in `onefold --help`, and its `Job` class as "module:Class".

    `inputs` names the inputs; a last name that ends in "..." may repeat. `settings` are the
    optional fields of the spec that it takes, such as "id" or "labels". `function` replaces
    `onefold.NAME(*inputs, **settings)`, and `sample` makes the contract suite's problem; both are
    "module:function".
    """

    summary: str
    target: str
    inputs: tuple[str, ...] = ("INPUT",)
    settings: tuple[str, ...] = ()
    function: str | None = None
    sample: str | None = None


class Command(NamedTuple):
    """A subcommand: its line in `onefold --help`, and its click command as "module:name"."""

    summary: str
    target: str


class Hooks:
    @hookspec
    def onefold_field_type(self) -> Offers | None:
        """Kinds of column: how to recognise, normalise and compare one."""

    @hookspec
    def onefold_blocker(self) -> Offers | None:
        """Stages that find the pairs worth comparing."""

    @hookspec
    def onefold_featurizer(self) -> Offers | None:
        """Stages that turn pairs, or records, into named columns of numbers."""

    @hookspec
    def onefold_selector(self) -> Offers | None:
        """Stages that choose which feature columns to keep."""

    @hookspec
    def onefold_matcher(self) -> Offers | None:
        """Stages that give each pair its probability of being a match."""

    @hookspec
    def onefold_clusterer(self) -> Offers | None:
        """Stages that turn scored pairs, or record features, into clusters or links."""

    @hookspec
    def onefold_method(self) -> Mapping[str, Method] | None:
        """Presets of stages. Plugins may share a method's name if they serve different jobs."""

    @hookspec
    def onefold_job(self) -> Mapping[str, JobKind] | None:
        """Kinds of job. Each becomes a command, a function of `onefold`, and a spec's `job`."""

    @hookspec
    def onefold_command(self) -> Mapping[str, Command] | None:
        """Subcommands of `onefold`."""

    @hookspec
    def onefold_runner(self) -> Offers | None:
        """Other places to run a job. `--queue` uses the one named "queue"."""
