"""A payment as its sender and its receiver booked it."""

import datetime

import pytest

import onefold
from tests.invented import SURNAMES, World, link_errors, table


def payments(world, payees, count=400):
    return [
        world.entity(
            memo=f"{world.choice(payees)} invoice {world.randrange(10_000)}",
            date=datetime.date(2024, 1, 1) + datetime.timedelta(world.randrange(365)),
            amount=round(10 ** world.uniform(1, 4), 2),
        )
        for _ in range(count)
    ]


def received(world, payment, days, fee=0.0):
    return payment | {
        "memo": payment["memo"][:12],
        "date": payment["date"] + datetime.timedelta(world.choice(days)),
        "amount": round(payment["amount"] * (1 - world.uniform(0, fee)), 2),
    }


@pytest.mark.parametrize(("payees", "fee"), [(SURNAMES, 0.03), (SURNAMES[:8], 0)])
def test_payments_arrive_days_later_and_a_little_smaller(payees, fee):
    world = World(0)
    sent = payments(world, payees)
    booked = [received(world, payment, range(6), fee) for payment in sent]
    assert link_errors(sent[:350], booked[50:]) == (0, 0)


def test_most_payments_to_a_payee_may_have_no_partner():
    world = World(0)
    sent = payments(world, SURNAMES, 1100)
    sent = [payment | {"memo": payment["memo"].split()[0]} for payment in sent]
    booked = [received(world, payment, range(6), 0.03) for payment in sent]
    missed, false = link_errors(sent[:600], booked[500:])
    assert missed == 0
    assert false <= 6  # some strangers do get such an amount in the same week


def test_next_months_instalment_is_another_payment():
    world = World(0)
    sent = payments(world, SURNAMES)
    later = [received(world, payment, [30, 31]) for payment in sent]
    result = onefold.link(*(table(side).drop("entity") for side in (sent, later)))
    assert result.summary["reports"]["matcher"]["model"] != "drift"


def test_the_model_is_saved(tmp_path):
    world = World(0)
    sent = payments(world, SURNAMES)
    booked = [received(world, payment, range(6), 0.03) for payment in sent]
    sides = [table(side).drop("entity") for side in (sent, booked)]
    learned = onefold.link(*sides, save_model=tmp_path / "model.zip")
    assert learned.summary["reports"]["matcher"]["model"] == "drift"
    assert onefold.link(*sides, model=tmp_path / "model.zip").frame.equals(learned.frame)
