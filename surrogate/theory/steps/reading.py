"""What a user passes to a step, as SymPy trees. Whatever was decided on the way in is refused."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import sympy as sp
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import pretty
from surrogate.formulas.reader import read_condition, read_expression
from surrogate.formulas.trees import substitute
from surrogate.losses.loss import Loss
from surrogate.theory.steps.statements import Conditions, exact, requirements

RELATIONS = {"=": "==", "≠": "!=", "≤": "<=", "≥": ">="} | {
    relation: relation for relation in ("==", "!=", "<", "<=", ">", ">=")
}


def each(items: object) -> Iterable[object]:
    return items if isinstance(items, list | tuple) else (items,)


def prose(text: object) -> str:
    if not isinstance(text, str):
        raise SurrogateError(
            f'{text} stands where words are expected. Write step("why", left, "<=", right).'
        )
    return " ".join(text.split())


def term(given: object, symbols: Sequence[Symbol]) -> Expr:
    if isinstance(given, Loss):
        return given.expr
    result = read_expression(given, symbols) if isinstance(given, str) else exact(given)
    if not isinstance(result, Expr):
        raise SurrogateError(f"{given} is not an expression. Use holds() for a statement.")
    return result


def ranges_of(*terms: object) -> Conditions:
    """What the losses among some terms assume of their parameters."""
    return tuple(x.assumption for x in terms if isinstance(x, Loss) and x.parameters)


def chain(parts: Sequence[Any], symbols: Sequence[Symbol]) -> list[Any]:
    """Expressions, with a relation between each and the next."""
    if len(parts) < 3 or len(parts) % 2 == 0 or any(str(r) not in RELATIONS for r in parts[1::2]):
        raise SurrogateError(
            f"The chain {parts} must alternate expressions with =, !=, <, <=, > or >=. "
            'Write step("why", left, "<=", right).'
        )
    read = [RELATIONS[x] if i % 2 else term(x, symbols) for i, x in enumerate(parts)]
    for i in range(1, len(parts), 2):
        if "=" in read[i] and read[i] != "!=":
            require_two_sides(parts[i - 1], parts[i + 1])
    return read


def require_two_sides(left: object, right: object) -> None:
    """Refuse a step that SymPy has already taken, since it turns m/m = 1 into 1 = 1."""
    if isinstance(left, Basic) or isinstance(right, Basic):
        sides = [x.expr if isinstance(x, Loss) else x for x in (left, right)]
        if sides[0] == sides[1]:
            raise SurrogateError(
                f"Both sides arrived as {pretty(exact(sides[0]))}, so nothing is left to check. "
                "SymPy simplifies as Python builds an expression, and it may lose a domain or "
                'misjudge a constant. Write the side as text, such as "m/m", to keep it whole.'
            )


def _boolean(given: object, symbols: Sequence[Symbol]) -> Basic:
    if not isinstance(given, str):
        return exact(given)
    condition, by_name = read_condition(given), {symbol.name: symbol for symbol in symbols}
    return substitute(condition, {x: by_name.get(x.name, x) for x in condition.free_symbols})


def conditions(where: object, symbols: Sequence[Symbol]) -> Conditions:
    """Conditions in order. In a conjunction, those that are always defined guard the others."""
    read: list[Boolean] = []
    for given in each(where):
        condition = _boolean(given, symbols)
        if isinstance(given, bool):
            raise SurrogateError(
                f"A condition is just {given}, as Python answers == and != at once. Write Eq(m, 1) "
                'for m == 1 and Ne(m, 0) for m != 0, or text such as "m != 0".'
            )
        if not isinstance(condition, Boolean) or condition.is_Symbol or condition is sp.false:
            raise SurrogateError(
                f"The condition {condition} cannot be met. Write a comparison such as m > 0."
            )
        parts = condition.args if isinstance(condition, sp.And) else [condition]
        read += sorted(parts, key=lambda part: len(list(requirements(part))))
    return tuple(condition for condition in read if condition is not sp.true)


def statement(given: object, symbols: Sequence[Symbol]) -> Boolean:
    result = _boolean(given, symbols)
    if not isinstance(result, Boolean) or result.is_Atom:
        raise SurrogateError(
            f"The statement is just {result}: Python or SymPy evaluated it before it could "
            'be checked. Write step("why", left, ">=", right), which compares nothing early.'
        )
    return result
