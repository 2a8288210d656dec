"""What a guide is asked about a family, and the checks on its settings and regions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from surrogate.errors import SurrogateError
from surrogate.formulas import nodes
from surrogate.formulas.reader import read_expression
from surrogate.formulas.trees import substitute
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.families.cases import Case, explore
from surrogate.kernel.families.splitting import is_met
from surrogate.kernel.families.unknowns import Unknowns
from surrogate.kernel.prover import Prover, require
from surrogate.kernel.splitting import RELATIONS, UndefinedError, value_at
from surrogate.kernel.terms import ZERO

Setting = dict[Any, Any]
"""A value for each parameter, as SymPy symbols and numbers."""


@dataclass(frozen=True)
class FamilyGoal:
    text: str
    unknowns: Unknowns


@dataclass(frozen=True)
class FormGoal(FamilyGoal):
    """Steps: ("pieces",), or ("scaled", k, s) for a formula that is c·φ₀(k·m + s) + b."""

    expr: Any


@dataclass(frozen=True)
class SettingGoal(FamilyGoal):
    """Steps: ("at", value, …), in the order of the parameters. The cases say where to look."""

    cases: Sequence[Case]


@dataclass(frozen=True)
class RegionGoal(FamilyGoal):
    """Steps: ("region", clause, …). A clause lists [left, relation, right] that all hold."""

    inside: Sequence[Case]
    outside: Sequence[Case]


def read(text: str, symbols: Sequence[Any] = ()) -> Any:
    try:
        return read_expression(text, symbols)
    except SurrogateError as error:
        raise UndecidedError(f"a step could not be read: {error}") from None


def allowed_setting(goal: SettingGoal, assumption: Any, values: Sequence[str]) -> Setting:
    """The values that a step names, which the ordinary prover finds to meet the assumption."""
    parameters = goal.unknowns.parameters
    require(len(values) == len(parameters), "a setting has the wrong number of values")
    setting = dict(zip(parameters, map(read, values), strict=True))
    try:
        for value in setting.values():
            value_at(goal.unknowns.prover, value, ZERO)
        met = (sympy.S.One, substitute(assumption, setting)), (sympy.S.Zero, sympy.true)
        allowed = bool(value_at(goal.unknowns.prover, nodes.piecewise(*met), ZERO))
    except UndefinedError:
        allowed = False
    require(allowed, "the assumption does not allow the setting")
    return setting


def exact_region(prover: Prover, goal: RegionGoal, *clauses: Sequence[Sequence[str]]) -> Any:
    """A union of clauses that holds throughout the cases inside, and nowhere in the others."""
    symbols = list(goal.unknowns.parameters)

    def comparison(left: str, relation: str, right: str) -> Any:
        require(relation in RELATIONS, "a relation is not known")
        return nodes.compare(relation, read(left, symbols), read(right, symbols))

    parts = (nodes.connect(sympy.And, *(comparison(*item) for item in c)) for c in clauses)
    region = nodes.connect(sympy.Or, *parts)
    for expected, cases in ((True, goal.inside), (False, goal.outside)):
        for case in cases:
            answers = explore(case, lambda part: is_met(part, region))
            require(all(met == expected for _, met in answers), "the condition is not exact")
    return region
