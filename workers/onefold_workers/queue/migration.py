"""The format of what Redis holds, and the step up from the format before.

Format 1 had no number. It did not say which folders a job uses, and gave answers no expiry.
"""

from onefold_workers.errors import ConflictError
from onefold_workers.queue import keys
from onefold_workers.queue.connection import clock
from onefold_workers.queue.ledger import FORMAT, Ledger
from onefold_workers.queue.references import folders_of, used_by
from onefold_workers.queue.status import JobStatus
from onefold_workers.store import Store


def migrate(ledger: Ledger, store: Store) -> None:
    """Safe to repeat, to interrupt, and to run in several processes at once."""
    redis = ledger.redis
    found = int(redis.get(keys.FORMAT) or 1)
    if found > FORMAT:
        raise ConflictError(f"the queue has format {found}, which needs a newer Onefold")
    if found == FORMAT:
        return
    for job, _ in redis.zscan_iter(keys.ALL):
        if (record := ledger.records([job])[0]) and "format" not in record:
            status = JobStatus.of(record)
            ledger.upgrade(job, [*used_by(status.spec), *folders_of(status.files.values())])
    for folder in {"/".join(key.split("/")[:2]) for key in store.keys("answers")}:
        redis.zadd(keys.EXPIRY, {folder: clock(redis)}, nx=True)
    redis.set(keys.FORMAT, FORMAT)
