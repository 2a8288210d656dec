"""A derivation: prose, assumptions, and steps that are each proved as they are written."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias

import sympy as sp
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import pretty
from surrogate.formulas.symbols import m
from surrogate.losses.loss import Loss, LossLike, as_loss
from surrogate.theory import signs
from surrogate.theory.report import check
from surrogate.theory.steps import reading, writing
from surrogate.theory.steps.deciding import Point, decide
from surrogate.theory.steps.statements import (
    Conditions,
    Instance,
    Lemma,
    Step,
    compare,
    declared,
    differentiate,
    requirements,
)

Term: TypeAlias = Expr | Loss | Fraction | int | str
Where: TypeAlias = Boolean | str | Sequence[Boolean | str]
Using: TypeAlias = Step | Instance | Sequence[Step | Instance]


class StepError(SurrogateError):
    """A step that is false (`status` "refuted") or could not be decided ("unknown")."""

    def __init__(
        self, message: str, derivation: Derivation, status: str, witness: Point | None
    ) -> None:
        super().__init__(message)
        self.derivation = derivation  # the steps that came before
        self.status = status
        self.witness = witness


class Derivation:
    """A chain of reasoning in which a false or undecided step raises `StepError`.

    A step holds for all real values of its symbols that meet the assumptions and its own `where`.
    Both sides must be defined there. Text is read as a formula in `symbols`.

    >>> d = Derivation("The squared hinge is above the 0/1 loss")
    >>> wrong = d.step("A mistake costs 1 or more.", "max(0, 1 - m)^2", ">=", 1, where=m <= 0)
    >>> right = d.step("So does every other point?", "max(0, 1 - m)^2", ">=", 1)
    Traceback (most recent call last):
    surrogate.theory.steps.derivation.StepError: Step 2 is false: ...
    """

    def __init__(self, title: str, *, symbols: Sequence[Symbol] = (m,)) -> None:
        self.title = title
        self.symbols = tuple(symbols)
        self.entries: list[Step | Conditions | str] = []
        self.assumptions: Conditions = ()

    @property
    def steps(self) -> list[Step]:
        """The checked steps so far."""
        return [entry for entry in self.entries if isinstance(entry, Step)]

    def note(self, text: str) -> None:
        """Add a paragraph of commentary, which is not checked."""
        self.entries.append(reading.prose(text))

    def assume(self, *conditions: Boolean | str) -> None:
        """Add conditions under which all later steps are taken. They must not be contradictory."""
        added = reading.conditions(conditions, self.symbols)
        self._context(added)
        self.assumptions += added
        self.entries.append(added)

    def step(
        self, why: str, *chain: Term | tuple[Term, ...], where: Where = (), using: Using = ()
    ) -> Step:
        """Prove each link of a chain, such as `a, "=", b, "<=", c`.

        The chain may also come as one tuple. `using` lends earlier steps, or their instances
        `step.at({m: y*f})`, to the proof.
        """
        parts: Any = chain[0] if len(chain) == 1 and isinstance(chain[0], tuple) else chain
        shown = reading.chain(parts, self.symbols)
        links = [compare(*shown[i : i + 3]) for i in range(0, len(shown) - 1, 2)]
        return self._take(
            why, shown, links, (*reading.ranges_of(*parts), *reading.each(where)), using
        )

    def holds(self, why: str, claim: Boolean, *, where: Where = (), using: Using = ()) -> Step:
        """Prove a statement made of comparisons with And, Or, Not, Implies and Equivalent."""
        statement = reading.statement(claim, self.symbols)
        return self._take(why, [statement], [statement], where, using)

    def iff(
        self, why: str, left: Boolean, right: Boolean, *, where: Where = (), using: Using = ()
    ) -> Step:
        """Prove that two statements hold at exactly the same points."""
        reading.require_two_sides(left, right)
        left, right = (reading.statement(side, self.symbols) for side in (left, right))
        both_ways = [sp.Implies(*pair, evaluate=False) for pair in ((left, right), (right, left))]
        return self._take(why, [left, "iff", right], both_ways, where, using)

    def derivative(
        self, why: str, of: Term, by: Symbol, equals: Term, *, where: Where = (), order: int = 1
    ) -> Step:
        """Prove that an expression with no branches is differentiable, with this derivative."""
        function, result = reading.term(of, self.symbols), reading.term(equals, self.symbols)
        if not isinstance(by, Symbol) or not isinstance(order, int) or order < 1:
            raise SurrogateError(
                f"Cannot differentiate {order!r} times by {by!r}. Pass a Symbol, and an order "
                "of 1 or more."
            )
        own = reading.conditions((*reading.ranges_of(of), *reading.each(where)), self.symbols)
        self._defined(function, self._context(own, function, by), smooth=True)
        shown = [sp.Derivative(function, (by, order), evaluate=False), "==", result]
        return self._take(
            why, shown, [compare(differentiate(function, by, order), "==", result)], own, ()
        )

    def limit(self, why: str, of: Term, at: Term, equals: Term, *, side: int = 0) -> Step:
        """Prove the limit of an expression in one symbol: from both sides, or `side` −1 or +1."""
        function, point, claimed = (reading.term(x, self.symbols) for x in (of, at, equals))
        if side not in (-1, 0, 1):
            raise SurrogateError(
                f"side is {side!r}, but it must be -1 (from below), +1 (from above) or 0 (both)."
            )
        if len(function.free_symbols) != 1 or point.free_symbols or claimed.free_symbols:
            raise SurrogateError(
                f"The limit of {function} at {point} must be in exactly one symbol, with constants "
                "for the point and the value. Substitute numbers for any other symbol."
            )
        (x,) = function.free_symbols
        if declared(x):
            raise SurrogateError(
                f"{x} is declared with a sign, so SymPy may have simplified {function} for one "
                "side only. Declare it with real=True to take a limit."
            )
        try:
            found = signs.limit(function, point, side)
        except SurrogateError as error:
            self._stop(str(error), "unknown")
        infinite = {found, claimed} & {sp.oo, -sp.oo}
        if infinite and found != claimed:
            self._stop(f"the limit is {pretty(found)}, not {pretty(claimed)}", "refuted", {})
        if not infinite:
            self._prove(compare(found, "==", claimed), (), ())
        direction = {1: "+", -1: "-"}.get(side, "+-")
        return self._add(why, [sp.Limit(function, x, point, direction), "==", claimed])

    def has(self, why: str, loss: LossLike, name: str) -> Step:
        """Prove that a loss has a property of `check`, such as "convex" or "not smooth"."""
        loss, negated = as_loss(loss), name.startswith("not ")
        if negated:
            _ = loss.shape  # With free parameters, "refuted" would speak of only some values.
        verdict, words = check(loss)[name.removeprefix("not ")], name.replace("_", " ")
        if verdict.status != ("refuted" if negated else "proved"):
            status = "unknown" if verdict.status == "unknown" else "refuted"
            self._stop(f'"{words}" for φ(m) = {pretty(loss.expr)}: {verdict.reason}', status)
        shown = [sp.Function("φ")(m), "==", loss.expr]
        where = (loss.assumption,) if loss.parameters else ()
        return self._add(f"{why} Verdict: {words}, as {verdict.reason}.", shown, where)

    def latex(self) -> str:
        """The derivation as a section of LaTeX. `latex_document` makes a whole handout."""
        return writing.latex_section(self.title, self.entries)

    def __str__(self) -> str:
        return writing.Page().section(self.title, self.entries)

    def _context(self, where: Conditions, *about: Basic) -> Conditions:
        """All the conditions on a step, once they are seen to be defined and not contradictory."""
        symbols = sorted(Basic(*self.assumptions, *where, *about).free_symbols, key=str)
        names = [str(symbol) for symbol in symbols]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise SurrogateError(
                f"Two different symbols are both called {twice[0]}. Declare it once, with "
                "real=True, and use that object throughout (surrogate.m is the margin)."
            )
        context = (*(sign for symbol in symbols for sign in declared(symbol)), *self.assumptions)
        for condition in where:
            self._defined(condition, context)
            context += (condition,)
        if where and decide(sp.false, context).proved:
            raise SurrogateError(
                f"No point meets {writing.conditions(context)}, so anything would follow. "
                "Remove or correct one of these conditions."
            )
        return context

    def _defined(self, node: Basic, context: Conditions, *, smooth: bool = False) -> None:
        for part, needed, guard in dict.fromkeys(requirements(node, smooth=smooth)):
            outcome = decide(needed, (*context, *guard))
            if not outcome.proved:
                what = f"{pretty(part)} is {'differentiable' if smooth else 'defined'}"
                self._fail(what, outcome.witness)

    def _prove(self, goal: Boolean, context: Conditions, lemmas: Sequence[Lemma]) -> None:
        self._defined(goal, context)
        outcome = decide(goal, context, lemmas)
        if not outcome.proved:
            self._fail(writing.statement(goal), outcome.witness)

    def _take(
        self, why: str, shown: list[Basic | str], goals: list[Boolean], where: object, using: Using
    ) -> Step:
        cited = [Instance(x, x.lemma) if isinstance(x, Step) else x for x in reading.each(using)]
        instances = [x for x in cited if isinstance(x, Instance)]
        if len(instances) < len(cited):
            raise SurrogateError(f"using={using!r} must be earlier steps, or their at() instances.")
        values = [value for x in instances for value in x.lemma.values.values()]
        own = reading.conditions(where, self.symbols)
        context = self._context(own, *goals, *values)
        for value in values:
            self._defined(value, context)
        for goal in goals:
            self._prove(goal, context, [x.lemma for x in instances])
        signs_shown = tuple(c for c in context if c not in (*self.assumptions, *own))
        uses = tuple(dict.fromkeys(x.step.number for x in instances if x.step in self.entries))
        return self._add(why, shown, signs_shown + own, uses, Lemma(sp.And(*goals), context))

    def _add(
        self,
        why: str,
        shown: list[Basic | str],
        where: Conditions = (),
        uses: tuple[int, ...] = (),
        lemma: Lemma | None = None,
    ) -> Step:
        number, lemma = len(self.steps) + 1, lemma or Lemma(sp.true, ())
        step = Step(number, reading.prose(why), tuple(shown), where, uses, lemma)
        self.entries.append(step)
        return step

    def _fail(self, what: str, witness: Point | None) -> NoReturn:
        if witness is None:
            remedy = "Split it into smaller steps, and lend them to it with using="
            self._stop(
                f"found neither a proof nor a counterexample for: {what}. {remedy}", "unknown"
            )
        point = ", ".join(f"{pretty(x)} = {pretty(value)}" for x, value in witness.items())
        self._stop(f'"{what}" fails' + (f" at {point}" if point else ""), "refuted", witness)

    def _stop(self, cause: str, status: str, witness: Point | None = None) -> NoReturn:
        word = "false" if status == "refuted" else "undecided"
        message = f"Step {len(self.steps) + 1} is {word}: {cause.removesuffix('.')}."
        raise StepError(message, self, status, witness)
