"""What a term does as x approaches a point from one side."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from surrogate.kernel import series
from surrogate.kernel.balls import ball, ball_sign
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.factoring import factor
from surrogate.kernel.functions import SingularError, power, sign, substitute
from surrogate.kernel.points import INF, Point, compare
from surrogate.kernel.series import FLAT, CoarseError, Scale, Series, T, outgrows
from surrogate.kernel.terms import ONE, ZERO, Atom, Exponent, Term, number, product, total
from surrogate.kernel.upright import upright
from surrogate.kernel.waves import calm

ORDERS = (1, 3, 6, 12)


class Approach(NamedTuple):
    """x → point, from below if side is −1 and from above if it is +1.

    A phase (u, s, c) keeps to the points where sin u = s and cos u = c. When u → ±∞ there are
    such points however close we come.
    """

    point: Point
    side: int
    phase: tuple[Term, Term, Term] | None = None


class OscillatesError(UndecidedError):
    """A limit was shown not to exist."""


@lru_cache(maxsize=1 << 12)
def expand(term: Term, approach: Approach, order: int) -> Series:
    result = Series()
    for monomial, c in term.ordered:
        fixed = {a: e for a, e in monomial.powers.items() if not a.varies}
        exponent = monomial.exponent
        value = Series.constant(product(fixed, ZERO if exponent.varies else exponent) * c)
        if exponent.varies:
            value = value.times(_exponential(exponent, approach, order))
        for a, e in monomial.powers.items():
            if a.varies:
                value = value.times(_atom_power(a, e, approach, order))
        result = result.plus(value)
    return result


@lru_cache(maxsize=1 << 12)
def _exponential(exponent: Term, approach: Approach, order: int) -> Series:
    return series.exp(expand(exponent, approach, order), order)


@lru_cache(maxsize=1 << 12)
def _atom_power(a: Atom, e: Exponent, approach: Approach, order: int) -> Series:
    point, side, phase = approach
    if e != 1:
        return series.power(_atom_power(a, 1, approach, order), e, order)
    if a.kind == "x" and isinstance(point, float):
        return Series.constant(number(-side), T)
    if a.kind == "x" and isinstance(point, Term):
        return Series.of([(FLAT, point), (Scale((-1, 0, 0)), number(side))])
    if phase and a.kind in ("sin", "cos") and a.argument == phase[0]:
        return Series.constant(phase[1] if a.kind == "sin" else phase[2])
    inner = expand(a.argument, approach, order)
    if a.kind == "base":
        return inner
    return series.log(inner, order) if a.kind == "log" else series.special(a.kind, inner, order)


def _expansions(term: Term, approach: Approach) -> Iterator[Series]:
    """Ever finer series. The factors are tried one by one too, which hides less."""
    for order in ORDERS:
        with suppress(CoarseError):
            yield expand(term, approach, order)
        if order == 1:
            continue
        coefficient, exponent, powers = factor(term)
        with suppress(CoarseError):
            result = _exponential(exponent, approach, order)
            for base, e in powers.items():
                base = upright(base, lambda u: _limit(u, approach) == -INF)
                result = result.times(series.power(expand(base, approach, order), e, 1))
            yield result.times(Series.constant(number(coefficient)))


@lru_cache(maxsize=1 << 12)
def leading(term: Term, approach: Approach) -> tuple[Scale, Term]:
    """The scale and the nonzero coefficient c for which term/(c·scale) → 1."""
    for expansion in _expansions(term, approach):
        if found := expansion.leading():
            return found
    raise UndecidedError("the leading term of a series could not be found")


def sign_near(term: Term, point: Point, side: int) -> int:
    """The sign that a term keeps just to one side of a point."""
    if isinstance(point, Term) and (found := ball_sign(ball(term, 64, ball(point, 64)))):
        return found
    return sign(leading(term, Approach(point, side))[1])


def _limit(term: Term, approach: Approach) -> Point:
    for expansion in _expansions(term, approach):
        if found := expansion.leading():
            growth = outgrows(found[0], FLAT)
            return INF * sign(found[1]) if growth > 0 else found[1] if growth == 0 else ZERO
        if expansion.error is None or outgrows(expansion.error, FLAT) < 0:
            return ZERO
        if approach.phase is None and _fast_waves(term, approach):
            lower, upper = _envelope(term, approach)
            if lower is not None and upper is not None and compare(lower, upper) == 0:
                return lower
            values = _along_phases(term, approach)
            if any(compare(value, values[0]) for value in values):
                raise OscillatesError("a limit does not exist, because the function oscillates")
    raise UndecidedError("a limit could not be found")


@lru_cache(maxsize=1 << 12)
def limit(term: Term, point: Point, side: int) -> Point:
    """The one-sided limit. At +∞ the side is −1, and at −∞ it is +1."""
    if not term.varies:
        return term
    if isinstance(point, Term):
        try:
            return substitute(term, point)
        except SingularError:
            pass
    return _limit(term, Approach(point, side))


def _fast_waves(term: Term, approach: Approach) -> list[Term]:
    """The arguments of sin and cos that tend to ±∞."""
    waves = dict.fromkeys(a.argument for a in term.atoms() if a.kind in ("sin", "cos"))
    return [u for u in waves if isinstance(limit(u, approach.point, approach.side), float)]


def _envelope(term: Term, approach: Approach) -> list[Point | None]:
    """The limits of the term with its sines and cosines at their lowest and at their highest."""
    waving = [summand for summand in term.summands() if calm(summand) != summand]
    limits: list[Point | None] = [None, None]
    for index, direction in enumerate((-1, 1) if waving else ()):
        with suppress(UndecidedError):
            swing = total(q * sign(leading(q, approach)[1]) for q in map(calm, waving))
            limits[index] = _limit(term - total(waving) + swing * direction, approach)
    return limits


def _along_phases(term: Term, approach: Approach) -> list[Point]:
    """Limits along sequences of points on which one wave stands still."""
    fifth = power(number(5), -1)
    phases = [(ONE, ZERO), (ZERO, ONE), (-ONE, ZERO), (ZERO, -ONE), (fifth * 3, fifth * 4)]
    values = []
    for wave in _fast_waves(term, approach):
        for s, c in phases:
            try:
                values.append(_limit(term, approach._replace(phase=(wave, s, c))))
            except UndecidedError:
                continue
    return values


def escape(term: Term, point: Point, side: int, direction: int) -> bool:
    """Whether the term is unbounded above (direction +1) or below (−1) near the point."""
    if isinstance(point, Term) and ball(term, 64, ball(point, 64)).is_finite():
        return False
    try:
        return limit(term, point, side) == INF * direction
    except UndecidedError:
        approach = Approach(point, side)
        if _envelope(term, approach)[direction > 0] not in (None, INF * direction):
            return False
        if INF * direction in _along_phases(term, approach):
            return True
        for expansion in _expansions(term, approach):
            if (size := expansion.size()) is None or outgrows(size, FLAT) <= 0:
                return False
        raise
