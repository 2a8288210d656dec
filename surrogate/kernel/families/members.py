"""The properties that follow from where a loss rises and falls, and from the levels it reaches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.families.cases import Case
from surrogate.kernel.families.curves import Arc, least
from surrogate.kernel.families.ratios import ONE, ZERO, Ratio
from surrogate.kernel.families.splitting import value_of
from surrogate.kernel.families.unknowns import End
from surrogate.kernel.prover import require

ACCOUNTS = {
    "continuous": "its pieces meet at every joint",
    "differentiable": "its pieces meet, with equal slopes, at every joint",
    "convex": "φ is continuous, φ″ ≥ 0 on each piece, and the slope falls at no joint",
    "strictly_convex": "φ is convex, and φ″ vanishes on no interval",
    "nonincreasing": "φ′ ≤ 0 on each piece, and φ never jumps up",
    "nonnegative": "φ ≥ 0 at its joints and turning points, and in its limits",
    "upper_bounds_zero_one": "φ ≥ 1 for m ≤ 0, and φ ≥ 0 for m > 0",
    "reaches_zero": "φ is zero at a joint or turning point, or changes sign between two",
    "penalizes_correct_far_points": "φ rises or jumps up somewhere past 0",
    "bounded": "each piece stays bounded towards both of its ends",
    "lipschitz": "φ is continuous and φ′ is bounded",
    "smooth": "φ is differentiable and φ″ is bounded",
    "calibrated": "at every η ≠ 1/2, a score of the right sign beats all those of the wrong sign",
    "strongly_convex": "φ is convex, and φ″ has a positive infimum",
    "twice_differentiable": "φ, φ′ and φ″ agree at every joint",
    "locally_lipschitz": "φ is continuous, and φ′ is bounded near every point",
    "bounded_below": "each piece stays bounded below towards both of its ends",
    "attains_minimum": "φ takes a value that none of its other values or limits is below",
    "clippable": "far enough out, neither φ(b) nor φ(−b) falls as b grows",
    "symmetric": "φ(m) + φ(−m) = 2φ(0) for every m",
    "recovers_probabilities": "φ is convex, and differentiable at every score that can be optimal",
}


_NO_RULE = "no rule covers this non-convex loss for all values of its parameters"


class Kink(NamedTuple):
    """A point with two different slopes, given up to a positive factor."""

    at: End
    left: End
    right: End


class Member(ABC):
    """The loss throughout one case. A subclass has a method for each name in the rulebook."""

    def __init__(self, case: Case, expr: Any) -> None:
        self.case, self.expr = case, expr

    @abstractmethod
    def _trace(self, side: int) -> list[Arc]:
        """The arcs of φ (side 0), or of b ↦ φ(±b) for b > 0, cut wherever φ′ is zero."""

    @abstractmethod
    def kinks(self) -> list[Kink]:
        """Those of a continuous loss."""

    @abstractmethod
    def _is_even_about(self, centre: Ratio) -> bool:
        """True only if φ(centre + t) = φ(centre − t) for every t."""

    def _calibrated_in_general(self) -> bool:
        raise UndecidedError(_NO_RULE)

    def _recovers_if_not_convex(self) -> bool:
        raise UndecidedError(_NO_RULE)

    def decide(self, name: str) -> bool | None:
        """Whether a property holds, or None where it does not apply."""
        rule: Callable[[], bool | None] | None = getattr(self, name, None)
        if rule is None:
            raise UndecidedError("there is no rule for this property when parameters are free")
        return self.case.recall(name, rule)

    def account(self, name: str) -> str:
        """Why a property holds, given that it does."""
        if name == "calibrated" and self.decide("convex"):
            return "φ is convex, and φ′(0) exists and is negative"
        return ACCOUNTS[name]

    def arcs(self, side: int = 0) -> list[Arc]:
        return self.case.recall(("arcs", side), lambda: self._trace(side))

    @property
    def origin(self) -> Ratio:
        """φ(0)."""
        return value_of(self.case, self.expr)

    def stays_above(self, arcs: Sequence[Arc], level: End, strictly: bool = False) -> bool:
        return all(
            self.case.holds(arc.low, ">" if strictly and not arc.direction else ">=", level)
            for arc in arcs
        )

    def _never_rises(self, arcs: Sequence[Arc]) -> bool:
        return all(arc.direction <= 0 for arc in arcs) and all(
            self.case.holds(a.stop, ">=", b.start) for a, b in pairwise(arcs)
        )

    def nonincreasing(self) -> bool:
        return self._never_rises(self.arcs())

    def penalizes_correct_far_points(self) -> bool:
        return not self.decide("nonincreasing") and not self._never_rises(self.arcs(1))

    def nonnegative(self) -> bool:
        return self.stays_above(self.arcs(), ZERO)

    def upper_bounds_zero_one(self) -> bool:
        return bool(
            self.decide("nonnegative")
            and self.case.holds(self.origin, ">=", ONE)
            and (self.decide("nonincreasing") or self.stays_above(self.arcs(-1), ONE))
        )

    def reaches_zero(self) -> bool:
        holds = self.case.holds
        return any(
            holds(arc.low, "<", ZERO) and holds(arc.high, ">", ZERO)
            if arc.direction
            else holds(arc.low, "==", ZERO)
            for arc in self.arcs()
        )

    def attains_minimum(self) -> bool:
        taken = [arc.low for arc in self.arcs() if not arc.direction]
        neared = [arc.low for arc in self.arcs() if arc.low not in taken]
        return all(any(self.case.holds(value, "<=", low) for value in taken) for low in neared)

    def clippable(self) -> bool:
        """Any large M will do, unless a tail falls for ever: then φ(±M) must reach its limit."""
        falling = [tail for tail in map(self.arcs, (1, -1)) if tail[-1].direction < 0]
        if not falling:
            return True
        hopeless = any(self.stays_above(tail, tail[-1].stop, strictly=True) for tail in falling)
        require(hopeless, "a tail falls for ever, but is lower still elsewhere")
        return False

    def calibrated(self) -> bool | None:
        if not self.decide("bounded_below"):
            return None
        if not self.decide("convex"):
            return self._calibrated_if_not_convex()
        return self.arcs(1)[0].direction < 0 and not any(
            self.case.holds(kink.at, "==", ZERO) for kink in self.kinks()
        )

    def _calibrated_if_not_convex(self) -> bool:
        """Quick tests that settle most losses. docs/parameters.md proves them."""
        holds, arcs = self.case.holds, self.arcs()
        leans = self.decide("nonincreasing") or self._is_valley_past_zero()
        if leans and any(
            a.direction < 0 and holds(a.lo, "<", ZERO) and holds(a.hi, ">", ZERO) for a in arcs
        ):
            return True
        best = least(self.case, (arc.low for arc in self.arcs(1)))
        if holds(self.origin, "<=", best) or any(holds(a.low, "<=", best) for a in self.arcs(-1)):
            return False  # At η = 1, no positive score does better than the others.
        top = arcs[0].start
        if leans and isinstance(best, Ratio) and holds(top, "<", self.origin * 2 - best):
            return True
        return self._calibrated_in_general()

    def _is_valley_past_zero(self) -> bool:
        """Whether φ is even about some positive margin, and never rises before that."""
        arcs = self.arcs()
        first, last = arcs[0].hi, arcs[-1].lo
        if not (isinstance(first, Ratio) and isinstance(last, Ratio)):
            return False
        centre = (first + last) / Ratio(2)
        return (
            self._is_even_about(centre)
            and self._never_rises([a for a in arcs if self.case.holds(a.lo, "<", centre)])
            and self.case.holds(centre, ">", ZERO)
            and bool(self.decide("continuous"))
        )

    def recovers_probabilities(self) -> bool | None:
        """For convex φ, the optimal scores fill [−r, r], where ±r is the minimiser nearest 0.

        A score is optimal for a range of η just if it is a kink, or its mirror image is, or r = 0.
        At ±r itself only the slope on the inner side counts.
        """
        if not self.decide("bounded_below"):
            return None
        if not self.decide("convex"):
            return self._recovers_if_not_convex()
        side = next((side for side in (1, -1) if self.arcs(side)[0].direction < 0), 0)
        if not side:
            return False
        reach = [arc.hi for arc in self.arcs(side) if arc.direction < 0][-1]
        for kink in self.kinks():
            at, inner = (kink.at, kink.left) if side > 0 else (-kink.at, -kink.right)
            if self.case.holds(inner, "<", ZERO) and self.case.holds(-reach, "<", at):
                return False
        return True
