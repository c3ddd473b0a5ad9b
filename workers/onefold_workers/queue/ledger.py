"""The job records, which are the truth about every job. ledger.lua makes each change."""

import json
import secrets
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from onefold_workers.queue import keys
from onefold_workers.queue.connection import Redis, clock
from onefold_workers.settings import ATTEMPTS, Limits

FORMAT = 2
LEAD = -1
# The longest that a process which dies while removing a folder can keep it locked.
_LOCK_SECONDS = 60


class Lease(NamedTuple):
    """A right to some units of a job. `token` differs for each claim, and names its files."""

    job: str
    worker: str
    pid: str
    token: str

    @property
    def holder(self) -> str:
        return " ".join(self[1:])


class Claim(NamedTuple):
    """`shared` is the last step that was shared, if any. `units` is its parts, or `[LEAD]`."""

    lease: Lease
    units: list[int]
    spec: str
    shared: str


class Ledger:
    """A method that takes a lease returns False, and changes nothing, if the lease was lost."""

    def __init__(self, redis: Redis, lease_seconds: float = 0) -> None:
        self.redis = redis
        self._lease_seconds = lease_seconds
        self._script = redis.register_script((files(__package__) / "ledger.lua").read_text())

    def submit(
        self, job: str, spec: str, key: str, time_limit: float, max_jobs: int, uses: Sequence[str]
    ) -> str | None:
        """The job that now stands for `key`, or None if the queue is full."""
        details = {"key": key, "time_limit": time_limit, "max_jobs": max_jobs, "uses": uses}
        found: str | None = self._do("submit", job, spec=spec, format=FORMAT, **details)
        return found

    def cancel(self, job: str) -> None:
        self._do("cancel", job)

    def fail(self, job: str, reason: str) -> None:
        self._do("fail", job, reason=reason)

    def upgrade(self, job: str, uses: Sequence[str]) -> None:
        self._do("upgrade", job, uses=uses, format=FORMAT)

    def forget(self, job: str, last_use: float, later: Mapping[str, float]) -> list[str]:
        """Date the job's folders `last_use`, or `later`. Returns those dated 0 that are unused."""
        return list(self._do("forget", job, last_use=last_use, later=later))

    def use(self, job: str, user: str, folder: str) -> None:
        self._do("use", job, user=user, folders=[folder])

    def users(self, folder: str) -> set[str]:
        return set(self.redis.smembers(keys.users(folder)))

    def in_use(self, folder: str) -> bool:
        return bool(self._do("in_use", "", folder=folder))

    def touch(self, folder: str) -> None:
        """Call this before writing to a folder, so that retention leaves it for a whole period."""
        with self.locked(folder):
            self.redis.zadd(keys.EXPIRY, {folder: clock(self.redis)}, gt=True)

    def locked(self, folder: str) -> Any:
        return self.redis.lock(keys.lock(folder), _LOCK_SECONDS, raise_on_release_error=False)

    def reject(self, group: str, entry: str, key: str, reason: str) -> None:
        outcome = json.dumps({"error": reason, "entry": entry})
        self._do("reject", "", group=group, entry=entry, key=key, outcome=outcome)

    def claim(self, job: str, worker: str, pid: int, profile: str, most: int) -> Claim | None:
        lease = Lease(job, worker, str(pid), secrets.token_hex(4))
        if found := self._as_holder("claim", lease, profile=profile, most=most):
            units, *rest = found
            return Claim(lease, [int(unit) for unit in json.loads(units)], *rest)
        return None

    def progress(self, lease: Lease, step: str, done: int, parts: int) -> bool:
        return bool(self._as_holder("progress", lease, step=step, done=done, parts=parts))

    def share(
        self, lease: Lease, outputs: Mapping[str, str], step: str, parts: int, profile: str
    ) -> bool:
        details = {"outputs": outputs, "step": step, "parts": parts, "profile": profile}
        return bool(self._as_holder("share", lease, **details))

    def hand_in(self, lease: Lease, outputs: Mapping[str, str]) -> bool:
        return bool(self._as_holder("hand_in", lease, outputs=outputs))

    def finish(self, lease: Lease, state: str, outcome: str, made: Sequence[str] = ()) -> bool:
        return bool(self._as_holder("finish", lease, state=state, outcome=outcome, made=made))

    def postpone(self, lease: Lease, reason: str, seconds: float) -> bool:
        return bool(self._as_holder("postpone", lease, reason=reason, seconds=seconds))

    def reroute(self, lease: Lease, spec: str) -> bool:
        return bool(self._as_holder("reroute", lease, spec=spec))

    def renew(self, lease: Lease) -> bool:
        """False if the job is over, so that its holder is working for nothing."""
        return bool(self._as_holder("renew", lease))

    def release(self, lease: Lease, fault: str | None, only_expired: bool = False) -> bool:
        """Put a claim's units back. With a `fault`, that uses up one of their attempts."""
        details = {"counts": bool(fault), "reason": fault, "only_expired": only_expired}
        return bool(self._as_holder("release", lease, attempts=ATTEMPTS, **details))

    def leases(self) -> dict[Lease, float]:
        """Every lease, with the seconds that it has left."""
        now = clock(self.redis)
        ends = self.redis.zrange(keys.LEASES, 0, -1, withscores=True)
        return {Lease(*name.split()): end - now for name, end in ends}

    def outputs(self, job: str) -> dict[str, str]:
        """The folder of each part that has been handed in, under "step/part"."""
        return dict(self.redis.hgetall(keys.job(job, "outputs")))

    def records(self, jobs: Sequence[str], *fields: str) -> list[dict[str, str]]:
        """The records, or some of their fields. That of an unknown job is empty."""
        batch = self.redis.pipeline(transaction=False)
        for job in jobs:
            batch.hmget(keys.job(job), fields) if fields else batch.hgetall(keys.job(job))
        found = batch.execute()
        pairs = (zip(fields, row, strict=True) if fields else row.items() for row in found)
        return [{name: value for name, value in row if value is not None} for row in pairs]

    def limits(self) -> Limits:
        return Limits(**{k: json.loads(v) for k, v in self.redis.hgetall(keys.LIMITS).items()})

    def set_limits(self, **limits: float | None) -> None:
        """A limit that is not given stays, so that a worker's defaults never shorten retention."""
        if given := {name: value for name, value in limits.items() if value is not None}:
            self.redis.hset(keys.LIMITS, mapping=given)

    def _as_holder(self, operation: str, lease: Lease, **details: object) -> Any:
        details |= {"holder": lease.holder, "lease": self._lease_seconds}
        return self._do(operation, lease.job, **details)

    def _do(self, operation: str, job: str, **details: object) -> Any:
        return self._script(args=[operation, json.dumps({"job": job, **details})])
