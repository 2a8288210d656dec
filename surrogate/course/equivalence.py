"""Formulas as answers: any expression that is equal to the right one passes."""

import re
from collections.abc import Iterator
from fractions import Fraction

import sympy
from sympy import Expr, Symbol

from surrogate.course.assignment import Fault
from surrogate.course.student import printable
from surrogate.errors import SurrogateError
from surrogate.formulas.reader import read_expression
from surrogate.kernel.balls import ball
from surrogate.kernel.budget import allowance
from surrogate.kernel.prover import Prover
from surrogate.kernel.splitting import UndefinedError, value_at
from surrogate.kernel.terms import Term
from surrogate.search.guide import search
from surrogate.search.shapes import constant
from surrogate.theory.signs import prove_sign

LONGEST_FORMULA = 500
_BITS = 1024
_LEFT_SIDE = re.compile(r"^\s*\w+\*? *(\(\w+\))? *=(?!=)")


def formula_text(answer: object) -> str:
    """An answer that should be a formula, as text. A SymPy expression arrives as its text."""
    if not isinstance(answer, str | int | float | Fraction) or len(str(answer)) > LONGEST_FORMULA:
        raise Fault(
            "The answer is not a formula.",
            kind="returns something other than a formula",
            expected=f'text such as "log(1 + 2)", of at most {LONGEST_FORMULA} characters',
            actual=printable(repr(answer)),
        )
    return str(answer)


def unreadable(text: str, error: SurrogateError) -> Fault:
    return Fault(
        "The formula cannot be used.",
        kind="has a formula that cannot be read",
        actual=printable(text),
        cause=printable(str(error)),
    )


def read_answer(answer: object, symbol: Symbol) -> Expr:
    """A formula in one variable. A left-hand side, as in "a* = ...", is dropped."""
    text = formula_text(answer)
    try:
        return read_expression(_LEFT_SIDE.sub("", text.replace("η", "eta")), [symbol])
    except SurrogateError as error:
        raise unreadable(text, error) from error


def difference(answer: Expr, right: Expr, lo: Expr, hi: Expr) -> Expr | None:
    """A simple point of the open interval (lo, hi) where two formulas differ, if one is found.

    The prover finds what simple points miss. Where it cannot decide, the student has the benefit
    of the doubt, as the formulas then agree to 30 digits at every point that was tried.
    """
    for point in _simple_points(lo, hi):
        if differ(answer, right, point):
            return point
    try:
        verdict = prove_sign(answer - right, "==", lo, hi)
    except SurrogateError as error:
        raise unreadable(str(answer), error) from error
    if verdict.status != "refuted":
        return None
    if not verdict.witness:
        raise Fault("The formula is right at most points, but not all.", cause=verdict.reason)
    return verdict.witness[0]


def differ(answer: Expr, right: Expr, point: Expr) -> bool:
    """Whether two formulas differ at a point in their first 30 decimals, or one has no value."""
    values = _exact(answer, point), _exact(right, point)
    if values[0] is None or values[1] is None:
        return True
    return not abs(ball(values[0] - values[1], _BITS)) < 1e-30


def value(expr: Expr, point: Expr) -> str:
    """A formula's value for feedback: a number, which does not give the formula away."""
    number = _exact(expr, point)
    if number is None:
        return "not a real number"
    if number.rational is not None and number.rational.height_bits() < 32:
        return str(number.rational)
    enclosure = ball(number, _BITS)
    return f"{float(enclosure):.12g}" if enclosure.rad() < 1e-30 else "too large to work out"


def _exact(expr: Expr, point: Expr) -> Term | None:
    """The value by the kernel, which gives up in time where SymPy's `subs` would never return."""
    try:
        with allowance(2):
            return value_at(Prover(search), expr, constant(point))
    except UndefinedError:
        return None
    except SurrogateError as error:
        raise Fault(
            "The formula is too hard to evaluate; write a simpler one.",
            kind="has a formula that cannot be read",
            cause=printable(str(error)),
        ) from error


def _simple_points(lo: Expr, hi: Expr) -> Iterator[Expr]:
    points = {Fraction(p, q) for q in range(1, 9) for p in range(-3 * q, 3 * q + 1)}
    points |= {Fraction(p) for p in (-100, -10, 10, 100)} | {Fraction(1, 999), Fraction(998, 999)}
    ordered = sorted(points, key=lambda point: (point.denominator, abs(point), -point))
    return (point for point in map(sympy.Rational, ordered) if lo < point < hi)
