"""Typed steps: how a job states its work, so that threads or workers can share it.

A step's function sees only the values that it is applied to. A runner therefore knows the order
of the steps, what each part must fetch, and when an output can be dropped.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import cast, overload

# The outputs of finished steps, by step and part. Only runners handle these.
type Finished = Mapping[Step[object], Sequence[object]]


class Value[T]:
    """A `T` that can be worked out once the steps in `needs` have finished."""

    def __init__(self, needs: Iterable[Step[object]], get: Callable[[Finished, int], T]) -> None:
        self.needs = tuple(dict.fromkeys(needs))
        self._get = get

    def get(self, finished: Finished, part: int = 0) -> T:
        return self._get(finished, part)


def constant[T](value: T) -> Value[T]:
    """A value that needs no step."""
    return Value((), lambda finished, part: value)


# The number of the part that is running, from 0.
PART: Value[int] = Value((), lambda finished, part: part)
_ONE = constant(1)


class Step[T]:
    """Works out `value` once for each of its `parts`, which may run on different machines.

    An output must be something that a `Stored` object can hold, and is never changed afterwards.
    """

    def __init__(self, name: str, value: Value[T], parts: Value[int] = _ONE) -> None:
        self.name, self._value, self.parts = name, value, parts
        self.needs: tuple[Step[object], ...] = tuple(dict.fromkeys(value.needs + parts.needs))

    def run(self, finished: Finished, part: int) -> T:
        return self._value.get(finished, part)

    @property
    def outputs(self) -> Value[Sequence[T]]:
        """Every part's output. A worker fetches only those that it looks at."""
        return Value([self], lambda finished, part: cast(Sequence[T], finished[self]))

    @property
    def output(self) -> Value[T]:
        """The output of a step that has one part."""
        return apply(lambda outputs: outputs[0], self.outputs)


@overload
def apply[T](function: Callable[[], T], /) -> Value[T]: ...
@overload
def apply[A, T](function: Callable[[A], T], a: Value[A], /) -> Value[T]: ...
@overload
def apply[A, B, T](function: Callable[[A, B], T], a: Value[A], b: Value[B], /) -> Value[T]: ...
@overload
def apply[A, B, C, T](
    function: Callable[[A, B, C], T], a: Value[A], b: Value[B], c: Value[C], /
) -> Value[T]: ...
@overload
def apply[A, B, C, D, T](
    function: Callable[[A, B, C, D], T], a: Value[A], b: Value[B], c: Value[C], d: Value[D], /
) -> Value[T]: ...
@overload
def apply[A, B, C, D, E, T](
    function: Callable[[A, B, C, D, E], T],
    a: Value[A],
    b: Value[B],
    c: Value[C],
    d: Value[D],
    e: Value[E],
    /,
) -> Value[T]: ...
def apply[T](function: Callable[..., T], /, *values: Value[object]) -> Value[T]:
    """The function's result on the values. It is called anew at each use: a `Step` keeps one."""
    return Value(
        (step for value in values for step in value.needs),
        lambda finished, part: function(*(value.get(finished, part) for value in values)),
    )


def both[A, B](one: Value[A], other: Value[B]) -> Value[tuple[A, B]]:
    return apply(lambda a, b: (a, b), one, other)


@dataclass(frozen=True)
class Schedule:
    """The steps left to run, in `rounds`. Those of one round do not need each other."""

    goal: Value[object]
    rounds: list[list[Step[object]]]

    @classmethod
    def of(cls, goal: Value[object], finished: Collection[Step[object]] = ()) -> Schedule:
        graph: dict[Step[object], list[Step[object]]] = {}
        done = set(finished)

        def visit(steps: Iterable[Step[object]]) -> list[Step[object]]:
            waiting = [step for step in steps if step not in done]
            for step in waiting:
                if step not in graph:
                    graph[step] = visit(step.needs)
            return waiting

        visit(goal.needs)
        if len({step.name for step in graph}) < len(graph):
            raise ValueError("two steps have one name")
        sorter, rounds = TopologicalSorter(graph), []
        sorter.prepare()
        while ready := sorter.get_ready():
            rounds.append([step for step in graph if step in ready])
            sorter.done(*ready)
        return cls(goal, rounds)

    @property
    def steps(self) -> list[Step[object]]:
        return [step for steps in self.rounds for step in steps]

    def needed(self) -> set[Step[object]]:
        """The steps whose outputs are still to be read."""
        return {*self.goal.needs, *(need for step in self.steps for need in step.needs)}
