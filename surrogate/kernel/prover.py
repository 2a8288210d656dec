"""Goals, steps, and the loop that checks one against the other.

The kernel never chooses a step. A guide proposes them: `check` guides by searching, and `verify`
by reading a certificate. A wrong proposal can only fail.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import Any, NamedTuple, Protocol, TypeVar

from surrogate.kernel.budget import UndecidedError, tick
from surrogate.kernel.points import Point, name
from surrogate.kernel.terms import Term

Step = tuple[Any, ...]
"""The name of a rule, then its arguments: integers, rationals as text, or lists of these."""
T = TypeVar("T")
DEEPEST = 90


class Goal(Protocol):
    @property
    def text(self) -> str:
        """States the goal, and identifies it."""


class Question(NamedTuple):
    """A goal about a term that is analytic on the open interval (lo, hi)."""

    kind: str
    term: Term
    lo: Point
    hi: Point

    @property
    def text(self) -> str:
        return f"{self.kind} of {self.term.text} on ({name(self.lo)}, {name(self.hi)})"


Guide = Callable[["Prover", Any], Iterable[Step]]


class Prover:
    """Settles goals, each at most once, and keeps the step that settled each."""

    def __init__(self, guide: Guide) -> None:
        self.guide = guide
        self.steps: dict[str, Step] = {}
        self._answers: dict[str, Any] = {}
        self._open: set[str] = set()
        self._prefix = ""

    def within(self, label: str) -> Prover:
        """A prover for another formula, whose steps are kept with these under a label."""
        inner = copy(self)
        inner._prefix += f"{label}: "
        return inner

    def key(self, goal: Goal) -> str:
        return self._prefix + goal.text

    def settle(self, goal: Goal, rules: Mapping[str, Callable[..., T]]) -> T:
        """Apply the first proposed step that its rule accepts."""
        text = self.key(goal)
        if text not in self._answers:
            if text in self._open or len(self._open) > DEEPEST:
                raise UndecidedError("a proof went round in a circle, or too deep")
            self._open.add(text)
            try:
                self._answers[text] = self._attempt(goal, rules)
            finally:
                self._open.remove(text)
        answer: T | UndecidedError = self._answers[text]
        if isinstance(answer, UndecidedError):
            raise answer.with_traceback(None)
        return answer

    def known(self, goal: Goal) -> Any:
        """The answer to a goal if it has been settled, and otherwise None."""
        return self._answers[key] if (key := self.key(goal)) in self.steps else None

    def _attempt(self, goal: Goal, rules: Mapping[str, Callable[..., T]]) -> T | UndecidedError:
        failure = None
        for step in self.guide(self, goal):
            tick()
            try:
                answer = rules[step[0]](self, goal, *step[1:])
            except UndecidedError as error:
                failure = error
            else:
                self.steps[self.key(goal)] = step
                return answer
        return failure or UndecidedError("none of the prover's rules applies")


def require(condition: object, otherwise: str) -> None:
    """Reject a step whose side condition fails."""
    if not condition:
        raise UndecidedError(otherwise)
