"""What the variables of the polynomials stand for: parameters, constants and functions of them.

log(2) or exp(a) is a variable of which z3 is told a few true facts. It may therefore allow a case
that never occurs, but it never rules out one that does.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import sympy

from surrogate.errors import SurrogateError
from surrogate.formulas import nodes
from surrogate.formulas.printing import plain
from surrogate.formulas.symbols import m
from surrogate.formulas.trees import substitute
from surrogate.kernel import terms
from surrogate.kernel.balls import ball
from surrogate.kernel.cells import Cell
from surrogate.kernel.families.facts import Fact, all_of, has_sign, implies
from surrogate.kernel.families.ratios import ONE, ZERO, Ratio, factor, variable
from surrogate.kernel.functions import sign_at
from surrogate.kernel.points import INF, Point, bounds, compare
from surrogate.kernel.prover import Prover, require
from surrogate.kernel.splitting import split, value_at
from surrogate.kernel.terms import Term, product
from surrogate.kernel.writing import exact

FIRST_ROOT = 32
"""The variables from here on are left to each case, for the roots of its polynomials."""
End = Ratio | float
"""A value that does not depend on the margin, or ±∞."""


class Unknown(NamedTuple):
    """A variable's meaning in SymPy (None if it has no closed form), and what is known of it."""

    meaning: Any
    facts: frozenset[Fact] = frozenset()
    radical: tuple[Ratio, int] | None = None


