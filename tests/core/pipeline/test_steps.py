import weakref

import numpy as np
import pytest

from onefold.pipeline.local import compute
from onefold.pipeline.steps import PART, Schedule, Step, apply, both, constant


def test_the_order_follows_from_what_each_step_reads():
    size = Step("size", constant(4))
    squares = Step("squares", apply(lambda part: part**2, PART), size.output)
    total = Step("total", apply(sum, squares.outputs))
    half = Step("half", apply(lambda size: size // 2, size.output))
    Step("unread", apply(lambda: 1 / 0))
    goal = both(total.output, half.output)
    assert Schedule.of(goal).rounds == [[size], [squares, half], [total]]
    assert Schedule.of(goal, [squares, half]).needed() == {squares, half, total}
    assert compute(goal) == (14, 2)


def test_an_output_is_dropped_once_no_step_reads_it():
    large = Step("large", apply(lambda: np.zeros(9)))
    seen = Step("seen", apply(weakref.ref, large.output))
    assert compute(Step("later", apply(lambda seen: seen(), seen.output)).output) is None


def test_steps_are_stored_by_name_so_no_two_may_share_one():
    with pytest.raises(ValueError, match="one name"):
        Schedule.of(both(Step("a", constant(1)).output, Step("a", constant(2)).output))
