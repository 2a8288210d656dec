"""Terms and points as SymPy expressions and as text. No verdict depends on this."""

import math
from functools import lru_cache
from typing import Any

import sympy
from flint import fmpq

from surrogate.formulas.printing import pretty
from surrogate.formulas.symbols import m
from surrogate.kernel.balls import Implicit, ball
from surrogate.kernel.factoring import factor
from surrogate.kernel.functions import log, power, sign
from surrogate.kernel.inversion import is_line
from surrogate.kernel.points import Point, Root, to_float
from surrogate.kernel.terms import VARIABLE, Atom, Exponent, Monomial, Term, product

LONGEST = 60
"""Characters in a formula that is still worth showing within a sentence."""


def expression(term: Term, evaluate: bool = True) -> Any:
    """A term as a tidy SymPy expression in m. An implicit constant may become a long Float."""
    if (value := term.rational) is not None:
        return _rational(value)
    if len(term.parts) == 1 or is_line(term):
        return _sum(term, evaluate)
    coefficient, exponent, powers = factor(term)
    if not exponent and list(powers.values()) == [1]:  # It has no factors to show.
        return _sum(term, evaluate)
    factors = []
    for base, e in powers.items():
        if e.denominator == 1:
            mixed = len({c > 0 for c in base.parts.values()}) == 2
            scale = _clearing(base) * (-1 if coefficient < 0 and e % 2 and mixed else 1)
            base, coefficient = base * scale, coefficient / fmpq(scale) ** int(e)
        factors.append(_raised(_sum(base, evaluate), e, evaluate))
    return _product(coefficient, exponent, factors, evaluate)


def _clearing(term: Term) -> int:
    """The multiple that gives a term whole coefficients, if they stay small."""
    scale = math.lcm(*(int(c.q) for c in term.parts.values()))
    return scale if scale < 100 else 1


def _rational(value: fmpq) -> Any:
    return sympy.Rational(int(value.p), int(value.q))


def _sum(term: Term, evaluate: bool) -> Any:
    summands = sorted(term.ordered, key=lambda part: part[1] < 0)
    return sympy.Add(*(_monomial(*part, evaluate) for part in summands), evaluate=evaluate)


def _monomial(monomial: Monomial, c: fmpq, evaluate: bool) -> Any:
    factors = [_raised(_atom(a, evaluate), e, evaluate) for a, e in monomial.powers.items()]
    return _product(c, monomial.exponent, factors, evaluate)


def _product(c: fmpq, exponent: Term, factors: list[Any], evaluate: bool) -> Any:
    if exponent:
        factors = [*factors, sympy.exp(expression(exponent, evaluate), evaluate=evaluate)]
    if c != 1 or not factors:
        factors = [_rational(c), *factors]
    return sympy.Mul(*factors, evaluate=evaluate)


def _raised(base: Any, e: Exponent, evaluate: bool) -> Any:
    return base if e == 1 else sympy.Pow(base, sympy.Rational(e), evaluate=evaluate)


def _atom(a: Atom, evaluate: bool) -> Any:
    if isinstance(a, Root):
        found = _closed_form(a)
        return _decimal(product({a: 1})) if found is None else found
    if a.kind in ("x", "pi"):
        return m if a.kind == "x" else sympy.pi
    if a.kind == "base":
        return _sum(a.argument, evaluate)
    if a.kind != "log":
        return getattr(sympy, a.kind)(expression(a.argument, evaluate), evaluate=False)
    if not a.varies:
        return sympy.log(_sum(a.argument * sign(a.argument), evaluate), evaluate=False)
    inner = _sum(a.argument, evaluate)
    parts = a.argument.parts.items()
    if any(c < 0 or any(e % 2 and b.kind != "erfc" for b, e in p.powers.items()) for p, c in parts):
        inner = sympy.Abs(inner, evaluate=False)
    return sympy.log(inner, evaluate=False)


def _decimal(term: Term) -> Any:
    return sympy.Float(ball(term, 256).mid().str(30, radius=False), 30)


