"""Judging a function of margins, or of labels and scores, or its gradient."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from surrogate.auditing import margin_inputs
from surrogate.auditing.calling import Case, Fault, symptom_of
from surrogate.auditing.reference import ANYTHING, Array, Reference
from surrogate.auditing.targets import Target


@dataclass(frozen=True, eq=False)
class MarginJudge(Target):
    """The value (order 0) or slope (order 1) of a loss at each margin, perhaps added up."""

    reference: Reference
    order: int
    reduction: str
    labels: tuple[float, float]
    seed: int

    @property
    def is_gradient(self) -> bool:
        return self.order == 1

    @property
    def is_labelled(self) -> bool:
        """Whether the code takes labels and scores."""
        return "y" in self.code.parameters

    @property
    def is_reduced(self) -> bool:
        """Whether the code returns one number for all points."""
        return self.order == 0 and self.reduction != "none"

    def case(self, margins: Any, signs: Any = (1, -1, 1)) -> Case:
        """The input with those of the margins that can be judged. The signs of the labels cycle."""
        m = self.precision.array(margins)
        fit = [x for x in np.unique(m).tolist() if self._can_judge(x)]
        m = m[np.isin(m, fit)] + 0
        if not self.is_labelled:
            return {"m": m}
        y = np.resize(signs, len(m))
        labels = np.where(y > 0, self.labels[1], self.labels[0])
        return {"y": self.precision.array(labels), "scores": self.precision.array(y * m + 0)}

    def sweep(self, runs: list[Array]) -> list[Case]:
        """Inputs that try every margin with both labels, and let none hide in a sum."""
        if self.is_reduced:
            return [self.case([x, x]) for run in runs for x in run]
        cases = [self.case(np.repeat(run, 1 + self.is_labelled), (1, -1)) for run in runs]
        if not self.code.framework.compiles:
            return cases
        length = margin_inputs.LENGTHS[-1]
        return [{k: np.resize(x, length) for k, x in c.items()} for c in filter(self.admits, cases)]

    def plain_cases(self) -> list[Case]:
        # Each region comes first once: np.vectorize takes its type from the first result.
        m = margin_inputs.plain(self.seed)
        return [self.case(x) for x in (m[:3], m[1:4], m[2:5], m, np.sort(m), np.sort(m)[::-1])]

    def signs(self, case: Case) -> Array:
        """The labels as -1 and +1."""
        if not self.is_labelled:
            return np.ones(len(case["m"]))
        return np.where(case["y"] == self.labels[1], 1.0, -1.0)

    def margins(self, case: Case) -> Array:
        """The margins, as doubles."""
        m: Array = self.signs(case) * case[self.variable].ravel() + 0
        return m

    @property
    def variable(self) -> str:
        """The argument that gradients are taken in."""
        return "scores" if self.is_labelled else "m"

    def weights(self, case: Case) -> Array:
        """What each point's value or slope is multiplied by in the output."""
        signs = self.signs(case)
        weights: Array = signs**self.order / (len(signs) if self.reduction == "mean" else 1)
        return weights

    def admits(self, case: Case) -> bool:
        m = self.margins(case)
        if not (len(m) and all(map(self._can_judge, np.unique(m).tolist()))):
            return False
        total = np.abs(self.reference.values(m, 0)).sum() if self.is_reduced else 0
        return bool(total <= 16 * self.precision.ceiling)

    def _can_judge(self, x: float) -> bool:
        if not (x == 0 or self.precision.floor < abs(x) < self.precision.ceiling):
            return False
        sizes = (abs(self.reference.exact(x, order)) for order in range(self.order + 1))
        if not all(size <= self.precision.ceiling for size in sizes):
            return False
        reach = self.precision.reach(x)
        near = self.order and any(abs(x - join) <= reach for join in self.reference.joins)
        return not near or self.reference.band(x, 1, reach) != ANYTHING

    def read(self, case: Case, output: Any) -> Array:
        """The output as numbers."""
        if self.is_reduced:
            return self.code.numbers(output, ())
        shape = case[self.variable].shape
        if len(shape) == 2 and np.shape(output) == shape[:1]:
            shape = shape[:1]
        return self.code.numbers(output, shape).ravel()

    def compare(self, case: Case, output: Any) -> None:
        actual = self.read(case, output)
        m, weights = self.margins(case), self.weights(case)
        exact = self.reference.values(m, self.order)
        if self.is_reduced:
            self._compare_total(m, exact, actual, weights[0])
            return
        each = actual / weights
        doubtful = np.flatnonzero(~(np.abs(each - exact) <= self.precision.rtol * np.abs(exact)))
        for index in sorted(doubtful, key=lambda i: math.isfinite(each[i])):
            lo, hi = self._allowed(float(m[index]))
            underflow = self.precision.floor / abs(weights[index])
            if not (math.isfinite(each[index]) and lo - underflow <= each[index] <= hi + underflow):
                where = f" at index {index}" if len(m) > 8 else ""
                raise Fault(symptom_of(each[index]), actual, where, int(index))

    def _compare_total(self, m: Array, exact: Array, actual: Array, weight: float) -> None:
        total, mass = float(actual / weight), np.abs(exact).sum()
        if abs(total - math.fsum(exact)) <= self.precision.rtol * mass:
            return
        points, counts = np.unique(m, return_counts=True)
        lo, hi = counts @ np.array([self._allowed(x) for x in points.tolist()])
        # Adding n numbers, in whatever order, errs by at most n roundings of their total size.
        slack = len(m) * (self.precision.eps * mass + self.precision.floor)
        if not (math.isfinite(total) and lo - slack <= total <= hi + slack):
            raise Fault(symptom_of(actual), float(actual))

    def _allowed(self, x: float) -> tuple[float, float]:
        """The least and greatest right answer at one margin."""
        on_join = self.order == 0 and self.reference.is_join(x)
        lo, hi = self.reference.band(x, self.order, 0 if on_join else self.precision.reach(x))
        # Where the loss comes down to 0 at a finite margin, the terms of its formula cancel. So
        # allow a few roundings of its size nearby, which in a tail is still a relative error.
        nearby = [abs(self.reference.exact(x + step, self.order)) for step in (-1.0, 1.0)]
        cancelled = 32 * self.precision.eps * max([0.0, *filter(math.isfinite, nearby)])
        slack = self.precision.rtol * max(abs(lo), abs(hi)) + cancelled
        return lo - slack, hi + slack

    def expected(self, case: Case) -> Any:
        m, weights = self.margins(case), self.weights(case)
        exact = weights * self.reference.values(m, self.order) + 0
        if self.is_reduced:
            return math.fsum(exact)
        if self.order and len(m) == 1 and (ends := self.kink_slopes(m[0])):
            lo, hi = sorted(float(weights[0] * end + 0) for end in ends)
            return f"any slope from {lo} to {hi}"
        return exact

    def kink_slopes(self, x: float) -> tuple[float, float] | None:
        """The one-sided slopes, if x is on a kink."""
        lo, hi = self.reference.band(float(x), 1, 0)
        return (lo, hi) if hi - lo > 1e-14 * abs(hi) else None

    def is_extreme(self, case: Case) -> bool:
        joins = self.reference.joins
        return margin_inputs.is_extreme(self.margins(case), joins, self.precision.eps)
