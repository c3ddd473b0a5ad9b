"""A plugin for the service's tests: quick stages that can be told to dawdle, or to go wrong."""

import os
import signal
import time
from typing import Literal

import numpy as np
import polars as pl

from onefold import JobKind, Method, hookimpl
from onefold.jobs import PART, Job, Result, Step, apply
from onefold.plugin.data import Clusters, Feature, Features, Pairs
from onefold.plugin.stages import Blocker, Clusterer, Featurizer, Matcher, StageOptions
from onefold.toolkit.pretrained import Pretrained

PRIVATE = "Ada Lovelace of Ockham"


class Neighbours(Blocker):
    """Pairs records that stand together when sorted by a field."""

    class Options(StageOptions):
        passes: int = 4
        seconds: float = 0
        fault: Literal["kill", "raise", "memory", "exit"] | None = None

    def passes(self):
        return self.options.passes

    def candidates(self, records, index):
        time.sleep(self.options.seconds)
        if index == 0:
            _go_wrong(self.options.fault)
        order = np.argsort(records.fields[index % len(records.fields)].codes, kind="stable")
        return Pairs.of(order[:-1], order[1:])


class Equal(Featurizer):
    def compare(self, records, pairs):
        same = [field.codes[pairs.left] == field.codes[pairs.right] for field in records.fields]
        columns = tuple(Feature(field.name, field.name) for field in records.fields)
        return Features(columns, np.stack(same, axis=1).astype(np.float32))


class Borrowed(Equal):
    class Options(StageOptions):
        model: Pretrained = "someone/default"


class Share(Matcher):
    def fit(self, training):
        pass

    def predict(self, features):
        return (features.values == 1).mean(axis=1)


class Lowest(Clusterer):
    def cluster(self, evidence):
        pairs = evidence.scored[evidence.scored.probability > 0.5].pairs
        labels = np.arange(len(evidence.records))
        np.minimum.at(labels, pairs.right, pairs.left)
        return Clusters(labels, np.ones(len(labels)))


class Tally(Job):
    """Counts each column's distinct values, a column to a part."""

    class Options(StageOptions):
        least: int = 0

    def result(self):
        table = Step("read", apply(lambda: self.table(self.spec.inputs[0]).frame)).output
        columns = apply(lambda frame: frame.width, table)
        count = apply(lambda frame, part: frame.to_series(part).n_unique(), table, PART)
        return apply(self._listed, table, Step("count", count, columns).outputs)

    def _listed(self, frame, counts):
        listed = pl.DataFrame({"column": frame.columns, "values": list(counts)})
        return Result(listed.filter(pl.col("values") >= self.options.least), {})


def _go_wrong(fault):
    if fault == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    elif fault:
        raise {"raise": ValueError, "memory": MemoryError, "exit": SystemExit}[fault](PRIVATE)


@hookimpl
def onefold_job():
    return {"tally": JobKind("Count each column's values.", f"{__name__}:Tally")}


@hookimpl
def onefold_blocker():
    return {"probe-neighbours": f"{__name__}:Neighbours"}


@hookimpl
def onefold_featurizer():
    return {"probe-equal": f"{__name__}:Equal", "probe-borrowed": f"{__name__}:Borrowed"}


@hookimpl
def onefold_matcher():
    return {"probe-share": f"{__name__}:Share"}


@hookimpl
def onefold_clusterer():
    return {"probe-lowest": f"{__name__}:Lowest"}


@hookimpl
def onefold_method():
    stages = ("probe-neighbours", "probe-equal", None, "probe-share", "probe-lowest")
    return {"probe": Method(("dedupe",), *stages)}
