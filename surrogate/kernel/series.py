"""Limits, from asymptotic series with explicit remainders.

Every limit is taken as t → +∞, after putting x = ±t or x = p ± 1/t.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cmp_to_key, lru_cache, reduce
from typing import NamedTuple

from flint import fmpq

from surrogate.kernel import functions
from surrogate.kernel.budget import UndecidedError, tick
from surrogate.kernel.functions import sign
from surrogate.kernel.terms import ONE, PI, ZERO, Exponent, Term, X, fraction, number


class Scale(NamedTuple):
    """A rate of growth: exp(Σ c·scale) · t^a · (log t)^b · (log log t)^c. Each scale tends to ∞."""

    powers: tuple[Exponent, ...] = (0, 0, 0)
    growth: tuple[tuple[Scale, Term], ...] = ()


FLAT, T = Scale(), Scale((1, 0, 0))
_LOGS = (Scale((0, 1, 0)), Scale((0, 0, 1)))


@lru_cache(maxsize=1 << 13)
def _times(a: Scale, b: Scale) -> Scale:
    powers = tuple(p + q for p, q in zip(a.powers, b.powers, strict=True))
    return Scale(powers, _exactly(a.growth + b.growth).terms)


def _exactly(terms: Iterable[tuple[Scale, Term]]) -> Series:
    if (result := Series.of(terms)).error is not None:
        raise UndecidedError("an exponent has too many terms to take a limit")
    return result


def _raised(a: Scale, q: Exponent) -> Scale:
    growth = tuple((scale, c * number(q)) for scale, c in a.growth) if q else ()
    return Scale(tuple(p * q for p in a.powers), growth)


def _logarithm(a: Scale) -> Series:
    if a.powers[2]:
        raise UndecidedError("logarithms are nested too deeply to take a limit")
    logs = [(scale, number(p)) for scale, p in zip(_LOGS, a.powers, strict=False)]
    return _exactly([*a.growth, *logs])


@lru_cache(maxsize=1 << 13)
def outgrows(a: Scale, b: Scale) -> int:
    """1 if a/b → ∞, −1 if a/b → 0, and 0 if the two are equal."""
    if a.growth == b.growth:
        return (a.powers > b.powers) - (a.powers < b.powers)
    leading = _logarithm(_times(a, _raised(b, -1))).leading()
    if leading is None:  # Equal, yet written differently: their terms would not be collected.
        raise UndecidedError("two rates of growth could not be compared")
    return sign(leading[1])


_BY_GROWTH = cmp_to_key(outgrows)


class Series(NamedTuple):
    """Σ coefficient·scale + O(error), largest scale first. With no error it is exact."""

    terms: tuple[tuple[Scale, Term], ...] = ()
    error: Scale | None = None

    @staticmethod
    def of(terms: Iterable[tuple[Scale, Term]], *errors: Scale | None) -> Series:
        error = max((e for e in errors if e is not None), key=_BY_GROWTH, default=None)
        sums: dict[Scale, Term] = {}
        for scale, c in terms:
            if error is None or outgrows(scale, error) > 0:
                sums[scale] = sums[scale] + c if scale in sums else c
        scales = sorted((scale for scale, c in sums.items() if c), key=_BY_GROWTH, reverse=True)
        if len(scales) > 48:
            scales, error = scales[:48], scales[48]
        return Series(tuple((scale, sums[scale]) for scale in scales), error)

    @staticmethod
    def constant(c: Term, scale: Scale = FLAT) -> Series:
        return Series(((scale, c),) if c else ())

    def leading(self) -> tuple[Scale, Term] | None:
        """The first term whose coefficient is not zero."""
        return next((term for term in self.terms if sign(term[1])), None)

    def size(self) -> Scale | None:
        """A scale that bounds the whole series."""
        return self.terms[0][0] if self.terms else self.error

    def plus(self, other: Series) -> Series:
        return Series.of(self.terms + other.terms, self.error, other.error)

    def times(self, other: Series) -> Series:
        tick()
        pairs = ((self.error, other.size()), (other.error, self.size()))
        error = Series.of((), *(_times(a, b) for a, b in pairs if a and b)).error
        products = ((_times(s, t), a, b) for s, a in self.terms for t, b in other.terms)
        kept = ((s, a * b) for s, a, b in products if error is None or outgrows(s, error) > 0)
        return Series.of(kept, error)

    def divide(self) -> tuple[Series, Term, Series]:
        """The parts that tend to ∞, stay constant and tend to 0."""
        if self.error is not None and outgrows(self.error, FLAT) >= 0:
            raise CoarseError
        large = tuple(t for t in self.terms if outgrows(t[0], FLAT) > 0 and sign(t[1]))
        small = tuple(t for t in self.terms if outgrows(t[0], FLAT) < 0)
        return Series(large), dict(self.terms).get(FLAT, ZERO), Series(small, self.error)

    def relative(self) -> tuple[Scale, Term, Series]:
        """The series as c·scale·(1 + ε), where ε → 0."""
        if (leading := self.leading()) is None:
            raise CoarseError
        scale, c = leading
        rest = Series(self.terms[self.terms.index(leading) + 1 :], self.error)
        if rest.size() is None:
            return scale, c, rest
        return scale, c, rest.times(Series.constant(functions.power(c, -1), _raised(scale, -1)))


class CoarseError(UndecidedError):
    """A series lost its leading term in its remainder, and needs more terms."""


def _compose(coefficient: Callable[[int], Term], small: Series, order: int) -> Series:
    """Σ coefficient(k)·εᵏ for k < order, with the remainder O(ε^order) of Taylor's theorem."""
    size = small.size()
    if size is None:
        return Series.constant(coefficient(0))
    result = Series((), FLAT)
    for k in reversed(range(order)):
        result = result.times(small).plus(Series.constant(coefficient(k)))
    return result


