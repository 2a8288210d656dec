"""Proving a statement under conditions, or finding and rechecking a point at which it fails."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp
from sympy import Basic, Expr, Symbol
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from surrogate.errors import SurrogateError
from surrogate.formulas.nodes import piecewise, subtract
from surrogate.formulas.trees import substitute
from surrogate.kernel.splitting import RELATIONS
from surrogate.theory.signs import prove_sign
from surrogate.theory.steps.algebra import search
from surrogate.theory.steps.statements import Lemma, compare

Point = dict[Symbol, Expr]


@dataclass(frozen=True)
class Outcome:
    """Proved, refuted by a point that was rechecked, or neither."""

    proved: bool
    witness: Point | None = None


def sign_of(constant: Expr) -> int:
    """The sign of a constant, by the prover. Raises if that cannot tell."""
    if constant.is_Rational:
        return int(sp.sign(constant))
    for sign, relation in ((1, ">"), (-1, "<"), (0, "==")):
        if prove_sign(constant, relation).status == "proved":
            return sign
    if search(compare(constant, "=="), ())[0]:
        return 0
    raise SurrogateError(f"The sign of {constant} is undecided.")


def holds_at(node: Boolean, point: Point) -> bool:
    """Whether a statement is true at a point. SymPy evaluates nothing on the way."""
    if isinstance(node, sp.Rel):
        sign = sign_of(substitute(subtract(node.lhs, node.rhs), point))
        return bool(RELATIONS[node.rel_op](sign, 0))
    truths = [holds_at(part, point) for part in node.args]
    return bool(node.func(*truths) if truths else node)


def _in_one_variable(
    x: Symbol, goal: Boolean, conditions: Sequence[Boolean]
) -> tuple[bool, Point | None]:
    """Ask the prover for the sign of a function that is harmless wherever a condition fails.

    Conditions on other symbols are left out, which can only make the goal harder to prove.
    """
    if isinstance(goal, sp.Rel):
        function, relation = subtract(goal.lhs, goal.rhs), goal.rel_op
    else:
        function, relation = _where(goal, sp.S.One, sp.S.Zero), ">"
    harmless = next(sp.S(k) for k in (0, 1, -1) if RELATIONS[relation](k, 0))
    for condition in reversed([part for whole in conditions for part in sp.And.make_args(whole)]):
        if condition.free_symbols <= {x} and not condition.has(AppliedUndef):
            function = _where(condition, function, harmless)
    verdict = prove_sign(function, relation)
    return verdict.status == "proved", {x: verdict.witness[0]} if verdict.witness else None


def _where(condition: Boolean, then: Expr, otherwise: Expr) -> Expr:
    return piecewise((then, sp.to_nnf(condition, simplify=False)), (otherwise, sp.true))


def _refutes(point: Point | None, goal: Boolean, conditions: Sequence[Boolean]) -> bool:
    if point is None or not Basic(goal, *conditions).free_symbols <= point.keys():
        return False
    with suppress(SurrogateError):
        return all(holds_at(rule, point) for rule in conditions) and not holds_at(goal, point)
    return False


def decide(goal: Boolean, conditions: Sequence[Boolean], lemmas: Sequence[Lemma] = ()) -> Outcome:
    """Whether the goal holds at every real point that meets the conditions.

    The goal and the conditions must already be known to be defined.
    """
    symbols = goal.free_symbols or Basic(*conditions).free_symbols
    with suppress(SurrogateError):  # If the prover declines, algebra may still succeed.
        if not goal.free_symbols and holds_at(goal, {}):
            return Outcome(True)
        if len(symbols) == 1 and not goal.has(AppliedUndef):
            proved, point = _in_one_variable(next(iter(symbols)), goal, conditions)
            if proved or _refutes(point, goal, conditions):
                return Outcome(proved, None if proved else point)
    proved, point = search(goal, conditions, lemmas)
    return Outcome(proved, point if _refutes(point, goal, conditions) else None)
