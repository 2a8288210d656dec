"""Points of the extended real line: exact constants, roots of equations, and ±∞."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from flint import arb, ctx, fmpq, fmpq_poly

from surrogate.kernel.balls import Implicit, ball
from surrogate.kernel.budget import UndecidedError, tick
from surrogate.kernel.functions import MOST_BITS, derivative, sign, sign_at
from surrogate.kernel.terms import Term, label, number, product, shared

Point = Term | float
"""A constant term, or `INF` or `-INF`. No other float is a point."""
INF = math.inf


def compare(p: Point, q: Point) -> int:
    """The sign of p − q."""
    if isinstance(p, float) or isinstance(q, float):
        x, y = (v if isinstance(v, float) else 0.0 for v in (p, q))
        return (x > y) - (x < y)
    if p is q:
        return 0
    a, b = p.rational, q.rational
    if a is None or b is None:
        a, b = ball(p, 64), ball(q, 64)
        return 1 if a > b else -1 if a < b else sign(p - q)
    return 1 if a > b else -1 if a < b else 0


class Low(NamedTuple):
    """An infimum. It is attained at the point if side is 0, and otherwise a limit there."""

    value: Point
    point: Point
    side: int


def lowest(candidates: Iterable[Low]) -> Low:
    """The least value, attained if it can be. With no candidates, +∞."""
    best = Low(INF, INF, -1)
    for low in candidates:
        order = compare(low.value, best.value)
        if order < 0 or (order == 0 and best.side and not low.side):
            best = low
    return best


def finite(p: Point | None, otherwise: str) -> Term:
    """The point itself. A step that needs it to be finite is rejected if it is not."""
    if not isinstance(p, Term):
        raise UndecidedError(otherwise)
    return p


def rational(p: Point) -> fmpq | None:
    return None if isinstance(p, float) else p.rational


def name(p: Point) -> str:
    """Identifies a point."""
    return str(p) if isinstance(p, float) else p.text


def point_sign(p: Point) -> int:
    return (1 if p > 0 else -1) if isinstance(p, float) else sign(p)


def to_float(p: Point) -> float:
    """The nearest double, up to a tie in the 128th bit."""
    if isinstance(p, float):
        return p
    if sign(p) == 0:
        return 0.0
    bits = 128
    while (value := ball(p, bits)).rel_accuracy_bits() < 100 and bits < MOST_BITS:
        bits *= 2
    if value.rel_accuracy_bits() < 60 and not abs(value) < arb(2) ** -1100:
        raise UndecidedError("a constant could not be evaluated")
    return float(value.mid())


def bounds(value: arb) -> tuple[fmpq, fmpq]:
    """Rational ends of an interval that holds the ball."""
    if not abs(value) < arb(2) ** MOST_BITS:
        raise UndecidedError("a point is too far out to work with")
    grain = arb(2) ** (-2 * MOST_BITS)
    mid = value.mid() if abs(value.mid()) > grain else arb(0)
    radius = value.rad() if value.rad() > grain else grain if value.rad() or not mid else arb(0)
    spread = radius.fmpq() * (1 if mid else 2)
    return mid.fmpq() - spread, mid.fmpq() + spread


def simplest(lo: fmpq | None, hi: fmpq | None) -> fmpq:
    """The rational with the least denominator strictly between two others. None is infinite."""
    if (lo is None or lo < 0) and (hi is None or hi > 0):
        return fmpq(0)
    if lo is None or lo < 0:
        return -simplest(None if hi is None else -hi, None if lo is None else -lo)
    a, b, c, d = 1, 0, 0, 1  # The answer is (a·t + b)/(c·t + d), for the simplest t in (lo, hi).
    while hi is not None and (whole := lo.floor()) + 1 >= hi:
        a, b, c, d = a * whole + b, a, c * whole + d, c
        lo, hi = 1 / (hi - whole), None if lo == whole else 1 / (lo - whole)
    t = lo.floor() + 1
    return fmpq(a * t + b, c * t + d)


@lru_cache(maxsize=1 << 12)
def between(lo: Point, hi: Point) -> Term:
    """The simplest rational strictly between two points, lo < hi."""
    bits = 64
    while bits <= MOST_BITS:
        a, b = _outside(lo, bits, 0), _outside(hi, bits, 1)
        for _ in range(3):
            guess = simplest(a, b)
            if compare(number(guess), lo) <= 0:
                a = guess
            elif compare(number(guess), hi) >= 0:
                b = guess
            else:
                return number(guess)
        tick()
        bits *= 4
    raise UndecidedError("two points lie too close to put a rational between them")


def _outside(p: Point, bits: int, end: int) -> fmpq | None:
    if isinstance(p, float):
        return None
    if p.rational is not None:
        return p.rational
    while not ball(p, bits).is_finite() and bits < MOST_BITS:  # As with log(exp(10⁻³⁰) − 1).
        bits *= 2
    return bounds(ball(p, bits))[end]


class Root(Implicit):
    """The only zero of a term between two finite points. The term changes sign there."""

    def __init__(self, term: Term, lo: Term, hi: Term, left: int, which: str) -> None:
        super().__init__("root", term, label("root", f"{term.text}; {which}"))
        self.lo, self.hi, self.left = lo, hi, left
        self._a: fmpq = _outside(lo, 64, 0)
        self._b: fmpq = _outside(hi, 64, 1)

    def side(self, constant: Term) -> int:
        if compare(constant, self.lo) <= 0:
            return 1
        if compare(constant, self.hi) >= 0:
            return -1
        return sign_at(self.argument, constant) * self.left

    def enclose(self, bits: int) -> arb:
        """Newton's method guesses, and only proved signs narrow the bracket."""
        while (width := self._b - self._a) * 2**bits > max(-self._a, self._b, fmpq(1, 2**bits)):
            tick()
            for guess in self._guesses(bits):
                self._narrow(guess, bits)
            if 2 * (self._b - self._a) > width:
                self._narrow((self._a + self._b) / 2, bits)
        with ctx.workprec(bits + 8):
            return arb(self._a).union(arb(self._b))

    def _guesses(self, bits: int) -> Iterator[fmpq]:
        work = 2 * bits + 32
        with ctx.workprec(work):
            x, a, b = arb((self._a + self._b) / 2).mid(), arb(self._a), arb(self._b)
            for _ in range(bits.bit_length() + 1):
                step = ball(self.argument, work, x) / ball(derivative(self.argument), work, x)
                x = (x - step.mid()).mid()
                if not a < x < b:
                    return
                if abs(step) < (least := (abs(x) + arb(2) ** -bits) * arb(2) ** -(bits + 3)):
                    break
            spread = (2 * abs(step.mid())).max(least).mid()
        with ctx.workprec(bits + 8):
            ends = (x - spread).mid(), (x + spread).mid()
        yield from (bounds(end)[0] for end in ends)

    def _narrow(self, guess: fmpq, bits: int) -> None:
        if not self._a < guess < self._b:
            return
        side, point = 0, number(guess)
        if compare(self.lo, point) < 0 < compare(self.hi, point):
            value = ball(self.argument, 2 * bits + 32, guess)
            side = self.left * (1 if value > 0 else -1 if value < 0 else 0)
        side = side or self.side(point)
        if side >= 0:
            self._a = guess
        if side <= 0:
            self._b = guess


