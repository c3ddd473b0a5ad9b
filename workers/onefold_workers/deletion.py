"""Removes jobs, and the files that no other job uses.

Redis forgets a folder only after the store has, so a removal that fails leaves no orphan.
"""

from onefold_workers.queue import keys
from onefold_workers.queue.ledger import Ledger
from onefold_workers.queue.references import folders_of
from onefold_workers.queue.status import JobStatus
from onefold_workers.store import Store


def expire_job(ledger: Ledger, store: Store, status: JobStatus, retention: float) -> None:
    """A model gets a second period, so that one which is applied once in each does not lapse."""
    ended = (status.finished or status.submitted).timestamp()
    models = folders_of([status.spec.model, status.files.get("save_model")])
    _remove(ledger, store, status, ended, dict.fromkeys(models, ended + retention))


def delete_job(ledger: Ledger, store: Store, status: JobStatus) -> None:
    """A model that another job saved, and this one only applied, is left to retention."""
    renewed = status.submitted.timestamp() + ledger.limits().retention
    models = [folder for folder in folders_of([status.spec.model]) if folder.startswith("results/")]
    for folder in _remove(ledger, store, status, 0, dict.fromkeys(models, renewed)):
        remove_if_unused(ledger, store, folder, 0)


def remove_if_unused(ledger: Ledger, store: Store, folder: str, since: float) -> None:
    with ledger.locked(folder):
        last_use = ledger.redis.zscore(keys.EXPIRY, folder)
        if last_use is not None and last_use <= since and not ledger.in_use(folder):
            store.remove(folder)
            ledger.redis.zrem(keys.EXPIRY, folder)


def _remove(
    ledger: Ledger, store: Store, status: JobStatus, last_use: float, later: dict[str, float]
) -> list[str]:
    made = folders_of(status.files.values())
    wanted = [folder for folder in made if folder in later or ledger.users(folder) - {status.id}]
    store.remove(f"work/{status.id}")
    store.remove(f"results/{status.id}", sparing=wanted)
    return ledger.forget(status.id, last_use, later)
