"""The properties of a loss whose pieces are polynomials in the margin, or ratios of them."""

from __future__ import annotations

from collections.abc import Iterator

from surrogate.kernel.families.calibration import is_calibrated
from surrogate.kernel.families.curves import Arc, Span, by_sign, limit, trace, vanishes
from surrogate.kernel.families.members import Kink, Member
from surrogate.kernel.families.ratios import MARGIN, ZERO, Ratio
from surrogate.kernel.families.splitting import Splitter
from surrogate.kernel.families.unknowns import End
from surrogate.kernel.points import INF
from surrogate.kernel.prover import require


class Piecewise(Member):
    """Where a rational function has a finite limit it is analytic, so its derivatives do too."""

    def spans(self, side: int = 0) -> list[Span]:
        """Those of φ (side 0), or of b ↦ φ(±b) for b > 0."""
        splitter = Splitter(self.case, MARGIN * (side or 1))
        where = Span(ZERO if side else -INF, INF)
        return self.case.recall(("spans", side), lambda: splitter.split(self.expr, where))

    def _trace(self, side: int) -> list[Arc]:
        return trace(self.case, self.spans(side))

    def _pieces(self, order: int) -> list[Span]:
        return [span.having(span.term.derivative(order)) for span in self.spans()[::2]]

    def _limits(self, order: int) -> Iterator[End]:
        """Those of a derivative, at the left and right end of each piece in turn."""
        for lo, hi, term in self._pieces(order):
            yield limit(self.case, term, lo, 1)
            yield limit(self.case, term, hi, -1)

    def _joints(self, order: int) -> Iterator[tuple[Span, End, End]]:
        """Each joint, with a derivative's limits from the left and from the right."""
        pieces = self._pieces(order)
        for before, joint, after in zip(pieces, self.spans()[1::2], pieces[1:], strict=False):
            left = limit(self.case, before.term, joint.lo, -1)
            yield joint, left, limit(self.case, after.term, joint.lo, 1)

    def _agrees(self, order: int) -> bool:
        return all(self.case.holds(left, "==", right) for _, left, right in self._joints(order))

    def _is_bounded(self, order: int) -> bool:
        return all(isinstance(value, Ratio) for value in self._limits(order))

    def kinks(self) -> list[Kink]:
        joints = self._joints(1)
        return [
            Kink(j.lo, left, right)
            for j, left, right in joints
            if self.case.holds(left, "!=", right)
        ]

    def continuous(self) -> bool:
        joints = self._joints(0)
        return all(self.case.holds(side, "==", j.term) for j, *sides in joints for side in sides)

    def differentiable(self) -> bool:
        return self.continuous() and self._agrees(1)

    def twice_differentiable(self) -> bool:
        return self.differentiable() and self._agrees(2)

    def convex(self) -> bool:
        return (
            self.continuous()
            and all(self.case.holds(left, "<=", right) for _, left, right in self._joints(1))
            and all(s >= 0 for p in self._pieces(2) for _, s in by_sign(self.case, p, p.term))
        )

    def strictly_convex(self) -> bool:
        return not any(vanishes(self.case, p.term) for p in self._pieces(2)) and self.convex()

    def strongly_convex(self) -> bool:
        return (
            self.strictly_convex()
            and all(self.case.holds(value, ">", ZERO) for value in self._limits(2))
            and all(s > 0 for p in self._pieces(2) for _, s in by_sign(self.case, p, p.term))
        )

    def bounded(self) -> bool:
        return self._is_bounded(0)

    def bounded_below(self) -> bool:
        return -INF not in self._limits(0)

    def lipschitz(self) -> bool:
        return self._is_bounded(1) and self.continuous()

    def locally_lipschitz(self) -> bool:
        return self.continuous()

    def smooth(self) -> bool:
        return self._is_bounded(2) and self.differentiable()

    def _fold(self) -> Iterator[tuple[Span, Ratio]]:
        """φ(b) on spans of b > 0, each with φ(−b)."""
        mirror = Splitter(self.case, -MARGIN)
        for right in self.spans(1):
            for left in mirror.split(self.expr, right):
                yield left.having(right.term), left.term

    def _is_even_about(self, centre: Ratio) -> bool:
        mirror = Splitter(self.case, centre * 2 - MARGIN)
        return all(
            vanishes(self.case, image.having(span.term - image.term).term)
            for span in self.spans()
            for image in mirror.split(self.expr, span)
        )

    def symmetric(self) -> bool:
        level = self.origin * 2
        return all(vanishes(self.case, span.term + left - level) for span, left in self._fold())

    def _calibrated_in_general(self) -> bool:
        return is_calibrated(
            self.case, self.origin, self.case.recall("fold", lambda: list(self._fold()))
        )

    def _recovers_if_not_convex(self) -> bool:
        """With straight pieces, any η that has a minimiser has one among finitely many scores."""
        straight = all(vanishes(self.case, piece.term) for piece in self._pieces(2))
        require(straight, "φ is neither convex nor piecewise linear")
        return False
