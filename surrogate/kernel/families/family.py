"""A loss with parameters, and what it takes to prove or refute a property for all their values."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import sympy

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import plain, pretty
from surrogate.formulas.symbols import m
from surrogate.formulas.trees import substitute
from surrogate.kernel.analysis import Analysis
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.families import goals
from surrogate.kernel.families.cases import Case, UndefinedCaseError, explore
from surrogate.kernel.families.goals import FormGoal, RegionGoal, Setting, SettingGoal
from surrogate.kernel.families.members import ACCOUNTS, Member
from surrogate.kernel.families.piecewise import Piecewise
from surrogate.kernel.families.scaled import Frame, Scaled
from surrogate.kernel.families.scaling import Scaling
from surrogate.kernel.families.splitting import NotRationalError, is_composed, is_met, value_of
from surrogate.kernel.families.unknowns import Unknowns
from surrogate.kernel.points import Point
from surrogate.kernel.prover import Prover, require
from surrogate.kernel.rulebook import RULES
from surrogate.kernel.splitting import UndefinedError

T = TypeVar("T")
View = Callable[[Case], Member]
"""Gives the loss in a case, or in any part of that case."""


class FamilyDecision(NamedTuple):
    """Whether a property holds for every allowed value, or None if it applies to none.

    A refutation has a setting, and the ordinary prover's witness at that setting. Its `holds_when`
    is the exact condition under the assumption (`false` if there is no value), or None if unknown.
    """

    holds: bool | None
    reason: str
    witness: tuple[Point, ...] | None = None
    holds_when: Any = None
    setting: Setting | None = None


class Answer(NamedTuple):
    case: Case
    holds: bool | None
    reason: str


class Family:
    """A formula with parameters, their assumption, and the prover that answers for them."""

    def __init__(self, expr: Any, assumption: Any, prover: Prover) -> None:
        self.expr, self.assumption, self.prover = expr, assumption, prover
        self.parameters = sorted((expr.free_symbols | assumption.free_symbols) - {m}, key=str)
        self.uses_z3 = False
        """Whether anything decided so far rests on z3."""
        self._has_sought_form = False
        self._analyses: dict[Any, Analysis] = {}
        self._decisions: dict[str, FamilyDecision] = {}

    def validate(self) -> None:
        """Raise if no value is allowed, or if the formula is found undefined for one that is."""
        self._views  # noqa: B018

    def decide(self, name: str) -> FamilyDecision:
        """Decide a property of the rulebook, or raise `UndecidedError`."""
        if name not in self._decisions:
            self._decisions[name] = self._decide(name)
        return self._decisions[name]

    @cached_property
    def _unknowns(self) -> Unknowns:
        return Unknowns(self.parameters, self.prover)

    @cached_property
    def _allowed(self) -> list[Case]:
        """Cases that cover the allowed values, of which there is proved to be one."""
        self.uses_z3 = True
        answers = explore(Case(self._unknowns), self._allows)
        if not (cases := [case for case, met in answers if met]):
            raise SurrogateError(
                f"No value satisfies the assumption {plain(self.assumption)}, so there is no loss "
                "to check; loosen or correct it."
            )
        self._find("values that the assumption allows", cases, lambda setting: None)
        return cases

    def _allows(self, case: Case) -> bool:
        """The assumption allows no value at which it has no meaning, as 1/a > 1 has none at 0."""
        try:
            return is_met(case, self.assumption)
        except UndefinedError:
            require(not _may_misjudge(self.assumption), "the assumption is not always defined")
            return False

    @cached_property
    def _views(self) -> list[tuple[Case, View]] | None:
        """The loss in each of some cases that cover the allowed values, if it has a known form.

        An attempt that ran out of time is not repeated, or it would starve every refutation.
        """
        allowed = self._allowed
        if self._has_sought_form:
            return None
        self._has_sought_form = True
        goal = FormGoal("the form of the family", self._unknowns, self.expr)
        with suppress(UndecidedError):
            return self.prover.settle(goal, {"pieces": self._split, "scaled": self._split})
        for case in allowed:
            try:
                explore(case, lambda part: value_of(part, self.expr))
            except UndefinedCaseError as error:
                self._seek_undefined([error.case])
            except UndecidedError:
                break
        self._seek_undefined(allowed)
        return None

    def _split(self, prover: Prover, goal: FormGoal, *line: str) -> list[tuple[Case, View]]:
        inner = [goals.read(text, self.parameters) for text in line]

        def view(case: Case) -> View:
            with suppress(NotRationalError):
                Piecewise(case, self.expr).spans()
                return partial(Piecewise, expr=self.expr)
            require(len(inner) == 2, "the formula is not piecewise polynomial")
            scaling = Scaling(case, *inner)
            scale, expr, offset = scaling.outermost(self.expr)
            frame = Frame(scale, self._analysis(expr), scaling.rate, scaling.shift, offset)
            frame.core.cells  # noqa: B018 (raises where it is undefined)
            return partial(Scaled, expr=self.expr, frame=frame)

        try:
            return [found for case in self._allowed for found in explore(case, view)]
        except UndefinedCaseError as error:
            self._seek_undefined([error.case])
            raise

    def _analysis(self, expr: Any) -> Analysis:
        """The ordinary prover's view of a formula without parameters."""
        if expr not in self._analyses:
            self._analyses[expr] = Analysis(expr, self.prover.within(plain(expr)))
        return self._analyses[expr]

    def _member(self, setting: Setting) -> Analysis:
        try:
            return self._analysis(substitute(self.expr, setting))
        except SurrogateError as error:  # A Piecewise has no branch left, or a number is too big.
            kind = UndefinedError if "undefined" in str(error) else UndecidedError
            raise kind(str(error)) from None

    def _find(self, what: str, cases: Sequence[Case], check: Callable[[Setting], T]) -> T:
        """The result of a check that passes at some allowed setting."""

        def rule(prover: Prover, goal: SettingGoal, *values: str) -> T:
            setting = goals.allowed_setting(goal, self.assumption, values)
            try:
                return check(setting)
            except UndefinedError as error:
                raise UndefinedError(
                    f"The assumption {plain(self.assumption)} allows {_told(setting, plain)}, "
                    f"where the loss is not defined; exclude that, or mend the formula. {error}"
                ) from None

        return self.prover.settle(SettingGoal(what, self._unknowns, cases), {"at": rule})

    def _seek_undefined(self, cases: Sequence[Case]) -> None:
        """Raise if the ordinary prover finds the loss undefined at some setting in these cases."""

        def check(setting: Setting) -> None:
            self._member(setting).cells  # noqa: B018 (raises where it is undefined)
            raise UndecidedError("the formula is defined there")

        where = [sorted(case.facts) for case in cases]
        with suppress(UndecidedError):
            self._find(f"values with no loss among {where}", cases, check)

    def _answers(self, name: str) -> list[Answer]:
        def ask(view: View, case: Case) -> Answer:
            member = view(case)
            holds = member.decide(name)
            return Answer(case, holds, member.account(name) if holds else "")

        def by_form(case: Case) -> Answer:
            evident = name == "continuous" and is_composed(case, self.expr)
            require(evident, "no rule covers this family; fix its parameters")
            return Answer(case, True, "φ is composed of continuous functions")

        if (views := self._views) is None:
            return [found for case in self._allowed for _, found in explore(case, by_form)]
        return [found for case, view in views for _, found in explore(case, partial(ask, view))]

    def _decide(self, name: str) -> FamilyDecision:
        allowed = self._allowed
        try:
            answers = self._answers(name)
        except UndecidedError as doubt:
            with suppress(UndecidedError):
                return _unmapped(self._refute(name, allowed, False))
            raise doubt from None
        outcomes, always = {answer.holds for answer in answers}, "for every allowed value"
        require(outcomes, "no case is left")
        if outcomes == {True}:
            reason, *others = {answer.reason for answer in answers}
            return FamilyDecision(True, f"{always}, {ACCOUNTS[name] if others else reason}")
        if outcomes == {None}:
            reason = "φ is unbounded below, so the risk has no finite infimum"
            return FamilyDecision(None, f"{always}, {reason}")
        failure = False if False in outcomes else None
        found = self._refute(name, [a.case for a in answers if a.holds is failure], failure)
        if True not in outcomes:
            reason = f"it holds for no allowed value; {found.reason}"
            return found._replace(reason=reason, holds_when=sympy.false)
        return self._mapped(name, answers, found)

    def _refute(self, name: str, cases: Sequence[Case], outcome: bool | None) -> FamilyDecision:
        def check(setting: Setting) -> FamilyDecision:
            holds, reason, witness = self._member(setting).decide(RULES[name])
            require(holds is outcome, "no allowed value was found at which it fails")
            reason = f"with {_told(setting, pretty)}, {reason}"
            return FamilyDecision(False, reason, witness, None, setting)

        return self._find(f"values for which {name} fails", cases, check)

    def _mapped(self, name: str, answers: list[Answer], found: FamilyDecision) -> FamilyDecision:
        inside, outside = ([a.case for a in answers if bool(a.holds) is x] for x in (True, False))
        goal = RegionGoal(f"the values for which {name} holds", self._unknowns, inside, outside)
        try:
            with allowance(math.inf):  # The refutation stands even if the time runs out here.
                region = self.prover.settle(goal, {"region": goals.exact_region})
        except UndecidedError:
            return _unmapped(found)
        reason = f"it holds exactly when {pretty(region)}; {found.reason}"
        return found._replace(reason=reason, holds_when=region)


def _may_misjudge(assumption: Any) -> bool:
    """Whether a value may be allowed though one comparison in the assumption has no meaning."""
    powers = assumption.atoms(sympy.Pow)
    return bool(assumption.has(sympy.Or) or any(not power.exp.is_Rational for power in powers))


def _told(setting: Setting, written: Callable[[Any], str]) -> str:
    return ", ".join(f"{symbol} = {written(value)}" for symbol, value in setting.items())


def _unmapped(found: FamilyDecision) -> FamilyDecision:
    return found._replace(reason=f"{found.reason}; whether it holds at other values is unknown")
