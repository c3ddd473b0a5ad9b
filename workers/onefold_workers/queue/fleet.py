"""The live workers, and what each of them can run."""

import hashlib
from functools import cached_property
from typing import Any

from pydantic import BaseModel

from onefold.plugin.registry import STAGE_KINDS
from onefold.spec import JobSpec
from onefold_workers.queue import keys
from onefold_workers.queue.connection import Redis, clock


class Plugin(BaseModel):
    """A job, method, stage or field type. A method has `jobs` and `stages`."""

    kind: str
    name: str
    package: str
    summary: str = ""
    jobs: list[str] = []
    stages: dict[str, str] = {}
    with_labels: dict[str, str] = {}
    options: dict[str, Any] | None = None


class Profile(BaseModel):
    """What some workers have installed. Only workers of one profile share a job's parts.

    `environment` is whatever else could change a result's bytes.
    """

    plugins: list[Plugin]
    environment: dict[str, str] = {}

    @cached_property
    def name(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    @cached_property
    def _offered(self) -> set[tuple[str, str]]:
        return {(plugin.kind, plugin.name) for plugin in self.plugins}

    def runs(self, job: str) -> bool:
        return any(job in plugin.jobs for plugin in self.plugins)

    def lacks(self, spec: JobSpec) -> list[str]:
        """What a worker of this profile would need in order to run the job."""
        if not self.runs(spec.job):
            return [f"the job {spec.job!r}"]
        methods = (p for p in self.plugins if p.kind == "method" and p.name == spec.method)
        method = next((method for method in methods if spec.job in method.jobs), None)
        if method is None:
            return [f"the {spec.job} method {spec.method!r}"]
        preset = method.stages | (method.with_labels if spec.labels or spec.decisions else {})
        stages = {kind: getattr(spec, kind) or preset.get(kind) for kind in STAGE_KINDS}
        needs = [*stages.items(), *(("field_type", name) for name in spec.types.values())]
        return [
            f"the {kind.replace('_', ' ')} {name!r}"
            for kind, name in dict.fromkeys(needs)
            if name and (kind, name) not in self._offered
        ]


class Worker(BaseModel):
    id: str
    host: str
    profile: str
    slots: int
    threads: int


class Fleet:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._known: dict[str, Profile] = {}

    def advertise(self, worker: Worker, profile: Profile, seconds: float) -> None:
        now, lasts = clock(self._redis), int(seconds * 1000)
        if not self._redis.pexpire(keys.profile(profile.name), lasts):
            self._redis.set(keys.profile(profile.name), profile.model_dump_json(), px=lasts)
            self._redis.hset(keys.PROFILES, profile.name, profile.model_dump_json())
        self._redis.zadd(keys.WORKERS, {worker.model_dump_json(): now + seconds})
        self._redis.zremrangebyscore(keys.WORKERS, 0, now)

    def withdraw(self, worker: Worker) -> None:
        self._redis.zrem(keys.WORKERS, worker.model_dump_json())

    def workers(self) -> list[Worker]:
        live = self._redis.zrangebyscore(keys.WORKERS, clock(self._redis), "+inf")
        return [Worker.model_validate_json(worker) for worker in sorted(live)]

    def profiles(self) -> list[Profile]:
        """Those of the live workers."""
        names = {worker.profile for worker in self.workers()}
        for name in names - self._known.keys():
            if text := self._redis.get(keys.profile(name)):
                self._known[name] = Profile.model_validate_json(text)
        return [self._known[name] for name in sorted(names) if name in self._known]

    def past_profiles(self) -> list[Profile]:
        """Those of all the workers that the queue has had, which may come back."""
        return [Profile.model_validate_json(text) for text in self._redis.hvals(keys.PROFILES)]

    def able(self, spec: JobSpec) -> list[str]:
        """The names of the live profiles that can run a job."""
        return [profile.name for profile in self.profiles() if not profile.lacks(spec)]


def waiting_for(spec: JobSpec, profiles: list[Profile]) -> str | None:
    """What keeps a job from running, unless that is only its turn."""
    if not profiles:
        return "a worker"
    lacking = least_lacking(spec, profiles)
    return f"a worker that has {lacking}" if lacking else None


def least_lacking(spec: JobSpec, profiles: list[Profile]) -> str:
    """What the closest of the profiles would need in order to run the job, if anything."""
    lacking = min((profile.lacks(spec) for profile in profiles), key=len)
    return " and ".join(lacking)