def power(u: Series, q: Exponent, order: int) -> Series:
    if q.denominator == 1 and q > 0:
        return reduce(Series.times, [u] * int(q))
    scale, c, small = u.relative()

    def binomial(k: int) -> Term:
        return number(math.prod((Fraction(q - j) / (j + 1) for j in range(k)), start=Fraction(1)))

    front = Series.constant(functions.power(c, q), _raised(scale, q))
    return front.times(_compose(binomial, small, order))


def log(u: Series, order: int) -> Series:
    scale, c, small = u.relative()
    tail = _compose(lambda k: number(fmpq((-1) ** (k + 1), k)) if k else ZERO, small, order + 1)
    return _logarithm(scale).plus(Series.constant(functions.log(c))).plus(tail)


def exp(u: Series, order: int) -> Series:
    if u.error == FLAT:  # As with a sine: the bounded rest changes the size by a bounded factor.
        return Series((), exp(Series(u.terms), order).size())
    large, c, small = u.divide()
    growth = dict(large.terms)
    powers: list[Exponent] = [0, 0, 0]
    for index, scale in enumerate(_LOGS):
        if (value := growth.get(scale, ZERO).rational) is not None:
            powers[index] = fraction(value)
            growth.pop(scale, None)
    front = Series.constant(functions.exp(c), Scale(tuple(powers), tuple(growth.items())))
    return front.times(_compose(lambda k: number(fmpq(1, math.factorial(k))), small, order))


def special(kind: str, u: Series, order: int) -> Series:
    """atan, erfc, sin or cos of a series."""
    leading = u.leading()
    if leading is None or outgrows(leading[0], FLAT) <= 0:
        _, c, small = u.divide()
        coefficients = _taylor(kind, c)
        return _compose(
            [next(coefficients) for _ in range(order + 1)].__getitem__, small, order + 1
        )
    if kind in ("sin", "cos"):
        return Series((), FLAT)
    direction, inverse = sign(leading[1]), power(u, -1, order)
    minus = Series.constant(-ONE)
    if kind == "atan":
        rest = special(kind, inverse, order).times(minus)
        return Series.constant(PI * fmpq(direction, 2)).plus(rest)

    # erfc(u) ~ exp(−u²)/(u√π) · Σ (−1)ᵏ(2k−1)!!/(2u²)ᵏ, plus 2 if u → −∞.
    def coefficient(k: int) -> Term:
        return number(fmpq(math.prod(range(1, 2 * k, 2)), (-2) ** k))

    front = exp(u.times(u).times(minus), order).times(inverse)
    front = front.times(Series.constant(functions.power(PI, Fraction(-1, 2))))
    tail = front.times(_compose(coefficient, inverse.times(inverse), order))
    return tail.plus(Series.constant(number(1 - direction)))


def _taylor(kind: str, centre: Term) -> Iterator[Term]:
    term, k = functions.special(kind, X), 0
    while True:
        yield functions.substitute(term, centre) * fmpq(1, math.factorial(k))
        term, k = functions.derivative(term), k + 1