class Unknowns:
    """The variables of one family. The parameters come first."""

    def __init__(self, parameters: Sequence[Any], prover: Prover) -> None:
        self.prover = prover
        self.table: dict[int, Unknown] = {}
        self._by_key: dict[object, Ratio] = {}
        self._facts: dict[Ratio, frozenset[Fact]] = {}
        self.parameters = {symbol: self._add(symbol, Unknown(symbol)) for symbol in parameters}

    def _next(self) -> Ratio:
        require(len(self.table) + 1 < FIRST_ROOT, "the formula has too many constants")
        return variable(len(self.table) + 1)

    def _add(self, key: object, unknown: Unknown) -> Ratio:
        self._by_key[key] = self._next()
        self.table[len(self.table) + 1] = unknown
        return self._by_key[key]

    def number(self, expr: Any) -> Ratio:
        """A SymPy constant."""
        return self.constant(value_at(self.prover, expr, terms.ZERO))

    def end(self, point: Point) -> End:
        return point if isinstance(point, float) else self.constant(point)

    def constant(self, term: Term) -> Ratio:
        """A constant term, as a ratio in its atoms, so that 1/log(2) times log(2) is 1."""
        result = ZERO
        for monomial, c in term.ordered:
            value = Ratio(c)
            for atom, e in monomial.powers.items():
                if atom.kind == "base":
                    root = self.radical(self.constant(atom.argument), e.denominator)
                else:
                    require(e.denominator == 1, "a constant has a fractional power")
                    root = self._enclosed(product({atom: 1}))
                value *= root**e.numerator
            for axis, rate in monomial.exponent.ordered:
                whole = int(rate.p) if abs(rate.p) <= 4 else 1
                value *= self._enclosed(product({}, Term({axis: rate / whole}))) ** whole
            result += value
        return result

    def _enclosed(self, term: Term) -> Ratio:
        if term not in self._by_key:
            (lo, hi), new = bounds(ball(term, 80)), self._next()
            facts = has_sign(new - Ratio(lo), 0, 1), has_sign(new - Ratio(hi), -1, 0)
            self._add(term, Unknown(self._closed_form(term), frozenset(facts)))
        return self._by_key[term]

    def _closed_form(self, term: Term) -> Any:
        with suppress(SurrogateError):
            written = substitute(exact(term), {})
            if compare(value_at(self.prover, written, terms.ZERO), term) == 0:
                return written
        return None

    def radical(self, base: Ratio, order: int) -> Ratio:
        """The root of that order, of a base that is not negative."""
        if order == 1:
            return base
        if (base, order) not in self._by_key:
            new = self._next()
            root = all_of([has_sign(new, 0, 1), has_sign(new**order - base, 0)])
            facts = self.facts(base) | {implies([has_sign(base, 0, 1), _defined(base)], root)}
            meaning = None
            if self.is_explicit(base):
                meaning = sympy.Pow(self.expression(base), sympy.Rational(1, order), evaluate=False)
            self._add((base, order), Unknown(meaning, facts, (base, order)))
        return self._by_key[base, order]

    def function(self, func: Any, argument: Ratio) -> Ratio:
        """A function of one argument, which is in its domain."""
        meaning = func(self.expression(argument), evaluate=False)
        if not meaning.free_symbols:
            return self.number(meaning)
        if meaning not in self._by_key:
            new, facts = self._next(), []
            if func in (sympy.exp, sympy.log):
                x, y = (argument, new) if func is sympy.exp else (new, argument)  # y = exp(x)
                facts = [has_sign(y, 1), has_sign(y - x - ONE, 0, 1)]
                facts += [implies([has_sign(x, s)], has_sign(y - ONE, s)) for s in (-1, 0, 1)]
            domain = has_sign(argument, 1) if func is sympy.log else _defined(argument)
            known = self.facts(argument) | {implies([domain], all_of(facts))}
            self._add(meaning, Unknown(meaning, known))
        return self._by_key[meaning]

    def reduce(self, ratio: Ratio) -> Ratio:
        """The same ratio, with √a·√a written as a."""
        for index in sorted(ratio.variables & self.table.keys(), reverse=True):
            if radical := self.table[index].radical:
                (base, order), root = radical, variable(index)
                top, bottom = (
                    sum(
                        (
                            c * base ** (n // order) * root ** (n % order)
                            for n, c in enumerate(Ratio(part).coefficients(index))
                        ),
                        ZERO,
                    )
                    for part in (ratio.top, ratio.bottom)
                )
                ratio = top / bottom
        return ratio

    def is_explicit(self, ratio: Ratio) -> bool:
        """Whether the ratio can be written in SymPy."""
        return all(i in self.table and self.table[i].meaning is not None for i in ratio.variables)

    def symbols(self, ratio: Ratio) -> set[Any]:
        """The parameters on which a ratio depends."""
        meanings = (self.table[index].meaning for index in ratio.variables & self.table.keys())
        return {s for meaning in meanings if meaning is not None for s in meaning.free_symbols}

    def expression(self, ratio: Ratio) -> Any:
        """A ratio in SymPy, in a form that does not depend on the order of the variables."""
        require(self.is_explicit(ratio), "a value has no closed form")
        size, powers = factor(ratio)
        factors = [sympy.Rational(int(size.p), int(size.q))]
        for base, n in powers:
            written = nodes.add(*self.summands(base))
            if nodes.looks_negative(written):
                written, factors[0] = nodes.negate(written), factors[0] * (-1) ** (n % 2)
            factors.append(nodes.power(written, sympy.Integer(n)))
        return nodes.multiply(*factors)

    def summands(self, polynomial: Ratio) -> list[Any]:
        return [
            nodes.multiply(
                sympy.Rational(Fraction(int(c.p), int(c.q))),
                *(
                    nodes.power(self.table[index].meaning, sympy.Integer(int(n)))
                    for index, n in enumerate(powers)
                    if n
                ),
            )
            for powers, c in polynomial.top.terms()
        ]

    def facts(self, ratio: Ratio) -> frozenset[Fact]:
        """What is true of the variables in a ratio, whatever the values of the parameters."""
        found = (self.table[index].facts for index in ratio.variables & self.table.keys())
        return frozenset[Fact]().union(*found)

    def sign_facts(self, polynomial: Ratio) -> frozenset[Fact]:
        """Those facts and, for a function of one parameter that z3 cannot see, its sign chart."""
        if polynomial not in self._facts:
            facts = self.facts(polynomial)
            if any(self._is_function(index) for index in polynomial.variables):
                facts = facts.union(self._chart_facts(polynomial))
            self._facts[polynomial] = facts
        return self._facts[polynomial]

    def _is_function(self, index: int) -> bool:
        if (unknown := self.table.get(index)) is None or unknown.meaning is None:
            return False
        if unknown.radical:
            return any(map(self._is_function, unknown.radical[0].variables))
        return bool(unknown.meaning.args and unknown.meaning.free_symbols)

    def _chart_facts(self, polynomial: Ratio) -> Iterable[Fact]:
        for parameter, lo, hi, found in self.chart(polynomial, self.prover):
            ends = [(end, side) for end, side in ((lo, 1), (hi, -1)) if isinstance(end, Ratio)]
            within = [has_sign(parameter - end, 0 if lo == hi else side) for end, side in ends]
            yield implies(within, has_sign(polynomial, found))
            for end, _ in ends:
                yield from self.facts(end)

    def chart(self, polynomial: Ratio, prover: Prover) -> list[tuple[Ratio, End, End, int]]:
        """The signs of a function of one parameter, on those cells where they can be proved."""
        symbols = self.symbols(polynomial)
        if len(symbols) != 1 or not self.is_explicit(polynomial):
            return []
        (symbol,) = symbols
        written = self.expression(polynomial)
        side = -1 if nodes.looks_negative(written) else 1
        written = nodes.multiply(sympy.Integer(side), written)
        prover = prover.within(f"the sign of {plain(written)}")
        step = sympy.sign(substitute(written, {symbol: m}), evaluate=False)
        for where in (Cell(-INF, INF), Cell(terms.ZERO, INF)):
            with suppress(SurrogateError):
                return [
                    (
                        self.parameters[symbol],
                        self.end(cell.lo),
                        self.end(cell.hi),
                        side * sign_at(cell.term, cell.sample),
                    )
                    for cell in split(prover, step, where)
                ]
        return []


def _defined(ratio: Ratio) -> Fact:
    return has_sign(Ratio(ratio.bottom), -1, 1)
