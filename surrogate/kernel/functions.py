"""Elementary functions of terms, substitution, and the exact sign of a constant.

These call each other: a function of a constant is simplified by its sign, and a sign that balls
cannot find needs a simplified constant. `near` is any point of the region where the result will
be used. It picks the sign of each factor under a root, as in √(x²) = −x for x < 0.
"""

from fractions import Fraction
from functools import lru_cache

from flint import fmpq, fmpz

from surrogate.kernel.balls import Implicit, ball, ball_sign
from surrogate.kernel.budget import UndecidedError, tick
from surrogate.kernel.factoring import factor
from surrogate.kernel.terms import (
    ONE,
    PI,
    UNIT,
    ZERO,
    Atom,
    Exponent,
    Term,
    atom,
    fraction,
    number,
    product,
    total,
)

MOST_BITS = 1 << 14
MOST_DIGITS = 1 << 18  # in bits, of a rational power that is multiplied out
(_PI,) = PI.parts
_SINES_SQUARED = {fmpq(1, 6): fmpq(1, 4), fmpq(1, 4): fmpq(1, 2), fmpq(1, 3): fmpq(3, 4)}


class SingularError(UndecidedError):
    """A term was evaluated where it is not analytic."""


def power(term: Term, q: Exponent, near: Term = ZERO) -> Term:
    """term^q. The term must be nonzero if q < 0, and positive if q is fractional."""
    if q.denominator == 1 and q >= 0:
        return term ** int(q)
    coefficient, exponent, powers = factor(term)
    if not coefficient:
        raise SingularError("division by zero")
    result = product({}, exponent * number(q))
    if q.denominator == 1:
        result *= coefficient ** int(q)
    else:
        powers = {**powers}
        for prime, n in _primes(coefficient):
            powers[number(prime)] = powers.get(number(prime), 0) + n
    for base, e in powers.items():
        if q.denominator != 1 and sign_at(base, near) < 0:
            base = -base
        result *= _factor_power(base, e * q)
    return result


def _factor_power(base: Term, e: Exponent) -> Term:
    if (value := base.rational) is not None and abs(e) * value.height_bits() > MOST_DIGITS:
        raise UndecidedError("a number grew too large to work with")
    return product({atom("base", base): e})


def _primes(value: fmpq) -> list[tuple[fmpz, int]]:
    """|value| as a product of powers. A large cofactor is left whole."""
    above, below = abs(value.p).factor_smooth(15), value.q.factor_smooth(15)
    return [(p, int(e)) for p, e in above] + [(p, -int(e)) for p, e in below]


def exp(term: Term, near: Term = ZERO) -> Term:
    """exp(term), with exp(q·log u) written as a power of u."""
    if _vanishes(term):
        return ONE
    result, rest = ONE, {}
    for monomial, c in term.parts.items():
        logs = [a for a, e in monomial.powers.items() if a.kind == "log" and e == 1]
        if len(logs) == len(monomial.powers) == 1 and not monomial.exponent and abs(c) <= 64:
            base = logs[0].argument
            result *= power(base * sign_at(base, near), fraction(c), near)
        else:
            rest[monomial] = c
    return result * product({}, Term(rest))


def log(term: Term) -> Term:
    """log|term|, as a sum over its factors. The term must be nonzero."""
    if _vanishes(term - ONE):
        return ZERO
    coefficient, exponent, powers = factor(term)
    if not coefficient:
        raise SingularError("logarithm of zero")
    factors = [*powers.items(), *((number(p), e) for p, e in _primes(coefficient))]
    return total([exponent, *(product({atom("log", base): 1}) * number(e) for base, e in factors)])


def special(kind: str, term: Term) -> Term:
    """atan, erfc, sin or cos of a term. A function of −u is written by the same one of u."""
    orientation = (1 if term.ordered[-1][1] > 0 else -1) if term.varies else sign(term)
    if orientation == 0:
        return ONE if kind in ("erfc", "cos") else ZERO
    if orientation < 0:
        mirror = special(kind, -term)
        return mirror if kind == "cos" else number(2) - mirror if kind == "erfc" else -mirror
    if kind == "atan" and term == ONE:
        return PI * number(Fraction(1, 4))
    if kind in ("sin", "cos") and (quarters := int((2 * term.parts.get(_PI, fmpq(0))).floor())):
        rest = term - PI * fmpq(quarters, 2)
        turn = (quarters + (kind == "cos")) % 4
        value = special("cos" if turn % 2 else "sin", rest)
        return -value if turn >= 2 else value
    if kind in ("sin", "cos") and term.parts.keys() == {_PI} and term.parts[_PI] in _SINES_SQUARED:
        square = _SINES_SQUARED[term.parts[_PI]]
        return power(number(square if kind == "sin" else 1 - square), Fraction(1, 2))
    return product({atom(kind, term): 1})