@lru_cache(maxsize=256)
def _closed_form(root: Root) -> Any:
    """A root as a CRootOf, a tangent or a Lambert W value, where its equation has such a form."""
    term, here = root.argument, product({root: 1})
    candidates = []
    if term.polynomial and all(c.rational is not None for c in term.polynomial):
        if len(term.polynomial) > 12:
            return None
        poly = _sum(term, True).subs(m, sympy.Symbol("x"))
        candidates = sympy.Poly(poly).real_roots(radicals=False)
    atoms = {a for monomial in term.parts for a in monomial.powers if a.varies}
    if len(atoms) == 1 and (groups := term.coefficients(a := atoms.pop())).keys() == {0, 1}:
        line = a.argument.polynomial or []
        simple = len(groups[1].parts) == 1 or not groups[1].varies
        rest = groups[0] * power(groups[1], -1) if simple else None
        if a.kind == "atan" and len(line) == 2 and rest is not None and not rest.varies:
            candidates = [
                (sympy.tan(expression(-rest)) - expression(line[0])) / expression(line[1])
            ]
        elif a is VARIABLE and rest is not None:
            candidates = _lambert(rest)
    value = _decimal(here)
    for candidate in candidates:
        found = candidate.evalf(30)
        if found.is_real and abs(found - value) <= abs(value) / 10**25:
            return candidate
    return None


def _lambert(rest: Term) -> list[Any]:
    """The solutions of x + rest = 0, if rest is b + c·exp(kx + d)."""
    moving = [summand for summand in rest.summands() if summand.varies]
    if len(moving) != 1 or len(line := log(moving[0]).polynomial or []) != 2:
        return []
    b, k = expression(rest - moving[0]), expression(line[1])
    size = (k * expression(moving[0]).subs(m, -b)).expand()
    return [-b - sympy.LambertW(size, branch) / k for branch in (0, -1)]


def is_implicit(point: Point) -> bool:
    return isinstance(point, Term) and any(isinstance(a, Implicit) for a in point.atoms())


def exact(point: Point) -> Any:
    """A point as a SymPy number: exact, or a 30-digit Float if it has no closed form."""
    if isinstance(point, float):
        return sympy.oo if point > 0 else -sympy.oo
    if any(isinstance(a, Root) and _closed_form(a) is None for a in point.atoms()):
        return _decimal(point)
    return expression(point)


def show(point: Point, sized: bool = True) -> str:
    """A constant within a sentence: exact if that is short, and with its size unless rational."""
    if isinstance(point, float):
        return "∞" if point > 0 else "−∞"
    value = point.rational
    if value is not None and value.height_bits() < 45:
        return str(value).replace("-", "−")
    size = "0" if sign(point) == 0 else _digits(point)
    short = value is None and len(point.text) < LONGEST and not is_implicit(point)
    if short and len(text := pretty(expression(point, evaluate=False))) <= 24:
        return f"{text} ≈ {size}" if sized else text
    return f"{size}…" if "e" not in size and size != "0" else size


def _digits(point: Term) -> str:
    value = to_float(point)
    if not value or math.isinf(value):
        return str(ball(point, 1024).mid().str(4, radius=False)).replace("-", "−")
    # A value just off a round number keeps the digits that show it.
    digits = 6 if float(f"{value:.6g}") != float(f"{value:.2g}") else 16
    return f"{value:.{digits}g}".replace("-", "−")


def value_of(point: Point) -> str:
    """φ at a point, within a sentence."""
    return f"φ({show(point, sized=False)})"


def describe(lo: Point, hi: Point) -> str:
    """An open interval or a point, as a condition on m."""
    if lo is hi:
        return f"m = {show(lo)}"
    if isinstance(lo, float):
        return "every m" if isinstance(hi, float) else f"m < {show(hi)}"
    return f"m > {show(lo)}" if isinstance(hi, float) else f"{show(lo)} < m < {show(hi)}"


def formula(term: Term) -> str | None:
    """A term within a sentence, or None if it is too long to help."""
    if not term.varies:
        return show(term)
    if len(term.parts) > 8:
        return None
    text = pretty(expression(term, evaluate=False))
    return text if len(text) <= LONGEST else None
