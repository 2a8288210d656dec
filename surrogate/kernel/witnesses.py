"""Witnesses: a few points that break an inequality, checked against the formula as written."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from surrogate.kernel.analysis import Analysis, Decision
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.extremes import Place
from surrogate.kernel.functions import power, sign
from surrogate.kernel.points import compare, name
from surrogate.kernel.prover import Prover, require
from surrogate.kernel.terms import ONE, Term, read_number
from surrogate.kernel.writing import show, value_of


class Counterexample(NamedTuple):
    """The goal of finding points that break an inequality, perhaps near a known fault."""

    kind: str
    loss: Analysis
    near: Place | None = None

    @property
    def text(self) -> str:
        near = f" near ({name(self.near[0])}, {name(self.near[1])})" if self.near else ""
        return f"witness of {self.kind}{near}"


def _gap(excess: Term, first: str, second: str) -> str:
    """The size of a difference that two printed values do not show."""
    return f" (the gap is {show(excess)})" if first.rstrip("…") == second.rstrip("…") else ""


def _negative(points: list[Term], values: list[Term]) -> str:
    require(sign(values[0]) < 0, "the value is not negative")
    return f"{value_of(points[0])} = {show(values[0])} < 0"


def _below_step(points: list[Term], values: list[Term]) -> str:
    if sign(points[0]) > 0:
        return _negative(points, values) + ", where the 0/1 loss is 0"
    require(compare(values[0], ONE) < 0, "the value is not below 1")
    value = show(values[0])
    gap = _gap(ONE - values[0], value, "1")
    return f"{value_of(points[0])} = {value} is below the 0/1 loss, which is 1 there{gap}"


def _rise(points: list[Term], values: list[Term]) -> str:
    require(compare(values[0], values[1]) < 0, "the values do not rise")
    (a, b), (low, high) = map(value_of, points), map(show, values)
    return f"{a} = {low} is less than {b} = {high}{_gap(values[1] - values[0], low, high)}"


def _far_rise(points: list[Term], values: list[Term]) -> str:
    require(sign(points[0]) > 0, "the margins are not both correct")
    return _rise(points, values) + ", though both margins are correct"


def _chord(points: list[Term], values: list[Term], least_sign: int) -> str:
    (a, b, c), (fa, fb, fc) = points, values
    chord = (fa * (c - b) + fc * (b - a)) * power(c - a, -1)
    found = compare(fb, chord)
    require(found >= least_sign, "the point lies below the chord")
    start = f"{value_of(b)} = {show(fb)} lies"
    span = f"the chord from {show(a)} to {show(c)}"
    if found == 0:
        return f"{start} on {span}"
    gap = _gap(fb - chord, show(fb), show(chord))
    return f"{start} above {span}, which is {show(chord)} there{gap}"


CHECKS: dict[str, tuple[int, Callable[[list[Term], list[Term]], str]]] = {
    "a negative value": (1, _negative),
    "a value below 0/1": (1, _below_step),
    "a rise": (2, _rise),
    "a rise among correct margins": (2, _far_rise),
    "a bulge": (3, lambda points, values: _chord(points, values, 1)),
    "a bulge or a straight stretch": (3, lambda points, values: _chord(points, values, 0)),
}


def _check(prover: Prover, goal: Counterexample, *written: Any) -> tuple[str, tuple[Term, ...]]:
    """Each point is a rational as text, or the number of one of the loss's joints."""
    count, check = CHECKS[goal.kind]
    points = [
        goal.loss.joints[item].point if isinstance(item, int) else read_number(item)
        for item in written
    ]
    require(len(points) == count, "the witness has the wrong number of points")
    require(all(compare(a, b) < 0 for a, b in pairwise(points)), "the points do not increase")
    return check(points, [goal.loss.value(point) for point in points]), tuple(points)


def find(
    loss: Analysis, kind: str, faults: Sequence[Callable[[], Place | None]]
) -> Decision | None:
    """A refutation by a witness, or None if no search for a fault finds one.

    Simple points are tried first. A fault, once located, only says where to look for a witness.
    """
    doubt = None
    for fault in (None, *faults):
        try:
            near = fault() if fault else None
            if fault is None or near:
                goal = Counterexample(kind, loss, near)
                return Decision(False, *loss.prover.settle(goal, {"points": _check}))
        except UndecidedError as error:
            doubt = error if fault else None
    if doubt:
        raise doubt
    return None