@lru_cache(maxsize=1 << 13)
def substitute(term: Term, value: Term, near: Term = ZERO) -> Term:
    """The term with a value in place of x. A constant value may raise `SingularError`."""
    if not term.varies:
        return term
    tick()
    summands = []
    for monomial, c in term.parts.items():
        result = Term({UNIT: c})
        if monomial.exponent:
            result *= exp(substitute(monomial.exponent, value, near), near)
        for a, e in monomial.powers.items():
            result *= _atom_power(a, e, value, near) if a.varies else product({a: e})
        summands.append(result)
    return total(summands)


@lru_cache(maxsize=1 << 13)
def _atom_power(a: Atom, e: Exponent, value: Term, near: Term) -> Term:
    inner = value if a.kind == "x" else substitute(a.argument, value, near)
    if a.kind == "log":
        inner = log(_nonzero(inner))
    elif a.kind not in ("x", "base"):
        inner = special(a.kind, inner)
    return power(_nonzero(inner) if e < 0 or e.denominator != 1 else inner, e, near)


def _nonzero(term: Term) -> Term:
    if not term.varies and sign(term) == 0:
        raise SingularError("a term is singular at a point")
    return term


def _vanishes(term: Term) -> bool:
    """Whether the term is plainly zero, or is a constant that an equation shows to be zero."""
    if term.varies or not any(isinstance(a, Implicit) for a in term.atoms()):
        return not term
    return not ball_sign(ball(term, 64)) and _exact_sign(term) == 0


def sign_at(term: Term, point: Term) -> int:
    """The sign of a term at a point where it is analytic."""
    if not term.varies:
        return sign(term)
    x = point.rational
    return ball_sign(ball(term, 64, ball(point, 64) if x is None else x)) or sign(
        substitute(term, point)
    )


def sign(constant: Term) -> int:
    """The sign of a constant. Zero is reported only when algebra shows it."""
    if (value := constant.rational) is not None:
        return 1 if value > 0 else -1 if value < 0 else 0
    return ball_sign(ball(constant, 64)) or _hard_sign(constant)


@lru_cache(maxsize=1 << 10)
def _hard_sign(constant: Term) -> int:
    if (exact := _exact_sign(constant)) is not None:
        return exact
    bits = 256
    while bits <= MOST_BITS:
        tick()
        if found := ball_sign(ball(constant, bits)):
            return found
        bits *= 4
    raise UndecidedError("a constant could not be told apart from zero")


def _exact_sign(constant: Term) -> int | None:
    """The sign, where factors or the equation of an implicit constant give it."""
    coefficient, _, powers = factor(constant)
    if not coefficient:
        return 0
    for root in dict.fromkeys(a for a in constant.atoms() if isinstance(a, Implicit)):
        relation = [base for base, e in factor(_relation(root)).powers.items() if e > 0]
        relation = [base for base in relation if not ball_sign(ball(base, 64))]
        if len(relation) == 1 and powers.get(relation[0], 0) > 0:
            return 0
    if ball_sign(ball(constant, 256)):
        return None
    for root in dict.fromkeys(a for a in constant.atoms() if isinstance(a, Implicit)):
        linear = constant.coefficients(root)
        rest = linear.get(0, ZERO)
        if (
            linear.keys() - {0} == {1}
            and (slope := linear[1].rational)
            and root not in rest.atoms()
        ):
            return root.side(rest * (-1 / slope)) * (1 if slope > 0 else -1)
    if len(powers) > 1:
        result = 1 if coefficient > 0 else -1
        for base, e in powers.items():
            result *= sign(base) ** (1 if e % 2 == 1 else 2)
        return result
    return None


_expanding: set[Atom] = set()


def _relation(root: Implicit) -> Term:
    """The constant that is zero by the root's definition."""
    if root in _expanding:  # Building the relation must not appeal to it.
        return ONE
    _expanding.add(root)
    try:
        return substitute(root.argument, product({root: 1}))
    finally:
        _expanding.remove(root)


@lru_cache(maxsize=1 << 12)
def derivative(term: Term) -> Term:
    tick()
    summands = []
    for monomial, c in term.parts.items():
        if monomial.exponent.varies:
            summands.append(Term({monomial: c}) * derivative(monomial.exponent))
        for a, e in monomial.powers.items():
            if a.varies:
                lowered = product({**monomial.powers, a: e - 1}, monomial.exponent)
                summands.append(lowered * (_atom_derivative(a) * (number(e) * c)))
    return total(summands)


@lru_cache(maxsize=1 << 10)
def _atom_derivative(a: Atom) -> Term:
    u = a.argument
    match a.kind:
        case "x":
            return ONE
        case "base":
            outer = ONE
        case "log":
            outer = power(u, -1)
        case "atan":
            outer = power(ONE + u * u, -1)
        case "erfc":
            outer = product({}, -(u * u)) * power(PI, Fraction(-1, 2)) * -2
        case "sin":
            outer = special("cos", u)
        case _:
            outer = -special("sin", u)
    return outer * derivative(u)
