"""Deciding statements in several variables by exact real algebra.

Polynomials, quotients, roots and branches are translated as they are, and z3 decides the result
exactly. Each exp or log becomes a fresh unknown of which only a few true facts are stated. If the
statement holds for every value of that unknown, it holds for the real one. The converse fails, so
a point that z3 offers against a statement is only a candidate.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import sympy as sp
import z3
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from surrogate.errors import SurrogateError
from surrogate.formulas.nodes import subtract
from surrogate.kernel.splitting import RELATIONS
from surrogate.theory.signs import prove_sign
from surrogate.theory.steps.statements import BRANCHING, Lemma, branches

BUDGET = 20_000_000  # z3's own count of work, which does not depend on the machine
SECONDS = 30  # a backstop for the work that z3 does not count
LARGEST_POWER = 64  # a higher power is left as an unknown

Values = Mapping[Symbol, Expr]


class Translation:
    """Formulas as z3 terms, by way of rational functions of symbols and unknowns."""

    def __init__(self) -> None:
        self.context = z3.Context()
        self.facts: list[Any] = []
        self.terms: dict[Symbol, Any] = {}
        self.unknowns: dict[object, Symbol] = {}
        self.exponents: dict[Symbol, Expr] = {}  # the unknown for exp(t) -> t
        self.enclosed: set[Expr] = set()
        self.logarithms: dict[Symbol, Expr] = {}  # the unknown for log|f| -> f

    def formula(self, node: Boolean, values: Values) -> Any:
        if isinstance(node, sp.Rel):
            difference = self.rational(node.lhs, values) - self.rational(node.rhs, values)
            return RELATIONS[node.rel_op](self.term(sp.cancel(difference)), 0)
        parts = [self.formula(part, values) for part in node.args]
        if isinstance(node, sp.Equivalent):
            return z3.And([parts[0] == part for part in parts[1:]])
        if parts:
            rules = {sp.And: z3.And, sp.Or: z3.Or, sp.Not: z3.Not, sp.Implies: z3.Implies}
            return rules[type(node)](*parts)
        return z3.BoolVal(node is sp.true, self.context)

    def term(self, node: Expr) -> Any:
        """A rational function as a z3 term."""
        if node.is_Rational:
            return z3.RealVal(str(node), self.context)
        if node.is_Add or node.is_Mul:
            combine = operator.add if node.is_Add else operator.mul
            return functools.reduce(combine, map(self.term, node.args))
        if node.is_Pow:
            power = functools.reduce(operator.mul, [self.term(node.base)] * abs(int(node.exp)))
            return power if node.exp > 0 else 1 / power
        if node not in self.terms:
            self.terms[node] = z3.Real(f"x{len(self.terms)}", self.context)
        return self.terms[node]

    def unknown(self, *key: object) -> Symbol:
        """The same unknown each time for the same function of the same arguments."""
        return self.unknowns.setdefault(key, sp.Dummy(f"u{len(self.unknowns)}"))

    def rational(self, node: Expr, values: Values) -> Expr:
        """An expression as a rational function, which equals it wherever it is defined."""
        if node.is_Symbol:
            return self.rational(values[node], {}) if node in values else node
        if node.is_Rational:
            return node
        if isinstance(node, BRANCHING):
            return self.branching(node, values)
        parts = [self.rational(part, values) for part in node.args]
        if node.is_Add or node.is_Mul:
            return node.func(*parts)
        result = self.function(node, [sp.cancel(part) for part in parts])
        if node.is_number and not node.is_Pow and node not in self.enclosed:
            self.enclosed.add(node)
            self.enclose(node, self.term(sp.cancel(result)))
        return result

    def enclose(self, constant: Expr, term: Any) -> None:
        """Tell z3 the first digits of a constant. SymPy guesses them, and the prover checks."""
        guess = constant.evalf(8)
        if guess.is_Float and abs(guess) < 10**9:
            for side, relation in (-1, ">"), (1, "<"):
                bound = sp.Rational(round(float(guess) * 10**4) + side, 10**4)
                with suppress(SurrogateError):
                    if prove_sign(subtract(constant, bound), relation).status == "proved":
                        self.facts.append(RELATIONS[relation](term, self.term(bound)))

    def function(self, node: Expr, parts: list[Expr]) -> Expr:
        if node.is_Pow:
            return self.power(*parts)
        if node is sp.E or isinstance(node, sp.exp):
            return self.exp(parts[0] if parts else sp.S.One)
        if isinstance(node, sp.log):
            return self.log(parts[0])
        return self.unknown(node.func, *parts)

    def branching(self, node: Expr, values: Values) -> Expr:
        pairs = [
            (self.term(sp.cancel(self.rational(value, values))), self.formula(condition, values))
            for value, condition in branches(node)
        ]
        result = pairs.pop()[0]
        for value, condition in reversed(pairs):
            result = z3.If(condition, value, result)
        unknown = self.unknown("branch", result.get_id())
        self.terms[unknown] = result
        return unknown

    def power(self, base: Expr, power: Expr) -> Expr:
        if not power.is_Rational:
            return self.exp(sp.cancel(power * self.log(base)))
        if max(abs(power.p), power.q) > LARGEST_POWER or (base == 0 and power < 0):
            return self.unknown("power", base, power)
        if power.is_Integer:
            return base**power
        root = self.unknown("root", base, power.q)
        is_root = z3.And(self.term(root) >= 0, self.term(root**power.q) == self.term(base))
        self.facts.append(z3.Implies(self.term(base) >= 0, is_root))
        return root**power.p

    def exp(self, argument: Expr) -> Expr:
        """exp(Σ cᵢtᵢ) = Π exp(tᵢ)^cᵢ, where exp(t) > 0, exp(t) ≥ 1 + t and exp(t) > 1 iff t > 0."""
        result = sp.S.One
        for summand in sp.Add.make_args(sp.expand(argument)) if argument != 0 else ():
            multiple, t = summand.as_coeff_Mul()
            if max(abs(multiple.p), multiple.q) > LARGEST_POWER:
                multiple, t = sp.S.One, summand
            unknown = self.unknown("exp", t)
            self.exponents[unknown] = t
            value, x = self.term(unknown), self.term(t)
            self.facts += [
                value > 0,
                value >= 1 + x,
                (value > 1) == (x > 0),
                (value < 1) == (x < 0),
            ]
            if t in self.logarithms:
                f = self.term(self.logarithms[t])
                self.facts.append(z3.Or(f == 0, value == f, value == -f))
            result *= self.power(unknown, multiple)
        return result

    def log(self, argument: Expr) -> Expr:
        """log(Π fᵢ^kᵢ) = Σ kᵢ log|fᵢ|, where log(exp(t)) = t and log(v) > 0 iff v > 1."""
        if argument == 0:
            return self.unknown("log", argument)
        result = sp.S.Zero
        for side, polynomial in zip((1, -1), sp.fraction(argument), strict=True):
            content, factors = sp.factor_list(polynomial)
            for factor, times in [*sp.factorrat(abs(content), limit=1000).items(), *factors]:
                if factor not in self.exponents:
                    self.logarithms[self.unknown("log", factor)] = sp.S(factor)
                result += side * times * self.exponents.get(factor, self.unknown("log", factor))
        value, v = self.term(result), self.term(argument)
        same_side = z3.And((value > 0) == (v > 1), (value < 0) == (v < 1))
        self.facts.append(z3.Implies(v > 0, same_side))
        return result


def search(
    goal: Boolean, conditions: Sequence[Boolean], lemmas: Sequence[Lemma] = ()
) -> tuple[bool, dict[Symbol, Expr] | None]:
    """Whether the goal follows from the conditions and, if it may not, a candidate against it."""
    translation = Translation()
    solver = z3.Tactic("qfnra-nlsat", translation.context).solver()
    solver.set(rlimit=BUDGET, timeout=1000 * SECONDS)
    solver.add([translation.formula(condition, {}) for condition in conditions])
    for lemma in lemmas:
        fails = [z3.Not(translation.formula(rule, lemma.values)) for rule in lemma.conditions]
        solver.add(z3.Or(*fails, translation.formula(lemma.claim, lemma.values)))
    solver.add(z3.Not(translation.formula(goal, {})))
    solver.add(translation.facts)
    answer = solver.check()
    if answer != z3.sat:
        if answer == z3.unknown and "keyboard" in solver.reason_unknown():
            raise KeyboardInterrupt  # z3 catches Ctrl-C for itself.
        return answer == z3.unsat, None
    symbols = sorted(Basic(goal, *conditions).free_symbols, key=str)
    model = solver.model()
    return False, {s: _number(model.eval(translation.term(s), True)) for s in symbols}


def _number(value: Any) -> Expr:
    """A value of z3's model, exact if it is rational and nearby otherwise."""
    rational = value.approx(20) if z3.is_algebraic_value(value) else value
    return sp.Rational(rational.numerator_as_long(), rational.denominator_as_long())
