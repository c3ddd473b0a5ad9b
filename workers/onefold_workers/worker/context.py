"""What each process of a worker has to hand."""

from pathlib import Path

from onefold_workers.queue.broker import Broker
from onefold_workers.queue.connection import connect
from onefold_workers.queue.fleet import Fleet, Profile, Worker
from onefold_workers.queue.ledger import Ledger
from onefold_workers.settings import WorkerSettings
from onefold_workers.store import open_store


class WorkerContext:
    """`copies` has a folder for each job's files from a remote store."""

    def __init__(
        self,
        settings: WorkerSettings,
        worker: Worker,
        profile: Profile,
        scratch: Path,
        patience: float = 0,
    ) -> None:
        self.settings, self.worker, self.profile, self.scratch = settings, worker, profile, scratch
        self.copies, self.heartbeats = scratch / "copies", scratch / "heartbeats"
        redis = connect(settings.queue, patience)
        self.ledger = Ledger(redis, settings.lease)
        self.fleet = Fleet(redis)
        self.broker = Broker(settings.queue, redis)
        self.store = open_store(settings.store)
