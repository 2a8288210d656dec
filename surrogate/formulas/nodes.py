"""Constructors for SymPy trees that keep the function and its domain exactly as given.

SymPy's own constructors compare constants in floating point, sometimes wrongly, and cancel
``m/m`` to 1. These tidy only by exact rational arithmetic, and only where no point of the domain
is gained or lost. On ordinary formulas they build the tree that SymPy would.

>>> from surrogate.formulas.symbols import m
>>> add(m, m), multiply(m, power(m, S.NegativeOne))
(2*m, m/m)
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cmp_to_key

import sympy
from sympy import Add, Basic, Expr, Mul, Pow, Rational, S
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.logic.boolalg import Boolean

from surrogate.errors import SurrogateError
from surrogate.formulas.domains import demands, granted, is_nonnegative, is_positive, is_total
from surrogate.formulas.limits import check_digits, check_power

_CANONICAL = cmp_to_key(Basic.compare)
_ODD = (sympy.tanh, sympy.sinh, sympy.atan, sympy.erf, sympy.sin, sympy.sign)
_EVEN = (sympy.cosh, sympy.cos, sympy.Abs)
FUNCTIONS = (sympy.exp, sympy.log, sympy.erfc, *_ODD, *_EVEN)


def _flatten(kind: type[Basic], args: Iterable[Basic]) -> Iterator[Basic]:
    for arg in args:
        if isinstance(arg, kind):
            yield from _flatten(kind, arg.args)
        else:
            yield arg


def _assemble(kind: type[Expr], number: Rational, args: list[Expr]) -> Expr:
    args = sorted(args, key=_CANONICAL)
    if number is not kind.identity or not args:
        args.insert(0, number)
    return args[0] if len(args) == 1 else kind(*args, evaluate=False)


def add(*terms: Expr) -> Expr:
    """The sum. A term that cancels but may be undefined somewhere stays, as ``0*term``."""
    coefficients: dict[Expr, Rational] = defaultdict(lambda: S.Zero)
    for term in _flatten(Add, terms):
        coefficient, rest = term.as_coeff_Mul()
        coefficients[rest] = check_digits(coefficients[rest] + coefficient)
    constant = coefficients.pop(S.One, S.Zero)
    kept = [
        _assemble(Mul, coefficient, list(Mul.make_args(rest)))
        for rest, coefficient in coefficients.items()
        if coefficient.p or not is_total(rest)
    ]
    return _assemble(Add, constant, kept)


def negate(expr: Expr) -> Expr:
    return multiply(S.NegativeOne, expr)


def subtract(left: Expr, right: Expr) -> Expr:
    return add(left, negate(right))


def divide(numerator: Expr, denominator: Expr) -> Expr:
    return multiply(numerator, power(denominator, S.NegativeOne))


def multiply(*factors: Expr) -> Expr:
    """The product. Powers of one base are merged unless that would widen the domain."""
    number = S.One
    groups: dict[tuple[Expr, Expr], list[tuple[Rational, Expr]]] = defaultdict(list)
    for factor in _flatten(Mul, factors):
        if factor.is_Rational:
            number = check_digits(number * factor)
            continue
        is_power = factor.is_Pow or isinstance(factor, sympy.exp)
        base, exponent = (factor.base, factor.exp) if is_power else (factor, S.One)
        count, unit = exponent.as_coeff_Mul()
        groups[base, unit].append((count, factor))
    kept, merged = [], []
    for (base, unit), group in groups.items():
        counts = [count for count, _ in group]
        if len(group) > 1 and (
            is_positive(base) or (unit is S.One and _same_domain(base, counts, sum(counts)))
        ):
            merged.append(power(base, multiply(sum(counts), unit)))
        else:
            kept += [factor for _, factor in group]
    if merged:
        return multiply(number, *kept, *merged)
    if not number.p:
        kept = [factor for factor in kept if not is_total(factor)]
    elif number is not S.One and len(kept) == 1 and kept[0].is_Add:
        return add(*(multiply(number, term) for term in kept[0].args))
    return _assemble(Mul, number, kept)


def _same_domain(base: Expr, exponents: list[Rational], merged: Rational) -> bool:
    return granted(base).union(*map(demands, exponents)) == granted(base) | demands(merged)


def power(base: Expr, exponent: Expr) -> Expr:
    """The real power, which is undefined at a negative base unless the exponent is an integer."""
    if exponent is S.One:
        return base
    if base is S.Exp1:
        return apply(sympy.exp, exponent)
    if isinstance(base, sympy.exp):
        return apply(sympy.exp, multiply(base.exp, exponent))
    if exponent.is_Rational:
        tidied = _rational_power(base, exponent)
        if tidied is not None:
            return tidied
    return Pow(base, exponent, evaluate=False)


def _rational_power(base: Expr, exponent: Rational) -> Expr | None:
    if not exponent.p:
        return S.One if is_total(base) else None
    if base.is_Rational:
        check_power(base, exponent)
        if (base.p < 0 and exponent.q > 1) or (not base.p and exponent.p < 0):
            return None
        # To simplify a root, SymPy raises the base's primes to powers up to its order.
        if exponent.q > 1 and exponent.q * (abs(base.p) * base.q).bit_length() > 400:
            return None
        result = base**exponent
        check_digits(result.as_coeff_Mul()[0])
        return result
    if base.is_Mul:
        if exponent.q == 1:
            return multiply(*(power(factor, exponent) for factor in base.args))
        number, rest = base.as_coeff_Mul()
        if number.p > 0 and number is not S.One:
            return multiply(power(number, exponent), power(rest, exponent))
    if base.is_Pow and base.exp.is_Rational and base.exp.p:
        inner, merged = base.base, check_digits(base.exp * exponent)
        if exponent.q > 1 and base.exp.q == 1 and base.exp.p % 2 == 0:
            inner = apply(sympy.Abs, inner)
        if (exponent.q == 1 or is_nonnegative(inner)) and _same_domain(
            inner, [base.exp, exponent], merged
        ):
            return power(inner, merged)
    if isinstance(base, sympy.Abs) and exponent.q == 1 and exponent.p % 2 == 0:
        return power(base.args[0], exponent)
    return None


def looks_negative(expr: Expr) -> bool:
    """True for exactly one of x and −x (0 aside), by form alone: ``1 - m`` but not ``m - 1``."""
    terms = [term.as_coeff_Mul() for term in Add.make_args(expr)]
    terms = [(coefficient, rest) for coefficient, rest in terms if coefficient.p]
    balance = sum(1 if coefficient.p > 0 else -1 for coefficient, _ in terms)
    if balance or not terms:
        return balance < 0
    return bool(max(terms, key=lambda term: (term[1] is not S.One, _CANONICAL(term[1])))[0].p < 0)


def apply(function: type[Expr], arg: Expr) -> Expr:
    """One of ``FUNCTIONS`` at an argument."""
    if function is sympy.log:
        if arg is S.One or arg is S.Exp1:
            return function(arg)
        if isinstance(arg, sympy.exp):
            return arg.exp
    elif arg is S.Zero or (arg.is_Rational and function in (sympy.Abs, sympy.sign)):
        return function(arg)
    elif function is sympy.exp:
        if arg is S.One:
            return S.Exp1
        if isinstance(arg, sympy.log) and is_positive(arg.args[0]):
            return arg.args[0]
    elif function is not sympy.erfc and looks_negative(arg):
        mirrored = apply(function, negate(arg))
        return negate(mirrored) if function in _ODD else mirrored
    elif function is sympy.Abs and is_nonnegative(arg):
        return arg
    return function(arg, evaluate=False)


def heaviside(arg: Expr, at_zero: Expr = S.Half) -> Expr:
    """The unit step, with the given value at 0."""
    if at_zero is not S.Half:
        below, zero = compare("<", arg, S.Zero), compare("==", arg, S.Zero)
        return piecewise((S.Zero, below), (at_zero, zero), (S.One, S.true))
    return sympy.Heaviside(arg, evaluate=bool(arg.is_Rational))


def extremum(kind: type[Expr], *args: Expr) -> Expr:
    """``Max`` or ``Min``. Only rational arguments are compared."""
    flat = list(_flatten(kind, args))
    kept = [arg for arg in flat if not arg.is_Rational]
    if numbers := [arg for arg in flat if arg.is_Rational]:
        kept.append(max(numbers) if kind is sympy.Max else min(numbers))
    return kind(*kept, evaluate=False)


def piecewise(*branches: tuple[Expr, Boolean]) -> Expr:
    """The value of the first branch whose condition holds."""
    kept: list[Basic] = []
    for value, condition in branches:
        if condition is S.true and not kept:
            return value
        if condition is S.true and value.is_Piecewise:
            kept += value.args
        elif condition is not S.false:
            kept.append(Basic.__new__(ExprCondPair, value, condition))
        if condition is S.true:
            break
    if not kept:
        raise SurrogateError(
            "No condition of the Piecewise ever holds, so it is undefined everywhere; "
            "end it with a branch (value, True)."
        )
    return Basic.__new__(sympy.Piecewise, *kept)


def compare(relation: str, left: Expr, right: Expr) -> Boolean:
    """One of ``< <= == != >= >``. It is decided only between rationals."""
    return sympy.Rel(left, right, relation, evaluate=bool(left.is_Rational and right.is_Rational))


def connect(kind: type[Boolean], *conditions: Boolean) -> Boolean:
    """``And`` or ``Or``."""
    neutral, decisive = (S.true, S.false) if kind is sympy.And else (S.false, S.true)
    kept = list(dict.fromkeys(c for c in _flatten(kind, conditions) if c is not neutral))
    if decisive in kept and all(map(is_total, kept)):
        return decisive
    if len(kept) < 2:
        return kept[0] if kept else neutral
    return kind(*sympy.ordered(kept), evaluate=False)


def invert(condition: Boolean) -> Boolean:
    """``Not``."""
    if isinstance(condition, (sympy.And, sympy.Or)):
        dual = sympy.Or if isinstance(condition, sympy.And) else sympy.And
        return connect(dual, *map(invert, condition.args))
    return condition.negated


def choose(test: Boolean, then: Boolean, otherwise: Boolean) -> Boolean:
    """``ITE``: one condition or another, according to a third."""
    both = connect(sympy.And, test, then), connect(sympy.And, invert(test), otherwise)
    return connect(sympy.Or, *both)
