"""Proving a statement under conditions, or finding and rechecking a point at which it fails."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp
from sympy import Basic, Expr, Symbol
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from surrogate.errors import SurrogateError
from surrogate.theory.signs import prove_sign
from surrogate.theory.steps.algebra import COMPARISONS, search
from surrogate.theory.steps.statements import BRANCHING, Lemma, branches, compare

Point = dict[Symbol, Expr]
MIRROR = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}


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


def value_at(node: Expr, point: Point) -> Expr:
    """The exact value at a point. The prover, and not SymPy, chooses each branch."""
    if isinstance(node, BRANCHING):
        for value, condition in branches(node):
            if holds_at(condition, point):
                return value_at(value, point)
        raise SurrogateError(f"{node} has no value at {point}.")
    if not node.args:
        return point.get(node, node)
    value = node.func(*(value_at(part, point) for part in node.args))
    if value.has(AppliedUndef, sp.zoo, sp.nan, sp.I):
        raise SurrogateError(f"{node} has no known value at {point}.")
    return value


def holds_at(node: Boolean, point: Point) -> bool:
    if isinstance(node, sp.Rel):
        sign = sign_of(value_at(node.lhs, point) - value_at(node.rhs, point))
        return bool(COMPARISONS[node.rel_op](sign, 0))
    truths = [holds_at(part, point) for part in node.args]
    return bool(node.func(*truths) if truths else node)


def _bounds(x: Symbol, conditions: Sequence[Boolean]) -> tuple[Expr, Expr, list[Expr]]:
    """The open interval that the plain bounds on x describe, and those of its ends that count.

    Any other condition is ignored, which can only make a statement harder to prove.
    """
    lower, upper, excluded = [], [], []
    for condition in (part for whole in conditions for part in sp.And.make_args(whole)):
        if not isinstance(condition, sp.Rel) or condition.rel_op == "!=":
            continue
        rule = (
            condition
            if condition.lhs == x
            else compare(condition.rhs, MIRROR[condition.rel_op], condition.lhs)
        )
        if rule.lhs != x or rule.rhs.free_symbols:
            continue
        end = value_at(rule.rhs, {})
        if rule.rel_op in (">", ">=", "=="):
            lower.append(end)
        if rule.rel_op in ("<", "<=", "=="):
            upper.append(end)
        if rule.rel_op in ("<", ">"):
            excluded.append(end)
    order = functools.cmp_to_key(lambda a, b: sign_of(a - b))
    lo, hi = max(lower, key=order, default=-sp.oo), min(upper, key=order, default=sp.oo)
    return lo, hi, [end for end in (lo, hi) if end not in (-sp.oo, sp.oo, *excluded)]


def _in_one_variable(goal: Boolean, conditions: Sequence[Boolean]) -> tuple[bool, Point | None]:
    """Ask the sign-chart prover about the open interval, then look at its ends."""
    if not goal.free_symbols:
        return holds_at(goal, {}), {}
    (x,) = goal.free_symbols
    lo, hi, ends = _bounds(x, conditions)
    for end in ends:
        if not holds_at(goal, {x: end}):
            return False, {x: end}
    if lo != -sp.oo and hi != sp.oo and sign_of(hi - lo) <= 0:
        return True, None
    verdict = prove_sign(goal.lhs - goal.rhs, goal.rel_op, lo, hi)
    return verdict.status == "proved", {x: verdict.witness[0]} if verdict.witness else None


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
    if isinstance(goal, sp.Rel) and len(goal.free_symbols) <= 1 and not goal.has(AppliedUndef):
        with suppress(SurrogateError):  # The prover declines, and algebra may still succeed.
            proved, point = _in_one_variable(goal, conditions)
            if proved or _refutes(point, goal, conditions):
                return Outcome(proved, None if proved else point)
    proved, point = search(goal, conditions, lemmas)
    return Outcome(proved, point if _refutes(point, goal, conditions) else None)
