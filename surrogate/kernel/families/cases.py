"""Cases: sets of parameter values on which every sign that a computation asks for is fixed.

A question is ordinary code that asks its case for signs. When a sign could go more than one way,
the case forks and the question is asked again of each part, so the parts always cover the whole.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any, TypeVar

from surrogate.kernel.budget import UndecidedError, tick
from surrogate.kernel.families.facts import Fact, has_sign, possible
from surrogate.kernel.families.ratios import SIZE, Ratio, factor, variable
from surrogate.kernel.families.unknowns import FIRST_ROOT, End, Unknowns
from surrogate.kernel.prover import require
from surrogate.kernel.splitting import RELATIONS, UndefinedError

T = TypeVar("T")
MOST_CASES = 600


class _ForkError(Exception):
    """Replaces the case at hand by its parts. With none, the case does not occur."""

    def __init__(self, parts: list[Case]) -> None:
        self.parts = parts


class UndefinedCaseError(UndecidedError):
    """The formula seems to have no value somewhere in this case."""

    def __init__(self, case: Case) -> None:
        super().__init__("a formula may be undefined for some values of the parameters")
        self.case = case


class Case:
    """The values that satisfy some facts."""

    def __init__(self, unknowns: Unknowns) -> None:
        self.unknowns = unknowns
        self.facts: frozenset[Fact] = frozenset()
        self.borders: tuple[Ratio, ...] = ()
        """The polynomials at whose signs this case was parted from others."""
        self.roots: tuple[tuple[Ratio, End, End], ...] = ()
        self._signs: dict[Ratio, tuple[int, ...]] = {}
        self._memory: dict[object, Any] = {}

    def copy(self) -> Case:
        twin = copy(self)
        twin._signs, twin._memory = dict(self._signs), dict(self._memory)
        return twin

    def recall(self, key: object, compute: Callable[[], T]) -> T:
        """Work something out once. It stays true in every part of the case."""
        if key not in self._memory:
            self._memory[key] = compute()
        found: T = self._memory[key]
        return found

    def sign(self, value: End) -> int:
        return self._classify(value, lambda found: found)

    def holds(self, left: End, relation: str, right: End) -> bool:
        """A comparison. It forks no further than is needed to answer it."""
        if isinstance(left, Ratio) and isinstance(right, Ratio):
            return self._classify(left - right, lambda found: bool(RELATIONS[relation](found, 0)))
        a, b = (end if isinstance(end, float) else 0.0 for end in (left, right))
        return bool(RELATIONS[relation](a, b))

    def is_zero(self, value: Ratio) -> bool:
        return self._classify(value, lambda found: found == 0)

    def insist(self, truth: bool) -> None:
        """Drop the case if it contradicts what is known by other means."""
        if not truth:
            raise _ForkError([])

    def root(self, polynomial: Ratio, lo: End, hi: End) -> Ratio:
        """A variable for the zero of a polynomial in m that has exactly one in (lo, hi)."""
        if (polynomial, lo, hi) not in self.roots:
            index = FIRST_ROOT + len(self.roots)
            require(index < SIZE, "the formula has too many irrational breakpoints")
            new = variable(index)
            signs = [(polynomial.at(new), 0)]
            signs += [(new - end, s) for end, s in ((lo, 1), (hi, -1)) if isinstance(end, Ratio)]
            for value, found in signs:
                self.facts |= self.unknowns.facts(value) | {has_sign(value, found)}
            self.roots += ((polynomial, lo, hi),)
        return variable(FIRST_ROOT + self.roots.index((polynomial, lo, hi)))

    def _classify(self, value: End, outcome: Callable[[int], T]) -> T:
        """The outcome for the sign of a value, which is the product of its factors' signs."""
        if isinstance(value, float):
            return outcome(1 if value > 0 else -1)
        if (rational := value.rational) is not None:
            return outcome((rational > 0) - (rational < 0))
        size, powers = factor(value)
        if any(self._options(base) == (0,) for base, _ in powers):
            return outcome(0)
        *others, (last, n) = sorted(powers, key=lambda power: len(self._options(power[0])))
        found = 1 if size > 0 else -1
        for base, k in others:
            found *= self._decide(base, _raised(k))
        return self._decide(last, lambda s: outcome(found * _raised(n)(s)))

    def _options(self, polynomial: Ratio) -> tuple[int, ...]:
        if polynomial not in self._signs:
            self._signs[polynomial] = self._possible(polynomial, (1, -1, 0))
        return self._signs[polynomial]

    def _possible(self, polynomial: Ratio, signs: tuple[int, ...]) -> tuple[int, ...]:
        facts = self.facts | self.unknowns.sign_facts(polynomial)
        return tuple(s for s in signs if possible(facts | {has_sign(polynomial, s)}))

    def _decide(self, polynomial: Ratio, outcome: Callable[[int], T]) -> T:
        signs = self._options(polynomial)
        if len(set(map(outcome, signs))) > 1:  # Later facts may have ruled some out.
            signs = self._signs[polynomial] = self._possible(polynomial, signs)
        outcomes = list(dict.fromkeys(map(outcome, signs)))
        if len(outcomes) == 1:
            return outcomes[0]
        groups = (tuple(s for s in signs if outcome(s) == one) for one in outcomes)
        raise _ForkError([self._part(polynomial, group) for group in groups])

    def _part(self, polynomial: Ratio, signs: tuple[int, ...]) -> Case:
        part = self.copy()
        part.facts |= self.unknowns.sign_facts(polynomial) | {has_sign(polynomial, *signs)}
        part.borders += (polynomial,)
        part._signs[polynomial] = signs
        return part


def _raised(n: int) -> Callable[[int], int]:
    return lambda found: found if n % 2 else abs(found)


def explore(start: Case, question: Callable[[Case], T]) -> list[tuple[Case, T]]:
    """Parts that cover a case, each with the answer that holds throughout it."""
    answers: list[tuple[Case, T]] = []
    pending = [start.copy()]
    while pending:
        tick()
        require(len(answers) + len(pending) <= MOST_CASES, "the parameters have too many cases")
        case = pending.pop()
        try:
            answers.append((case, question(case)))
        except _ForkError as fork:
            pending += reversed(fork.parts)
        except UndefinedError:
            raise UndefinedCaseError(case) from None
    return answers
