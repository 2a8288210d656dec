"""The properties of c·φ₀(k·m + s) + b with c, k > 0, from the ordinary prover's work on φ₀."""

from __future__ import annotations

from typing import Any, NamedTuple

import sympy

from surrogate.formulas import nodes
from surrogate.formulas.printing import pretty
from surrogate.formulas.symbols import m
from surrogate.formulas.trees import substitute
from surrogate.kernel.analysis import Analysis, Decision
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.cells import by_sign
from surrogate.kernel.families.cases import Case
from surrogate.kernel.families.curves import Arc
from surrogate.kernel.families.members import Kink, Member
from surrogate.kernel.families.ratios import ZERO, Ratio
from surrogate.kernel.families.unknowns import End
from surrogate.kernel.functions import derivative
from surrogate.kernel.limits import limit
from surrogate.kernel.points import Point, point_sign
from surrogate.kernel.prover import require
from surrogate.kernel.rulebook import RULES
from surrogate.kernel.splitting import split

ALWAYS_KEPT = {
    "continuous",
    "differentiable",
    "twice_differentiable",
    "convex",
    "strictly_convex",
    "strongly_convex",
    "nonincreasing",
    "bounded",
    "bounded_below",
    "attains_minimum",
    "lipschitz",
    "locally_lipschitz",
    "smooth",
}
KEPT_WITHOUT_OFFSET = {"nonnegative", "reaches_zero"}
KEPT_WITHOUT_SHIFT = {
    "penalizes_correct_far_points",
    "calibrated",
    "clippable",
    "symmetric",
    "recovers_probabilities",
}


class Frame(NamedTuple):
    """The loss is scale·core(rate·m + shift) + offset."""

    scale: Ratio
    core: Analysis
    rate: Ratio
    shift: Ratio
    offset: Ratio


class Scaled(Member):
    def __init__(self, case: Case, expr: Any, frame: Frame) -> None:
        super().__init__(case, expr)
        self.frame, self.core = frame, frame.core

    def _is_kept(self, name: str) -> bool:
        """Whether φ has a property exactly when φ₀ has."""
        if name == "recovers_probabilities" and self.decide("convex"):
            return False  # It is, but the rule for convex losses is quicker.
        if name in KEPT_WITHOUT_SHIFT:
            return self.case.is_zero(self.frame.shift)
        if name in KEPT_WITHOUT_OFFSET:
            return self.case.is_zero(self.frame.offset)
        return name in ALWAYS_KEPT

    def decide(self, name: str) -> bool | None:
        found = self._of_core(name)
        return found.holds if found else super().decide(name)

    def _of_core(self, name: str) -> Decision | None:
        """The verdict on φ₀, if it is also that on φ."""
        return self.core.decide(RULES[name]) if self._is_kept(name) else None

    def account(self, name: str) -> str:
        if (found := self._of_core(name)) is None:
            return super().account(name)
        reason = found.reason.replace("φ", "φ₀").replace("its pieces", "the pieces of φ₀")
        moved = "scaled and shifted" if self.frame.shift or self.frame.offset else "scaled"
        return f"φ is φ₀(m) = {pretty(self.core.expr)}, {moved}; {reason}"

    def _margin(self, point: Point) -> End:
        at = self.case.unknowns.end(point)
        return at if isinstance(at, float) else (at - self.frame.shift) / self.frame.rate

    def _level(self, value: Point) -> End:
        at = self.case.unknowns.end(value)
        return at if isinstance(at, float) else at * self.frame.scale + self.frame.offset

    def _trace(self, side: int) -> list[Arc]:
        if side:
            return self._half(side)
        arcs = []
        for cell in self.core.cells:
            slope = cell.term * 0 if cell.is_point else derivative(cell.term)
            for part, direction in by_sign(self.core.prover, cell, slope):
                ends = (part.lo, 1), (part.hi, -1)
                start, stop = (
                    self._level(part.value if part.is_point else limit(part.term, *end))
                    for end in ends
                )
                lo, hi = self._margin(part.lo), self._margin(part.hi)
                arcs.append(Arc(lo, hi, start, stop, direction))
        return arcs

    def _half(self, side: int) -> list[Arc]:
        arcs, holds = self.arcs(), self.case.holds
        if side < 0:
            arcs = [Arc(-a.hi, -a.lo, a.stop, a.start, -a.direction) for a in reversed(arcs)]
        first, *rest = [arc for arc in arcs if holds(arc.hi, ">", ZERO)]
        if first.direction and holds(first.lo, "<", ZERO):
            self.case.insist(holds(first.low, "<", self.origin))
            self.case.insist(holds(self.origin, "<", first.high))
            first = first._replace(start=self.origin)
        return [first._replace(lo=ZERO), *rest]

    def kinks(self) -> list[Kink]:
        kinks = []
        for joint in self.core.joints:
            if not joint.differentiable:
                left, right = joint.slopes
                if left is None or right is None:
                    raise UndecidedError("φ₀ has no slope at a joint")
                signs = Ratio(point_sign(left)), Ratio(point_sign(right))
                kinks.append(Kink(self._margin(joint.point), *signs))
        return kinks

    def symmetric(self) -> bool:
        """If φ₀ is, and is shifted, φ cannot be: two centres make a bounded function periodic."""
        left, right = self.arcs()[0].start, self.arcs()[-1].stop
        if isinstance(left, Ratio) and isinstance(right, Ratio):
            if self.case.holds(left, "!=", right) and self.core.decide(RULES["symmetric"]).holds:
                return self.case.is_zero(self.frame.shift)
            balanced = self.case.holds(left + right, "==", self.origin * 2)
        else:
            balanced = left == -right
        require(not balanced, "φ may be symmetric about a point that depends on the parameters")
        return False

    def _is_even_about(self, centre: Ratio) -> bool:
        middle = (centre * self.frame.rate + self.frame.shift).rational
        if middle is None:
            return False
        expr, twice = self.core.expr, sympy.Rational(2 * int(middle.p), int(middle.q))
        change = nodes.subtract(expr, substitute(expr, {m: nodes.subtract(twice, m)}))
        cells = split(self.core.prover, change)
        return not any(cell.value if cell.is_point else cell.term for cell in cells)
