"""Formulas as answers: any expression that is equal to the right one passes."""

from collections.abc import Iterator
from fractions import Fraction

import sympy
from sympy import Expr, Rational, Symbol

from surrogate.course.assignment import Fault
from surrogate.course.student import printable
from surrogate.errors import SurrogateError
from surrogate.formulas.reader import read_expression
from surrogate.theory.signs import prove_sign

LONGEST_FORMULA = 500
_DIGITS = 60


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
    """A formula in one variable."""
    text = formula_text(answer)
    try:
        return read_expression(text.replace("η", "eta"), [symbol])
    except SurrogateError as error:
        raise unreadable(text, error) from error


def difference(answer: Expr, right: Expr, symbol: Symbol, lo: Expr, hi: Expr) -> Expr | None:
    """A simple point of the open interval (lo, hi) where two formulas differ, if one is found.

    The prover finds what simple points miss. Where it cannot decide, the student has the benefit
    of the doubt, as the formulas then agree to 30 digits at every point that was tried.
    """
    for point in _simple_points(lo, hi):
        if differ(answer.subs(symbol, point), right.subs(symbol, point)):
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


def differ(first: Expr, second: Expr) -> bool:
    """Whether two constants differ in their first 30 decimals, or the first is not a number."""
    gap = abs(first.evalf(_DIGITS) - second.evalf(_DIGITS))
    return not (gap.is_comparable and gap < Rational(1, 10**30))


def value(expr: Expr, symbol: Symbol, point: Expr) -> str:
    """A formula's value for feedback: a number, which does not give the formula away."""
    number = expr.subs(symbol, point)
    if number.is_Rational:
        return str(number)
    return str(number.evalf(12)) if number.evalf().is_real else "not a real number"


def _simple_points(lo: Expr, hi: Expr) -> Iterator[Expr]:
    points = {Fraction(p, q) for q in range(1, 9) for p in range(-3 * q, 3 * q + 1)}
    points |= {Fraction(p) for p in (-100, -10, 10, 100)} | {Fraction(1, 999), Fraction(998, 999)}
    ordered = sorted(points, key=lambda point: (point.denominator, abs(point), -point))
    return (point for point in map(sympy.Rational, ordered) if lo < point < hi)
