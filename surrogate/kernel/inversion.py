"""Undoing one function: e^u − 3 has the sign of u − log 3, and so on."""

from collections.abc import Callable
from fractions import Fraction

from flint import arb, fmpq

from surrogate.kernel.balls import ball
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.functions import exp, log, power, sign, special
from surrogate.kernel.points import bounds, polynomial_roots
from surrogate.kernel.prover import require
from surrogate.kernel.terms import ONE, PI, ZERO, Atom, Term, X, number, product, total

HIGHEST_DEGREE = 400
Reach = Callable[[Term], arb]
"""Gives a ball that holds every value of a term on the interval."""


def as_polynomial(term: Term) -> tuple[Atom | Term, Fraction, list[Term]] | None:
    """The term as a polynomial with constant coefficients in g = atom^step or exp(step·u).

    Gives the atom or u, the step and the coefficients, up to a positive factor.
    """
    atoms = {a for monomial in term.parts for a in monomial.powers if a.varies}
    axes = {axis for monomial in term.parts for axis in monomial.exponent.parts if axis.varies}
    if len(atoms) + bool(axes) != 1:
        return None
    groups: dict[Fraction, list[Term]] = {}
    generator: Atom | Term | None = atoms.pop() if atoms else None
    for monomial, c in term.ordered:
        moving = Term({axis: r for axis, r in monomial.exponent.parts.items() if axis.varies})
        if isinstance(generator, Atom):
            degree = Fraction(monomial.powers.get(generator, 0))
        elif moving:
            rate = moving.ordered[-1][1]
            generator = generator or moving * (1 / rate)
            degree = Fraction(int(rate.p), int(rate.q))
            if moving != generator * rate:
                return None
        else:
            degree = Fraction(0)
        fixed = {a: e for a, e in monomial.powers.items() if not a.varies}
        groups.setdefault(degree, []).append(product(fixed, monomial.exponent - moving) * c)
    least, step = min(groups), Fraction(1)
    if isinstance(generator, Term) or (generator is not None and generator.kind == "base"):
        if isinstance(generator, Atom) and all(d.denominator == 1 for d in groups):
            return None  # Such a base need not be positive.
        step = _common_step([degree - least for degree in groups])
    elif least < 0:
        return None
    else:
        least = Fraction(0)
    size = (max(groups) - least) // step + 1 if step else 0
    if generator is None or not 1 < size <= HIGHEST_DEGREE:
        return None
    return generator, step, [total(groups.get(least + k * step, ())) for k in range(size)]


def _common_step(values: list[Fraction]) -> Fraction:
    step = Fraction(0)
    for value in values:
        while value:
            step, value = value, step % value
    return step


def is_line(term: Term) -> bool:
    return term.polynomial is not None and len(term.polynomial) <= 2


def under_log(term: Term) -> list[Term] | None:
    """c·log|u| + kx + b has the sign of c(v − 1)(v + 1), where v = u·exp((kx + b)/c)."""
    logs = {a for monomial in term.parts for a in monomial.powers if a.kind == "log" and a.varies}
    if len(logs) != 1:
        return None
    (a,) = logs
    groups = term.coefficients(a)
    if groups.keys() != {0, 1} or not (c := groups[1].rational):
        return None
    if not is_line(groups[0]) or any(b.varies for m in a.argument.parts for b in m.powers):
        return None
    v = a.argument * exp(groups[0] * (1 / c))
    return [groups[1], v - ONE, v + ONE]


def same_sign(term: Term, reach: Reach) -> list[Term]:
    """Simpler terms whose product has the sign of the term throughout an interval."""
    if inside := under_log(term):
        return inside
    found = as_polynomial(term)
    if found is None:
        raise UndecidedError("the term is not a polynomial in one function")
    generator, step, coefficients = found
    require(sign(coefficients[-1]), "a leading coefficient is zero")
    terms = [coefficients[-1]]
    for root in _real_roots(coefficients):
        terms += _above(generator, step, root, reach)
    return terms


def _real_roots(coefficients: list[Term]) -> list[Term]:
    """The real roots, with their multiplicities."""
    inverse = power(coefficients[-1], -1)
    monic = [c * inverse for c in coefficients]
    if len(monic) == 2:
        return [-monic[0]]
    if len(monic) == 3:
        centre = monic[1] * fmpq(-1, 2)
        square = centre * centre - monic[0]
        if (found := sign(square)) <= 0:
            return [] if found else [centre, centre]
        offset = power(square, Fraction(1, 2))
        return [centre - offset, centre + offset]
    if not any(monic[1:-1]) and (found := sign(monic[0])):
        size = power(monic[0] * found, Fraction(1, len(monic) - 1))
        return [size * -found] if len(monic) % 2 == 0 else [] if found > 0 else [-size, size]
    require(all(c.rational is not None for c in monic), "a polynomial has irrational coefficients")
    return polynomial_roots(total(c * X**k for k, c in enumerate(monic)))


def _above(generator: Atom | Term, step: Fraction, level: Term, reach: Reach) -> list[Term]:
    """Terms whose product has the sign of g − level."""
    if isinstance(generator, Term):
        return [generator * number(step) - log(level)] if sign(level) > 0 else []
    u = generator.argument
    match generator.kind:
        case "x":
            return [X - level]
        case "base":
            return [u - power(level, 1 / step)] if sign(level) > 0 else []
        case "log":
            return [u - exp(level), u + exp(level)]
        case "atan" if not level:
            return [u]
        case "atan" if sign(level * level * 4 - PI * PI) >= 0:
            return [-level]
        case "erfc" if sign(level) <= 0 or sign(level - number(2)) >= 0:
            return [ONE - level]
        case "sin" | "cos" if sign(level * level - ONE) > 0:
            return [-level]
        case "sin" | "cos" if level in (ZERO, ONE, -ONE):
            u += PI * fmpq(1 if generator.kind == "cos" else 0, 2)
            if not level:
                return _sine(u, reach)
            half = _sine((u - level * PI * fmpq(1, 2)) * fmpq(1, 2), reach)
            return [-level, *half, *half]  # sin u ∓ 1 = ∓2·sin²(u/2 ∓ π/4)
    raise UndecidedError("a function could not be inverted")


def _sine(u: Term, reach: Reach) -> list[Term]:
    """sin u changes sign at each multiple of π that u can reach."""
    first, last = (int(end.floor()) for end in bounds(reach(u) / ball(PI, 64)))
    require(last - first < 60, "a sine has too many zeros")
    start = special("sin", PI * fmpq(2 * first - 1, 2))
    return [start, *(PI * k - u for k in range(first, last + 1))]
