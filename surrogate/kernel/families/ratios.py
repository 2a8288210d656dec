"""Ratios of polynomials in the margin, the parameters and a few further unknowns."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from surrogate.kernel.budget import tick
from surrogate.kernel.prover import require

SIZE = 48
RING = fmpq_mpoly_ctx.get(("v", SIZE), "lex")
"""v0 is the margin. `Unknowns` and `Case` give the other variables their meanings."""
HIGHEST_DEGREE = 40
MOST_TERMS = 400


class Ratio:
    """A quotient in lowest terms. It is only used where its denominator is not zero."""

    def __init__(self, top: Any, bottom: Any = 1) -> None:
        top, bottom = RING.constant(0) + top, RING.constant(0) + bottom
        if not bottom.is_one():
            require(not bottom.is_zero(), "a ratio has the denominator zero")
            common = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top / common, bottom / common
        require(len(top) + len(bottom) <= MOST_TERMS, "a polynomial grew too large to work with")
        self.top, self.bottom = top, bottom

    @cached_property
    def text(self) -> str:
        return f"({self.top})/({self.bottom})"

    @cached_property
    def variables(self) -> frozenset[int]:
        degrees = zip(self.top.degrees(), self.bottom.degrees(), strict=True)
        return frozenset(index for index, pair in enumerate(degrees) if max(pair) > 0)

    @cached_property
    def varies(self) -> bool:
        """Whether the margin appears."""
        return bool(self.top.degrees()[0] > 0 or self.bottom.degrees()[0] > 0)

    @property
    def rational(self) -> fmpq | None:
        if not (self.top.is_constant() and self.bottom.is_one()):
            return None
        return self.top.leading_coefficient() if self else fmpq(0)

    def coefficients(self, index: int = 0) -> list[Ratio]:
        """Those of the numerator as a polynomial in one variable, lowest first."""
        found, rest = [], self.top
        while not rest.is_zero():
            constant = rest.subs({index: 0})
            found.append(Ratio(constant))
            rest = (rest - constant) / RING.gen(index)
        return found

    def at(self, point: Ratio) -> Ratio:
        """The value with the margin replaced."""
        if not self.varies:
            return self
        return _horner(self, point) / _horner(Ratio(self.bottom), point)

    def derivative(self, order: int = 1) -> Ratio:
        if not order:
            return self
        top = self.top.derivative(0) * self.bottom - self.top * self.bottom.derivative(0)
        return Ratio(top, self.bottom**2).derivative(order - 1)

    def __add__(self, other: Ratio) -> Ratio:
        return Ratio(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __neg__(self) -> Ratio:
        return Ratio(-self.top, self.bottom)

    def __mul__(self, other: Ratio | int) -> Ratio:
        if isinstance(other, int):
            return Ratio(self.top * other, self.bottom)
        return Ratio(self.top * other.top, self.bottom * other.bottom)

    def __truediv__(self, other: Ratio) -> Ratio:
        return Ratio(self.top * other.bottom, self.bottom * other.top)

    def __pow__(self, n: int) -> Ratio:
        degree = max(self.top.total_degree(), self.bottom.total_degree(), 1)
        require(abs(n) * degree <= HIGHEST_DEGREE, "a power is too high to work with")
        result = ONE
        for _ in range(abs(n)):
            result = result * self if n > 0 else result / self
        return result

    def __bool__(self) -> bool:
        """False only for the zero polynomial. Any other ratio may still vanish in some case."""
        return not self.top.is_zero()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ratio) and (self.top, self.bottom) == (other.top, other.bottom)

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


def variable(index: int) -> Ratio:
    return Ratio(RING.gen(index))


ZERO, ONE, MARGIN = Ratio(0), Ratio(1), variable(0)


@lru_cache(maxsize=1 << 12)
def _horner(polynomial: Ratio, point: Ratio) -> Ratio:
    value = ZERO
    for coefficient in reversed(polynomial.coefficients()):
        value = value * point + coefficient
    return value


@lru_cache(maxsize=1 << 12)
def factor(ratio: Ratio) -> tuple[fmpq, tuple[tuple[Ratio, int], ...]]:
    """A rational, and irreducible polynomials with their powers, whose product is the ratio."""
    tick()
    (above, tops), (below, bottoms) = ratio.top.factor(), ratio.bottom.factor()
    powers = [(Ratio(p), int(n)) for p, n in tops] + [(Ratio(p), -int(n)) for p, n in bottoms]
    return above / below, tuple(powers)
