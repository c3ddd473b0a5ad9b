"""Turns the entries of the `onefold:jobs` stream into jobs, or into `rejected` events."""

import logging
import time
from collections.abc import Mapping

from pydantic import BaseModel, ConfigDict, Json, ValidationError
from redis import ResponseError

from onefold.errors import OnefoldError
from onefold.spec import JobSpec, first_problem
from onefold_workers.client import LONGEST_KEY, Client
from onefold_workers.errors import QueueFullError, TooLargeError, UnavailableError
from onefold_workers.logs import log
from onefold_workers.queue import keys
from onefold_workers.queue.connection import connect
from onefold_workers.settings import LARGEST_SPEC, WorkerSettings

_GROUP = "onefold"
# Entries are claimed by how long they have been pending, so the workers can share one name.
_CONSUMER = "workers"
_BATCH = 20
_FULL_PAUSE_SECONDS = 0.2


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    spec: Json[JobSpec]
    key: str = ""
    time_limit: float | None = None


class Intake:
    def __init__(self, settings: WorkerSettings) -> None:
        self._client = Client(settings.queue)
        # Producers may write any bytes.
        self._stream = connect(settings.queue, text=False)
        self._abandoned_after = int(settings.lease * 1000)

    def poll(self) -> None:
        """Take new entries, waiting up to a second, and those that a dead worker had read."""
        stream, reader = self._stream, (_GROUP, _CONSUMER)
        # While the queue is full, entries wait in the stream.
        room = min(self._client.ledger.limits().max_jobs - stream.zcard(keys.OPEN), _BATCH)
        if room <= 0:
            time.sleep(_FULL_PAUSE_SECONDS)
            return
        try:
            old = stream.xautoclaim(keys.INTAKE, *reader, self._abandoned_after, count=room)[1]
            new = stream.xreadgroup(*reader, {keys.INTAKE: ">"}, room, block=1000)
        except ResponseError as error:
            if "NOGROUP" not in str(error):
                raise
            stream.xgroup_create(keys.INTAKE, _GROUP, id=0, mkstream=True)
            return
        for entry, fields in [*old, *(new[0][1] if new else ())]:
            if entry:
                self._take(entry.decode(), fields or {})

    def _take(self, entry: str, fields: Mapping[bytes, bytes]) -> None:
        try:
            job = self._submit(entry, fields)
        except QueueFullError:
            # It stays pending, and is claimed again.
            return
        except UnavailableError:
            raise
        except (OnefoldError, ValidationError) as error:
            reason = first_problem(error) if isinstance(error, ValidationError) else str(error)
            key = fields.get(b"key", b"").decode(errors="replace")[:LONGEST_KEY]
            self._client.ledger.reject(_GROUP, entry, key, reason[:500])
            log("entry rejected", logging.WARNING, entry=entry)
            return
        self._stream.pipeline().xack(keys.INTAKE, _GROUP, entry).xdel(keys.INTAKE, entry).execute()
        log("job submitted", job=job, entry=entry)

    def _submit(self, entry: str, fields: Mapping[bytes, bytes]) -> str:
        if sum(map(len, fields.values())) > LARGEST_SPEC:
            raise TooLargeError(f"the entry is larger than the limit of {LARGEST_SPEC:,} bytes")
        named = {name.decode(errors="replace"): value for name, value in fields.items()}
        request = _Entry.model_validate(named)
        # Without a key of its own, an entry that is read twice still makes one job.
        return self._client.submit(request.spec, request.key or entry, request.time_limit)
