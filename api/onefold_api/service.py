"""The state of the service: health, plugins, the queue and Prometheus metrics."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    Metric,
    SummaryMetricFamily,
)
from prometheus_client.registry import Collector

from onefold_api.dependencies import Queue, RedisQueue
from onefold_api.guard import Problem
from onefold_workers.errors import UnavailableError
from onefold_workers.queue.connection import reaching
from onefold_workers.queue.fleet import Plugin
from onefold_workers.queue.status import QueueStatus

public = APIRouter(tags=["service"])
router = APIRouter(tags=["service"])
fleet = APIRouter(tags=["service"])

_ENDINGS = ("done", "failed", "cancelled")


@public.get("/health", responses={503: {"model": Problem}})
def health(queue: RedisQueue) -> dict[str, str]:
    """Whether Redis and the store answer. It needs no token, and so tells nothing more."""
    try:
        with reaching():
            queue.redis.ping()
        queue.store.check()
    except UnavailableError as error:
        raise UnavailableError(str(error).partition(":")[0]) from error
    return {"status": "ok"}


@fleet.get("/plugins", response_model_exclude_defaults=True)
def plugins(queue: RedisQueue) -> list[Plugin]:
    """What the live workers have installed, with a JSON Schema of each stage's options."""
    with reaching():
        offered = (plugin for profile in queue.fleet.profiles() for plugin in profile.plugins)
        return list({plugin.model_dump_json(): plugin for plugin in offered}.values())


@router.get("/queue")
def queue_status(queue: Queue) -> QueueStatus:
    """The live workers, and the backlog by which to scale them."""
    return queue.queue_status()


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(queue: Queue) -> PlainTextResponse:
    """The whole queue's figures, in Prometheus's format. Every API process gives the same."""
    text = generate_latest(_Metrics(queue.queue_status()))
    return PlainTextResponse(text, media_type=CONTENT_TYPE_LATEST)


@dataclass(frozen=True)
class _Metrics(Collector):
    status: QueueStatus

    def collect(self) -> Iterator[Metric]:
        yield from self._gauges()
        ended = CounterMetricFamily("onefold_jobs", "Jobs by how they ended.", labels=["state"])
        for state in (*_ENDINGS, "rejected"):
            ended.add_metric([state], self._total(state))
        yield ended
        yield CounterMetricFamily("onefold_retries", "Attempts repeated.", self._total("retries"))
        waits = int(self._total("started")), self._total("wait_seconds")
        yield SummaryMetricFamily("onefold_wait_seconds", "From submission to start.", *waits)
        spans = int(self._total(*_ENDINGS)), self._total("seconds")
        yield SummaryMetricFamily("onefold_job_seconds", "From submission to end.", *spans)

    def _gauges(self) -> Iterator[Metric]:
        status = self.status
        for name, meaning, value in (
            ("open_jobs", "Jobs that are queued or running.", status.open_jobs),
            ("backlog", "Jobs, parts and stream entries that could use a slot.", status.backlog),
            ("workers", "Live workers.", len(status.workers)),
            ("slots", "Processes of the live workers.", sum(w.slots for w in status.workers)),
            ("busy_slots", "Processes at work.", status.busy_slots),
        ):
            yield GaugeMetricFamily(f"onefold_{name}", meaning, value)

    def _total(self, *names: str) -> float:
        return sum(self.status.totals.get(name, 0) for name in names)
