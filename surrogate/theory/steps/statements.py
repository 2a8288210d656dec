"""What a step can say, and what must hold for it to mean anything.

Comparisons are always built unevaluated here, so that SymPy never gets to decide one.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real

import sympy as sp
from sympy import Basic, Expr, Symbol
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from surrogate.errors import SurrogateError
from surrogate.formulas.nodes import connect
from surrogate.formulas.trees import substitute

Conditions = tuple[Boolean, ...]

BRANCHING = (sp.Piecewise, sp.Max, sp.Min, sp.Abs, sp.sign, sp.Heaviside)
SMOOTH = (sp.exp, sp.tanh, sp.cosh, sp.sinh, sp.atan, sp.erf, sp.erfc, sp.sin, sp.cos)
SIGNS = {
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}
CONNECTIVES = (sp.And, sp.Or, sp.Not, sp.Implies, sp.Equivalent)


def compare(left: Expr | int, relation: str, right: Expr | int = 0) -> Boolean:
    return sp.Rel(left, right, relation, evaluate=False)


def exact(value: object) -> Basic:
    """A SymPy object or a Python number as a SymPy object, provided that nothing was rounded."""
    if not isinstance(value, Basic | Real):
        raise SurrogateError(
            f"{value!r} is not a formula. Pass a SymPy expression, an exact number or text."
        )
    result = sp.sympify(value, strict=True)
    if result.has(sp.Float):
        raise SurrogateError(
            f"{result} contains a float, which is already rounded. Write Rational(1, 10) or the "
            'text "0.1" for an exact tenth.'
        )
    return result


def differentiate(function: Expr, by: Symbol, order: int) -> Expr:
    """The derivative. SymPy sees each irrational constant as a symbol, so it misjudges none."""
    masks = {symbol: sp.Dummy() for symbol in function.free_symbols | {by}}

    def mask(node: Basic) -> Basic:
        irrational = node.is_number and not node.is_Rational
        return masks.setdefault(node, sp.Dummy()) if irrational else node

    result = substitute(function, masks, mask)
    for _ in range(order):
        result = result.diff(masks[by])
    return substitute(result, {dummy: node for node, dummy in masks.items()})


def branches(node: Expr) -> list[tuple[Expr, Boolean]]:
    """Any branching function as (value, condition) pairs, of which the first true one counts."""
    if isinstance(node, sp.Piecewise):
        return [tuple(pair) for pair in node.args]
    if isinstance(node, sp.Max | sp.Min):
        beats = ">=" if isinstance(node, sp.Max) else "<="
        return [
            (
                value,
                connect(sp.And, *(compare(value, beats, later) for later in node.args[i + 1 :])),
            )
            for i, value in enumerate(node.args)
        ]
    x = node.args[0]
    if isinstance(node, sp.Abs):
        return [(x, compare(x, ">=")), (-x, sp.true)]
    below, at = (-1, 0) if isinstance(node, sp.sign) else (0, node.args[1])
    return [(sp.S.One, compare(x, ">")), (sp.S(below), compare(x, "<")), (sp.S(at), sp.true)]


def declared(symbol: Symbol) -> Conditions:
    """The sign with which a symbol was declared. It may be declared with nothing more."""
    sign = next((name for name in SIGNS if symbol.assumptions0.get(name)), None)
    plain = sp.Dummy(**{sign or "real": True})
    if not symbol.assumptions0.items() <= plain.assumptions0.items():
        raise SurrogateError(
            f"{symbol} is declared as more than a real number with a sign. Declare it with "
            "real=True, and state any condition with where=."
        )
    return (compare(symbol, SIGNS[sign]),) if sign else ()


def requirements(
    node: Basic, guard: Conditions = (), *, smooth: bool = False
) -> Iterator[tuple[Basic, Boolean, Conditions]]:
    """What makes `node` real and defined, innermost first: (part, what it needs, where).

    With `smooth`, they also make it differentiable.
    """
    if smooth and isinstance(node, (*BRANCHING, AppliedUndef)):
        raise SurrogateError(
            f"{node} may have a kink, so it is not differentiated as a whole. Show which piece it "
            "equals on an interval, and differentiate that piece."
        )
    if isinstance(node, sp.Piecewise):
        for value, condition in branches(node):
            yield from requirements(condition, guard)
            yield from requirements(value, (*guard, condition))
            guard = (*guard, sp.Not(condition))
        if node.args[-1].cond is not sp.true:
            yield node, sp.false, guard  # No point may be left over.
        return
    for argument in node.args:
        yield from requirements(argument, guard, smooth=smooth)
    if isinstance(node, sp.log) and len(node.args) == 1:
        yield node, compare(node.args[0], ">"), guard
    elif isinstance(node, sp.Pow):
        base, power = node.args
        if not power.is_Integer:
            root = power.is_Rational and power > 0 and not smooth
            yield node, compare(base, ">=" if root else ">"), guard
        elif power < 0:
            yield node, compare(base, "!="), guard
    elif not _always_defined(node):
        raise SurrogateError(
            f"A step cannot contain {node}. Use real symbols, finite numbers, arithmetic and the "
            "functions that a loss may use."
        )


def _always_defined(node: Basic) -> bool:
    if isinstance(node, Symbol | AppliedUndef):
        return node.is_real is not False and node.is_commutative is not False
    kinds = (sp.Add, sp.Mul, sp.Rational, sp.Rel, *BRANCHING, *SMOOTH, *CONNECTIVES)
    return isinstance(node, kinds) or node in (sp.E, sp.pi, sp.true, sp.false)


@dataclass(frozen=True)
class Lemma:
    """A proved step, with expressions put in for some of its symbols."""

    claim: Boolean
    conditions: Conditions
    values: Mapping[Symbol, Expr] = field(default_factory=dict)


@dataclass(frozen=True)
class Step:
    """One checked step of a derivation."""

    number: int
    why: str
    shown: tuple[Basic | str, ...]  # a chain such as (a, "=", b, "<=", c), a formula, or words
    where: Conditions
    uses: tuple[int, ...] = ()
    lemma: Lemma = field(default=Lemma(sp.true, ()), repr=False)

    def at(self, values: Mapping[Symbol, Expr | int]) -> Instance:
        """This step with other expressions for its symbols, to be passed to `using=`."""
        claim, conditions = self.lemma.claim, self.lemma.conditions
        symbols = sp.Tuple(claim, *conditions).free_symbols
        for symbol in values:
            if symbol not in symbols:
                raise SurrogateError(
                    f"Step {self.number} says nothing about {symbol!r}. Its symbols are: "
                    f"{', '.join(sorted(map(str, symbols))) or 'none'}."
                )
        return Instance(self, Lemma(claim, conditions, {s: exact(v) for s, v in values.items()}))


@dataclass(frozen=True)
class Instance:
    """The result of `Step.at`."""

    step: Step
    lemma: Lemma
