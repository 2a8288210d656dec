"""Rigorous enclosures of terms, by Arb's ball arithmetic."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from flint import arb, arb_poly, arb_series, ctx, fmpq

from surrogate.kernel.terms import ONE, UNIT, Atom, Exponent, Term


class Implicit(Atom):
    """A constant that is known by an equation which it solves."""

    def enclose(self, bits: int) -> arb:
        raise NotImplementedError

    def side(self, constant: Term) -> int:
        """The sign of this constant minus another."""
        raise NotImplementedError


def ball(term: Term, bits: int, x: arb | fmpq | None = None) -> arb:
    """A ball that holds the term's value at every point of x. It may be infinitely wide."""
    if x is None:
        return _constant(term, bits)
    with ctx.workprec(bits):
        return _evaluator(arb(x), bits)(term)


def taylor(term: Term, bits: int, x: arb, length: int) -> list[arb]:
    """Balls that hold f⁽ᵏ⁾/k! at every point of x, for k < length."""
    cap, ctx.cap = ctx.cap, length
    try:
        with ctx.workprec(bits):
            series = arb_series([0], length) + _evaluator(arb_series([x, 1], length), bits)(term)
    except (ValueError, ZeroDivisionError):
        return [arb("nan")] * length
    finally:
        ctx.cap = cap
    return [series[k] if k < series.prec else arb("nan") for k in range(length)]


def ball_sign(value: arb) -> int:
    """1 or −1 if the whole ball has that sign, otherwise 0."""
    return 1 if value > 0 else -1 if value < 0 else 0


@lru_cache(maxsize=1 << 13)
def _constant(term: Term, bits: int) -> arb:
    with ctx.workprec(bits):
        return _evaluator(None, bits)(term)


def _evaluator(x: Any, bits: int) -> Callable[[Term], Any]:
    """Evaluates terms at a ball or a power series x, finding each atom once."""
    known: dict[tuple[Atom, Exponent] | Term, Any] = {}

    def evaluate(term: Term) -> Any:
        result = arb(0)
        if isinstance(x, arb_series) and len(term.polynomial or ()) > 2:
            # About the centre of the box, a polynomial's large coefficients cancel exactly.
            centre = x[0].mid()
            shifted = arb_poly([evaluate(c) for c in term.polynomial or ()])(arb_poly([centre, 1]))
            for c in reversed(shifted.coeffs()):
                result = result * (x - centre) + c
            return result
        for monomial, c in term.ordered:
            value = arb(c)
            if monomial.exponent:
                if monomial.exponent not in known:
                    known[monomial.exponent] = evaluate(monomial.exponent).exp()
                value = known[monomial.exponent] * value
            for a, e in monomial.powers.items():
                if (a, e) not in known:
                    known[a, e] = of_atom(a) if e == 1 else of_power(a, e)
                value = value * known[a, e]
            result = result + value
        return result

    def of_power(a: Atom, e: Exponent) -> Any:
        if (a, 1) not in known:
            known[a, 1] = of_atom(a)
        base = known[a, 1]
        if e < 0 and isinstance(base, arb) and base.contains(0):
            return arb("nan")
        if e.denominator == 1:
            return _whole_power(base, int(e))
        return base ** (arb(e.numerator) / e.denominator)

    def of_atom(a: Atom) -> Any:
        if isinstance(a, Implicit):
            return a.enclose(bits)
        if a.kind in ("x", "pi"):
            return x if a.kind == "x" else arb.pi()
        inner = evaluate(a.argument)
        if a.kind == "base":
            return inner
        if a.kind == "erfc" and isinstance(inner, arb) and inner > 1000:
            square = inner * inner  # Arb's erfc only bounds so small a value; Tricomi's U gives it.
            return (-square).exp() * square.hypgeom_u(0.5, 0.5) / arb.pi().sqrt()
        if a.kind != "log":
            return getattr(inner, a.kind)()
        if isinstance(inner, arb_series):
            return (inner if inner[0] > 0 else -inner).log()
        if a.argument.parts.get(UNIT) == 1 and inner > 0:
            return evaluate(a.argument - ONE).log1p()
        return abs(inner).log()

    return evaluate


def _whole_power(value: Any, n: int) -> Any:
    """By products, which unlike Arb's general power allow a ball that holds 0."""
    if n < 0:
        return _whole_power(1 / value, -n)
    if n == 1:
        return value
    half = _whole_power(value, n // 2)
    return half * half * value if n % 2 else half * half
