"""Guessing the k and s with which a formula is c·φ₀(k·m + s) + b."""

from collections.abc import Iterator
from typing import Any

import sympy

from surrogate.formulas.printing import plain
from surrogate.formulas.symbols import m
from surrogate.kernel.families.goals import FormGoal
from surrogate.kernel.prover import Step

MOST_GUESSES = 40


def steps(goal: FormGoal) -> Iterator[Step]:
    yield ("pieces",)
    lines = list(dict.fromkeys(_lines(goal.expr)))
    # A factor may lie outside a power, as in exp(−g(1 − m)²) or sqrt(d² + m²).
    powers = (1, -1, sympy.S.Half, -sympy.S.Half)
    factors = [1, *(p**e for e in powers for p in goal.unknowns.parameters)]
    guesses = [(k * c, s * c) for c in factors for k, s in lines] + [(sympy.S.One, sympy.S.Zero)]
    for k, s in list(dict.fromkeys(_tidy(*guess) for guess in guesses))[:MOST_GUESSES]:
        yield ("scaled", plain(k), plain(s))


def _tidy(k: Any, s: Any) -> tuple[Any, Any]:
    """Constants stay within φ₀, which keeps more of its properties."""
    return k, s if s.free_symbols else sympy.S.Zero


def _lines(expr: Any) -> Iterator[tuple[Any, Any]]:
    """The slope and intercept of each largest part that is a straight line in m."""
    if m not in expr.free_symbols:
        return
    if expr.is_Pow and m not in expr.base.free_symbols and expr.base.free_symbols:
        expr = expr.exp * sympy.log(expr.base)
    if expr.is_Relational:
        expr = expr.lhs - expr.rhs
    if line := _line(expr):
        yield line
        return
    for argument in expr.args:
        yield from _lines(argument)


def _line(expr: Any) -> tuple[Any, Any] | None:
    if m not in expr.free_symbols:
        return sympy.S.Zero, expr
    if expr == m:
        return sympy.S.One, sympy.S.Zero
    if not (expr.is_Add or expr.is_Mul):
        return None
    lines = [line for line in map(_line, expr.args) if line]
    if len(lines) < len(expr.args):
        return None
    if expr.is_Add:
        return sympy.Add(*(k for k, _ in lines)), sympy.Add(*(s for _, s in lines))
    moving = [line for line in lines if line[0] != 0]
    scale = sympy.Mul(*(s for k, s in lines if k == 0))
    return (moving[0][0] * scale, moving[0][1] * scale) if len(moving) == 1 else None
