"""Derivations, a design, a counterexample and a property."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import sympy

import surrogate as sg
from surrogate.course import Assignment, Fault
from surrogate.course import equivalence as formulas
from surrogate.course.assignment import PARTIAL_CREDIT
from surrogate.course.planted import check_test
from surrogate.course.student import printable

assignment = Assignment(
    "The theory of margin losses",
    """
    A margin loss φ charges φ(m) for a point with margin m = y·f(x). Four of these tasks are done
    on paper, and their functions only return what you found. The last asks for a test.

    Write a formula as text, as you would type it: `"max(0, 1 - m)^2"`, `"log(1 + exp(-m))"` or
    `"-1 if m < 1 else 0"`. A SymPy expression will do too. Any equivalent formula passes.

    Half of a task's points go to a subdifferential that is wrong only at kinks, a loss that lacks
    one property, and a test that catches at least half of the bugs.
    """,
    imports="from hypothesis import example, given\nfrom hypothesis import strategies as st",
)

Answer = Callable[..., Any]


def _parts(answer: object, count: int, expected: str) -> list[Any]:
    if not isinstance(answer, list | tuple) or len(answer) != count:
        summary = f"The answer must have {count} parts."
        actual = printable(repr(answer))
        raise Fault(summary, kind="returns the wrong shape", expected=expected, actual=actual)
    return list(answer)


def check_subdifferential(answer: Answer) -> None:
    shape = sg.Loss("max(0, 1 - m) * max(1, 1 - m)").shape
    ends = [formulas.read_answer(end, sg.m) for end in _parts(answer(), 2, "(lowest, highest)")]

    def fault(point: sympy.Expr, where: str, **more: Any) -> Fault:
        return Fault(
            f"The subdifferential is wrong {where}.",
            input=f"m = {point}",
            expected="[{}, {}]".format(*shape.slopes(point) or ()),
            actual="[{}, {}]".format(*(formulas.value(end, point) for end in ends)),
            **more,
        )

    for piece in shape.pieces:
        for end in ends:
            point = formulas.difference(end, piece.derivative(1), piece.lo.expr, piece.hi.expr)
            if point is not None:
                raise fault(point, "at a point that is not a kink", kind="has a wrong derivative")
    for kink in (piece.lo.expr for piece in shape.pieces[1:]):
        pairs = zip(ends, shape.slopes(kink) or (), strict=True)
        if any(formulas.differ(end, slope, kink) for end, slope in pairs):
            raise fault(kink, "at a kink", kind="is wrong at a kink", credit=PARTIAL_CREDIT)


@assignment.task(20, check_subdifferential)
def subdifferential() -> None:
    """Derive the subdifferential of phi(m) = max(0, 1 - m) * max(1, 1 - m).

    At each m it is an interval. Return its ends as two formulas in m: (lowest, highest).
    For abs(m) that would be ("-1 if m <= 0 else 1", "-1 if m < 0 else 1").
    """


def check_bayes_minimizer(answer: Answer) -> None:
    eta = sympy.Symbol("eta", real=True)
    given = formulas.read_answer(answer(), eta)
    right = sg.bayes_minimizer("exp(-m)", eta)
    point = formulas.difference(given, right, sympy.S.Zero, sympy.S.One)
    if point is not None:
        raise Fault(
            "The formula does not minimise the conditional risk.",
            kind="is not the minimiser",
            input=f"eta = {point}",
            expected=formulas.value(right, point),
            actual=formulas.value(given, point),
        )


@assignment.task(20, check_bayes_minimizer)
def bayes_minimizer() -> None:
    """Derive the Bayes minimiser of the exponential loss phi(m) = exp(-m).

    That is the score a that minimises eta * phi(a) + (1 - eta) * phi(-a), for 0 < eta < 1.
    Return it as a formula in eta.
    """


WANTED = {
    "convex": "is convex",
    "differentiable": "is differentiable",
    "lipschitz": "is Lipschitz",
    "upper_bounds_zero_one": "lies above the 0/1 loss",
    "reaches_zero": "reaches zero",
    "penalizes_correct_far_points": "rises again for correct points",
}


def check_design(answer: Answer) -> None:
    text = formulas.formula_text(answer())
    try:
        loss = sg.Loss(text)
        report = sg.check(loss)
        verdicts = {name: report[name] for name in WANTED}
    except sg.SurrogateError as error:
        raise formulas.unreadable(text, error) from error
    lacking = [name for name, verdict in verdicts.items() if verdict.status != "proved"]
    if lacking:
        name = min(lacking, key=lambda name: verdicts[name].status != "refuted")
        verdict = verdicts[name]
        refuted = verdict.status == "refuted"
        raise Fault(
            f"It is not true that your loss {WANTED[name]}."
            if refuted
            else f"The prover cannot decide whether your loss {WANTED[name]}; try a simpler one.",
            kind=f"lacks the property {name}" if refuted else "is beyond the prover",
            credit=PARTIAL_CREDIT if len(lacking) == 1 else 0.0,
            input=", ".join(f"m = {point}" for point in verdict.witness or ()) or None,
            expected=f"a loss that {WANTED[name]}",
            actual=loss.expr,
            reason=verdict.reason,
        )


@assignment.task(20, check_design)
def design_loss() -> None:
    """Design a loss that, like the squared loss, rises again for correct points, but gently.

    Return a formula in m for a phi that, over all real m,
      - is convex, differentiable and Lipschitz;
      - lies above the 0/1 loss: phi >= 1 for m <= 0, and phi >= 0 for m > 0;
      - reaches zero at some m;
      - rises again for correct points: phi(a) < phi(b) for some 0 < a < b.
    """


def _is_list(value: Any, longest: int) -> bool:
    return np.iterable(value) and len(list(value)) <= longest


def _is_modest(value: Any) -> bool:
    return isinstance(value, Real) and abs(float(value)) <= 1000


def _fits(X: Any, y: Any, small: Any, large: Any) -> list[sg.Fit]:
    """The two exact fits. Raises ValueError with the rule that the data break."""
    if not (_is_modest(small) and _is_modest(large) and 0 < small < large):
        raise ValueError("small and large must be numbers with 0 < small < large <= 1000.")
    if not _is_list(X, 20) or not all(_is_list(row, 5) for row in X):
        raise ValueError("X must be a list of up to 20 rows, each a list of up to 5 numbers.")
    if not all(_is_modest(x) for row in X for x in row):
        raise ValueError("X must hold numbers from -1000 to 1000.")
    if not _is_list(y, 20) or not all(map(_is_modest, y)) or set(y) != {-1, 1}:
        raise ValueError("y must be a list that holds both -1 and +1, and nothing else.")
    return [sg.fit(X, y, "hinge", "l2", lam, exact=True) for lam in (small, large)]


def check_counterexample(answer: Answer) -> None:
    X, y, small, large = _parts(answer(), 4, "(X, y, small, large)")
    try:
        fits = _fits(X, y, small, large)
    except (ValueError, OverflowError) as error:
        kind = "gives data that cannot be used"
        raise Fault("The data cannot be used.", kind=kind, cause=printable(str(error))) from error
    before, after = (fit.beta for fit in fits)
    if not any(abs(after) > abs(before)):
        raise Fault(
            "The claim holds on your data: no coefficient grows.",
            kind="does not refute the claim",
            expected="a coefficient that is larger in absolute value at the larger lam",
            actual=" and ".join(
                f"beta = ({', '.join(map(str, beta))}) at lam = {lam}"
                for beta, lam in ((before, small), (after, large))
            ),
        )


@assignment.task(20, check_counterexample, seconds=20)
def counterexample() -> None:
    """Refute this claim: "In the SVM, raising lam never makes any coefficient larger."

    The SVM minimises the sum of the hinge losses plus (lam / 2) * ||beta||^2, with an intercept
    that is not penalised. Return (X, y, small, large), with 0 < small < large, such that some
    abs(beta[j]) is greater at lam = large than at lam = small. Both fits are solved exactly.

    X is a list of up to 20 rows of up to 5 numbers, and y holds both -1 and +1. No number may
    exceed 1000 in size. Four rows of two small integers are enough.
    """


def _slope(kink: float = 1.0, left: float = -1.0, at: float = 0.0, right: float = 1.0) -> Answer:
    return lambda m: left if m < kink else right if m > kink else at


RIGHT = {f"returns {at:g} at the kink": _slope(at=at) for at in (0.0, -1.0, 1.0, 0.375)}
BUGS = {
    "has the wrong sign": _slope(left=1.0, right=-1.0),
    "has its kink in the wrong place": _slope(kink=0.0),
    "is flat on one side": _slope(right=0.0),
    "is too steep on one side": _slope(left=-2.0),
    "is too shallow on both sides": _slope(left=-0.5, right=0.5),
    "returns NaN at a single point": _slope(at=math.nan),
    "is too steep at a single point": _slope(at=2.0),
    "fails far out in one tail": lambda m: 0.0 if m < -50 else _slope()(m),
}


def check_property(test: Answer) -> None:
    check_test(test, RIGHT, BUGS, lambda m, g: _slope(at=-1.0)(m) <= g <= _slope(at=1.0)(m))


@assignment.task(20, check_property, seconds=40)
def subgradient_property(slope: Any) -> None:
    """Write a Hypothesis property that tests an implementation of a subgradient of abs(1 - m).

    slope(m) takes one float and returns one float. This function must fail, as by an assert, if
    slope is wrong, and return quietly if it is right. It is tried on several right
    implementations and several with a planted bug. Every bug shows for some m in [-1000, 1000].

    Decorate it with @given, naming the arguments that Hypothesis fills in:

        @given(m=...)
        def subgradient_property(slope, m): ...
    """