def root_between(term: Term, lo: Point, hi: Point, left: int) -> Term:
    """The zero of a term that has the sign `left` before it and the opposite sign after it."""
    for attempt in range(200):  # Rational ends keep the root's name short.
        finite = isinstance(lo, Term) and isinstance(hi, Term)
        if finite and (attempt > 24 or None not in (rational(lo), rational(hi))):
            break
        try:
            probe = _probe(lo, hi)
        except UndecidedError:
            break
        found = sign_at(term, probe)
        if found == 0:
            return probe
        lo, hi = (probe, hi) if found == left else (lo, probe)
    if isinstance(lo, float) or isinstance(hi, float):
        raise UndecidedError("a zero lies too far out to work with")
    root = shared(Root(term, lo, hi, left, f"{lo.text}; {hi.text}"))
    a, b = bounds(ball(product({root: 1}), 64))
    guess = a if a == b else simplest(a - (b - a), b + (b - a))
    if guess.height_bits() < 28 and compare(product({root: 1}), number(guess)) == 0:
        return number(guess)
    return product({root: 1})


def _probe(lo: Point, hi: Point) -> Term:
    """A simple rational that halves a bounded interval, or doubles the distance out."""
    if isinstance(lo, Term) and isinstance(hi, Term):
        third = (hi - lo) * fmpq(1, 3)
        return between(lo + third, hi - third)
    guess = between(lo, hi)
    return guess * 2 if guess else guess


@lru_cache(maxsize=1 << 10)
def polynomial_roots(term: Term) -> list[Term]:
    """The real roots, in order, of a square-free polynomial in x with rational coefficients."""
    poly = fmpq_poly([c.rational for c in term.polynomial or ()])
    with ctx.workprec(80):
        found = [(z.real, k) for z, k in poly.numer().complex_roots() if z.imag.is_zero()]
    if any(multiplicity != 1 for _, multiplicity in found):
        raise UndecidedError("a polynomial has a repeated root")
    roots = []
    for index, (a, b) in enumerate(sorted(bounds(value) for value, _ in found)):
        if not poly(a) or not poly(b):
            roots.append(number(b if poly(a) else a))
        else:
            root = Root(term, number(a), number(b), 1 if poly(a) > 0 else -1, f"number {index}")
            roots.append(product({shared(root): 1}))
    return roots
