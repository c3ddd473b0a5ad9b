"""The rules of the job record, driven by hand against a real Redis."""

import json
import random
import time

import pytest

from onefold_workers.queue import keys
from onefold_workers.queue.ledger import LEAD, Ledger

SPEC = {"job": "dedupe", "inputs": ["people.csv"]}


@pytest.fixture
def ledger(empty):
    return Ledger(empty.client.redis, lease_seconds=60)


@pytest.fixture
def job(empty):
    return empty.client.submit(SPEC)


def claim(ledger, job, profile="p", most=1):
    return ledger.claim(job, "worker", 1, profile, most)


def test_a_repeated_message_finds_nothing_to_claim(ledger, job):
    assert claim(ledger, job).units == [LEAD]
    assert claim(ledger, job) is None


def test_only_the_owner_finishes_and_repeating_it_publishes_nothing(empty, ledger, job):
    lost = claim(ledger, job).lease
    ledger.release(lost, "it froze")
    owned = claim(ledger, job).lease
    outcomes = [ledger.finish(lease, "done", "{}") for lease in (lost, owned, owned, lost)]
    assert outcomes == [False, True, True, False]
    assert [event["job"] for event in empty.published()] == [job]


def test_a_lease_that_was_renewed_in_time_is_not_taken_back(ledger, job):
    assert not ledger.release(claim(ledger, job).lease, "it looked dead", only_expired=True)


def test_a_stop_uses_up_no_attempt(empty, ledger, job):
    for _ in range(5):
        ledger.release(claim(ledger, job).lease, None)
    assert (empty.client.status(job).over, empty.client.status(job).retries) == (False, 0)


def test_the_time_limit_counts_work_and_not_waiting(empty, ledger):
    job = empty.client.submit(SPEC, time_limit=0.5)
    time.sleep(0.6)
    lease = claim(ledger, job).lease
    assert ledger.renew(lease)
    time.sleep(0.6)
    assert not ledger.renew(lease)
    assert empty.client.status(job).error == "the job ran past its time limit of 0.5 s"


def test_other_software_starts_afresh_once_the_first_is_gone(empty, ledger, job):
    empty.client.redis.set(keys.profile("old"), "{}")
    ledger.share(claim(ledger, job, "old").lease, {"read/0": "somewhere"}, "score", 3, "old")
    assert claim(ledger, job, "new") is None
    empty.client.redis.delete(keys.profile("old"))
    fresh = claim(ledger, job, "new")
    assert (fresh.units, fresh.shared, ledger.outputs(job)) == ([LEAD], "", {})


@pytest.mark.parametrize("seed", range(5))
def test_each_part_is_handed_in_once_before_the_lead_returns(empty, ledger, job, seed):
    draw, parts = random.Random(seed), 20
    ledger.share(claim(ledger, job).lease, {}, "score", parts, "p")
    assert empty.client.queue_status().backlog == parts
    claims, accepted = [], []
    while (new := claim(ledger, job, most=draw.randint(1, 3))) is None or new.units != [LEAD]:
        claims += [new] if new else []
        some = draw.choice(claims)
        if draw.random() < 0.3:
            ledger.release(some.lease, None)
        elif ledger.hand_in(some.lease, {f"score/{unit}": "key" for unit in some.units}):
            accepted += some.units
    assert sorted(accepted) == list(range(parts))
    assert len(ledger.outputs(job)) == parts


def test_cancelling_publishes_one_event_and_stops_the_holder(empty, ledger, job):
    lease = claim(ledger, job).lease
    assert empty.client.cancel(job).state == empty.client.cancel(job).state == "cancelled"
    assert not ledger.renew(lease)
    assert not ledger.finish(lease, "done", "{}")
    [event] = empty.published()
    assert json.loads(event["outcome"]) == {"error": "the job was cancelled"}
    assert ledger.leases() == {}
