"""From a formula with parameters to rational pieces, proving on the way that it is defined."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sympy
from flint import fmpq

from surrogate.formulas.domains import is_total, within_domain
from surrogate.formulas.printing import pretty
from surrogate.formulas.symbols import m
from surrogate.kernel.budget import UndecidedError, tick
from surrogate.kernel.families.cases import Case
from surrogate.kernel.families.curves import Span, by_sign, limit, vanishes
from surrogate.kernel.families.ratios import MARGIN, ONE, ZERO, Ratio, factor
from surrogate.kernel.points import INF
from surrogate.kernel.prover import require
from surrogate.kernel.splitting import RELATIONS, UndefinedError

LINE, ORIGIN = Span(-INF, INF), Span(ZERO, ZERO)


class NotRationalError(UndecidedError):
    """The formula has a piece that is not a ratio of polynomials in the margin."""


def value_of(case: Case, expr: Any) -> Ratio:
    """An expression in the parameters, with the margin, if it appears, set to 0."""
    return Splitter(case).split(expr, ORIGIN)[0].term


def is_met(case: Case, condition: Any) -> bool:
    """Whether a condition on the parameters holds."""
    return next(Splitter(case).truth(condition, ORIGIN))[1]


def is_composed(case: Case, expr: Any) -> bool:
    """Whether a formula is built from continuous functions, each evidently within its domain."""
    if m not in expr.free_symbols:
        value_of(case, expr)  # Raises if it is undefined.
        return True
    if isinstance(expr, sympy.Piecewise | sympy.sign | sympy.Heaviside):
        return False
    return within_domain(expr) and all(is_composed(case, argument) for argument in expr.args)


class Splitter:
    """Splits formulas in one case. With `margin` as −m, it splits their mirror images."""

    def __init__(self, case: Case, margin: Ratio = MARGIN) -> None:
        self.case, self.margin = case, margin

    def split(self, expr: Any, where: Span = LINE) -> list[Span]:
        """The spans of a formula, from left to right, over one span."""
        tick()
        if expr.is_Rational:
            return [where.having(Ratio(fmpq(expr.p, expr.q)))]
        if expr.is_Symbol:
            return [where.having(self.margin if expr == m else self.case.unknowns.parameters[expr])]
        if not expr.free_symbols:
            return [where.having(self.case.unknowns.number(expr))]
        if expr.is_Piecewise:
            return _rejoin(list(self._branches(expr.args, where)))
        if expr.func not in _PAIRWISE:
            require(len(expr.args) == 1 or expr.args[1] is sympy.S.Half, f"{expr} is not supported")
            spans = self.split(expr.args[0], where)
            return _rejoin([part for span in spans for part in self._apply(expr, span)])
        try:
            return self._fold(expr, where)
        except NotRationalError:
            if expr.is_Mul and any(self._cancels(factor, expr) for factor in expr.args):
                return [where.having(ZERO)]
            raise

    def _cancels(self, zero: Any, product: Any) -> bool:
        """Whether a factor makes a product zero, whatever the others are."""
        if m in zero.free_symbols or not self.case.is_zero(value_of(self.case, zero)):
            return False
        fixed = [arg for arg in product.args if m not in arg.free_symbols]
        for arg in fixed:
            value_of(self.case, arg)  # Raises if it is undefined.
        return all(is_total(arg) for arg in product.args if arg not in fixed)

    def _fold(self, expr: Any, where: Span) -> list[Span]:
        spans, combine = self.split(expr.args[0], where), _PAIRWISE[expr.func]
        for argument in expr.args[1:]:
            pairs = ((b.having(a.term), b.term) for a in spans for b in self.split(argument, a))
            spans = _rejoin([part for a, b in pairs for part in combine(self.case, a, b)])
        return spans

    def _apply(self, expr: Any, span: Span) -> list[Span]:
        if expr.func in _SWITCHES:
            parts = by_sign(self.case, span, span.term)
            return [part.having(_SWITCHES[expr.func](part.term, found)) for part, found in parts]
        argument = _steady(self.case, span.term, pretty(expr))
        return [span.having(apply(self.case, expr.func, argument))]

    def _branches(self, branches: Sequence[Any], where: Span) -> Iterator[Span]:
        if not branches:
            raise UndefinedError("no branch applies")
        value, condition = branches[0].args
        for span, holds in self.truth(condition, where):
            yield from self.split(value, span) if holds else self._branches(branches[1:], span)

    def truth(self, condition: Any, where: Span) -> Iterator[tuple[Span, bool]]:
        """The span, cut wherever a condition may change, and whether it holds on each part."""
        if condition in (sympy.true, sympy.false):
            yield where, condition is sympy.true
        elif condition.is_Relational:
            for a in self.split(condition.lhs, where):
                for b in self.split(condition.rhs, a):
                    yield from self._compare(b.having(a.term - b.term), condition.rel_op)
        else:
            require(isinstance(condition, sympy.And | sympy.Or), f"{condition} is not supported")
            yield from self._connect(condition.args, isinstance(condition, sympy.Or), where)

    def _compare(self, span: Span, relation: str) -> list[tuple[Span, bool]]:
        if not span.term.varies:
            return [(span, self.case.holds(span.term, relation, ZERO))]
        parts = by_sign(self.case, span, span.term)
        return [(part, RELATIONS[relation](found, 0)) for part, found in parts]

    def _connect(
        self, conditions: Sequence[Any], decisive: bool, where: Span
    ) -> Iterator[tuple[Span, bool]]:
        for span, holds in self.truth(conditions[0], where):
            if holds == decisive or len(conditions) == 1:
                yield span, holds
            else:
                yield from self._connect(conditions[1:], decisive, span)


def _rejoin(spans: list[Span]) -> list[Span]:
    """Remove the cuts that have the same polynomial on them and on both sides."""
    result: list[Span] = []
    for span in spans:
        if len(result) > 1 and not span.is_point and not Ratio(span.term.bottom).varies:
            before, cut = result[-2:]
            if before.term == span.term and cut == cut.having(span.term):
                result[-2:] = [Span(before.lo, span.hi, span.term)]
                continue
        result.append(span)
    return result


def _steady(case: Case, term: Ratio, within: str) -> Ratio:
    """The value of a function that, in this case, does not depend on the margin."""
    if not vanishes(case, term.derivative()):
        raise NotRationalError(f"{within} is not piecewise polynomial")
    value = limit(case, term, INF, -1)
    assert isinstance(value, Ratio)
    return value


def apply(case: Case, func: Any, argument: Ratio) -> Ratio:
    """An analytic function at a value that does not depend on the margin."""
    if func is sympy.log and not case.holds(argument, ">", ZERO):
        raise UndefinedError("the argument of a log is not positive")
    return case.unknowns.function(func, argument)


def power(case: Case, base: Ratio, exponent: Ratio) -> Ratio:
    """A power, with neither part depending on the margin."""
    e = exponent.rational
    if e is not None and e.q == 1 and (e >= 0 or not case.is_zero(base)):
        return base ** int(e.p)
    found = case.sign(base)
    if found < 0 or (found == 0 and case.holds(exponent, "<", ZERO)):
        raise UndefinedError("a power has no real value")
    if found == 0:
        return ONE if case.is_zero(exponent) else ZERO
    if e is None:
        return apply(case, sympy.exp, exponent * apply(case, sympy.log, base))
    size, powers = factor(base)
    written = sympy.Rational(abs(int(size.p)), int(size.q)), sympy.Rational(int(e.p), int(e.q))
    result = case.unknowns.number(sympy.Pow(*written, evaluate=False))
    for part, n in powers:
        root = case.unknowns.radical(part * case.sign(part), int((e * n).q))
        result *= root ** int((e * n).p)
    return result


def _power(case: Case, span: Span, exponent: Ratio) -> list[Span]:
    e = exponent.rational
    if exponent.varies and vanishes(case, span.term - ONE):
        return [span.having(ONE)]
    if e is None or e.q != 1:
        base, exponent = (_steady(case, term, "a power") for term in (span.term, exponent))
        return [span.having(power(case, base, exponent))]
    if e < 0 and not all(found for _, found in by_sign(case, span, span.term)):
        raise UndefinedError("a divisor is zero")
    return [span.having(span.term ** int(e.p))]


def _extreme(direction: int) -> Callable[[Case, Span, Ratio], list[Span]]:
    def choose(case: Case, span: Span, other: Ratio) -> list[Span]:
        lead = (span.term - other) * direction
        if not lead.varies:
            return [span if case.holds(lead, ">=", ZERO) else span.having(other)]
        return [p if found >= 0 else p.having(other) for p, found in by_sign(case, span, lead)]

    return choose


_PAIRWISE: dict[Any, Callable[[Case, Span, Ratio], list[Span]]] = {
    sympy.Add: lambda _, span, other: [span.having(span.term + other)],
    sympy.Mul: lambda _, span, other: [span.having(span.term * other)],
    sympy.Max: _extreme(1),
    sympy.Min: _extreme(-1),
    sympy.Pow: _power,
}
_SWITCHES: dict[Any, Callable[[Ratio, int], Ratio]] = {
    sympy.Abs: lambda term, found: term * found,
    sympy.sign: lambda _, found: Ratio(found),
    sympy.Heaviside: lambda _, found: Ratio(found + 1, 2),
}
