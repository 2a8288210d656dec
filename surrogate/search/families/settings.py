"""Finding simple values of the parameters within some cases."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import sympy
from flint import fmpq

from surrogate.formulas.printing import plain
from surrogate.kernel.families.facts import Fact, all_of, any_of, has_sign, possible, solve
from surrogate.kernel.families.goals import SettingGoal
from surrogate.kernel.families.ratios import Ratio
from surrogate.kernel.families.unknowns import Unknowns
from surrogate.kernel.prover import Step
from surrogate.search.families.borders import borders, solved

_SIMPLE = ("1", "2", "1/2", "0", "-1", "3", "1/4", "3/2", "3/4", "-1/2", "-2", "10", "1/10")
SIMPLE = [Ratio(fmpq(text)) for text in _SIMPLE]
ATTEMPTS = 6


def steps(goal: SettingGoal) -> Iterator[Step]:
    """Each attempt starts further along the simple values. A test of definedness is cheap."""
    unknowns, seen = goal.unknowns, set()
    within = any_of(all_of(case.facts) for case in goal.cases)
    for attempt in range(len(SIMPLE) if "no loss" in goal.text else ATTEMPTS):
        facts, values = frozenset({within}), []
        for position, parameter in enumerate(unknowns.parameters.values()):
            start = attempt * (position + 1) % len(SIMPLE)
            for value in _values(goal, position + 1, facts, start):
                fixed = facts | unknowns.facts(value) | {has_sign(parameter - value, 0)}
                if possible(fixed):
                    facts = fixed
                    values.append(plain(unknowns.expression(value)))
                    break
        if len(values) == len(unknowns.parameters) and tuple(values) not in seen:
            seen.add(tuple(values))
            yield ("at", *values)


def _values(goal: SettingGoal, index: int, facts: frozenset[Fact], start: int) -> Iterator[Ratio]:
    """Simple values, then values near z3's own, then the ends of the cases."""
    yield from SIMPLE[start:] + SIMPLE[:start]
    unknowns = goal.unknowns
    value = model_value(solve(all_of(facts)), index)
    near = Fraction((value.approx(30) if _is_algebraic(value) else value).as_fraction())
    for digits in (0, 1, 2, 3, 6, 12):
        for step in (0, 1, -1):
            yield Ratio(round(near * 10**digits) + step, 10**digits)
    for border in borders(unknowns, goal.cases):
        if (line := solved(unknowns, border)) and line[0] == unknowns.table[index].meaning:
            yield -line[2] / line[1]
    yield from _exactly(unknowns, value)


def _is_algebraic(value: Any) -> bool:
    return hasattr(value, "approx")


def _exactly(unknowns: Unknowns, value: Any) -> Iterator[Ratio]:
    """z3's value, if it is rational or solves a quadratic."""
    if not _is_algebraic(value):
        yield Ratio(fmpq(value.as_string()))
    elif len(coefficients := [sympy.Rational(c.as_string()) for c in value.poly()]) == 3:
        c, b, a = coefficients
        for side in (1, -1):
            yield unknowns.number((side * sympy.sqrt(b * b - 4 * a * c) - b) / (2 * a))


def model_value(model: Any, index: int) -> Any:
    import z3

    return model.eval(z3.Real(f"v{index}", model.ctx), model_completion=True)
