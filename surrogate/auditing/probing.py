"""Calling a function of margins along a curve, to see what shape its error has."""

import itertools
import math

import numpy as np

from surrogate.auditing import margin_inputs, patterns
from surrogate.auditing.calling import Case
from surrogate.auditing.margin_target import MarginJudge
from surrogate.auditing.reference import Array
from surrogate.auditing.targets import Cause


class Probe:
    """The code as a curve: what it gives at any margin, with the labels of a failing case."""

    def __init__(self, target: MarginJudge, case: Case) -> None:
        self.target = target
        self.precision = target.precision
        self.reference = target.reference
        self.signs = target.signs(case)

    def _case(self, x: float) -> Case:
        return self.target.case([x] * len(self.signs), self.signs)

    def is_right(self, x: float) -> bool:
        return self.symptom(x) is None

    def symptom(self, x: float) -> str | None:
        """The kind of fault at x, if there is one."""
        fault = self.target.judge(self._case(x))
        return fault.kind if fault else None

    def sample(self, points: Array | list[float]) -> tuple[Array, Array, Array]:
        """Those of the margins that can be judged, with the actual and exact answers there."""
        target, rows = self.target, []
        for case in filter(target.admits, map(self._case, points)):
            actual, weights = target.read(case, target.code(case)), target.weights(case)
            x = float(target.margins(case)[0])
            each = actual / weights.sum() if target.is_reduced else np.mean(actual / weights)
            rows.append((x, each, self.reference.exact(x, target.order)))
        m, actual, exact = np.array(rows, dtype=float).reshape(-1, 3).T
        return m, actual, exact

    def whole_curve(self) -> Cause | None:
        """One slip that accounts for every ordinary margin."""
        m, actual, exact = self.sample(margin_inputs.plain(self.target.seed))
        order, precision = self.target.order, self.precision
        if not len(m) or patterns.close(actual, exact, precision):
            return None
        for factor, cause in patterns.log_bases(self.reference.loss):
            if patterns.close(actual, factor * exact, precision):
                return cause
        if self.target.code.wrt and not actual.any():
            advice = "The graph is cut, as by detach, stop_gradient or a trip through NumPy."
            return Cause("wrong-gradient", "is 0 everywhere", advice)
        if scaled := patterns.rescaled(actual, exact, precision):
            return scaled
        if patterns.close(actual, (-1) ** order * self.reference.values(-m, order), precision):
            return Cause("wrong-sign", "gives the answer for -m instead of m")
        if not order and patterns.close(actual, self.reference.values(m, 1), precision):
            how = "pass it as gradient=, or with --gradient or --as gradient"
            return Cause("wrong-value", "returns the slope of the loss, not its value", option=how)
        shift = float(np.median(actual - exact))
        if abs(shift) > 1e-3 and patterns.close(actual, exact + shift, precision):
            return Cause("offset", f"is off by the constant {shift:.6g}")
        for loss, cause in patterns.lookalikes():
            if patterns.close(actual, loss.subgradient(m) if order else loss(m), precision):
                return cause
        return None

    def at_landmark(self, x: float) -> Cause | None:
        """Wrong on or next to a kink or a seam, and right a little way off on both sides."""
        nearest = min(margin_inputs.landmarks(self.reference.joins), key=lambda a: abs(a - x))
        step = 1e-3 * max(1, abs(x))
        if 0 < abs(x - nearest) < 0.02 and self.is_right(nearest + math.copysign(0.1, x - nearest)):
            if abs(x - nearest) > self.precision.reach(x):
                return Cause(
                    "kink",
                    f"is wrong just beside {at(nearest)}",
                    "A tolerance, an epsilon or a finite difference blurs or moves that point.",
                )
        elif self._harmless(x) or not (self.is_right(x - step) and self.is_right(x + step)):
            return None
        if not self.target.order:
            advice = "It is right on both sides. Check which branch the point itself falls into."
            return Cause("kink", f"is wrong at exactly {at(x)}", advice)
        if self.target.kink_slopes(x):
            advice = "At a kink, any slope between the two one-sided derivatives is right."
            return Cause("kink", f"is not a subgradient at the kink at {at(x)}", advice)
        return Cause(
            "seam",
            f"is wrong at exactly {at(x)}, where the loss is differentiable",
            "The formula changes branch there. The slopes chosen for its max, abs or clamp at "
            "their own kinks do not add up to the slope of the whole.",
        )

    def one_branch(self, x: float) -> Cause | None:
        """A constant factor throughout the piece that holds x."""
        for ends in (self.reference.joins, margin_inputs.landmarks(self.reference.joins)):
            # A shrunk margin often sits on the end of its branch, so look to both sides of it.
            for inside in (x - 1e-6, x + 1e-6):
                lo = max((end for end in ends if end < inside), default=-math.inf)
                hi = min((end for end in ends if end > inside), default=math.inf)
                span = max(lo, min(x, hi) - 3), min(hi, max(x, lo) + 3)
                _, actual, exact = self.sample(np.linspace(*span, 7)[1:-1])
                factor = patterns.ratio(actual, exact, self.precision)
                if factor is not None and abs(factor - 1) > 1e-4 and self._errs_by(factor, x):
                    what = f"{factor:.6g} times the right answer" if factor else "0"
                    return Cause(
                        "branch-factor",
                        f"returns {what} for {_between(lo, hi)}",
                        "That branch has a wrong constant factor, or a wrong condition.",
                    )
        return None

    def one_piece(self, x: float) -> Cause | None:
        """Wrong throughout the piece of the formula that holds x, and right on the others."""
        pieces = list(itertools.pairwise([-math.inf, *self.reference.joins, math.inf]))
        wrong = []
        for lo, hi in pieces if len(pieces) > 1 else ():
            span = (hi - 4 if lo == -math.inf else lo), (lo + 4 if hi == math.inf else hi)
            right = [self.is_right(point) for point in np.linspace(*span, 8)[1:-1]]
            if any(right) and not all(right):
                return None
            wrong += [] if all(right) else [(lo, hi)]
        if len(wrong) != 1 or not wrong[0][0] <= x <= wrong[0][1]:
            return None
        return Cause(
            "wrong-gradient" if self.target.order else "wrong-value",
            f"is wrong for {_between(*wrong[0])}",
            "It is right on the other pieces of the loss. Check the formula of that branch.",
        )

    def _errs_by(self, factor: float, x: float) -> bool:
        _, actual, exact = self.sample([x])
        return abs(x) < 100 and bool(np.allclose(actual, factor * exact))

    def in_tail(self, x: float) -> Cause | None:
        """Follow the error outwards from x, to see what it turns into."""
        for sign in (1, -1) if x == 0 else (math.copysign(1, x),):
            start = sign * max(abs(x), 1)
            cause = self._saturation(x, start) or self._asymptote(x) or self._cancellation(x, start)
            if cause:
                return cause
        return None

    def _harmless(self, x: float) -> bool:
        """Whether the error at x is too small to matter unless precision does."""
        _, actual, exact = self.sample([x])
        return bool(np.allclose(actual, exact, rtol=1e-4, atol=1e-6))

    def _saturation(self, x: float, start: float) -> Cause | None:
        m, actual, exact = self.sample(
            [start + math.copysign(k, start) * abs(start) for k in (99, 199)]
        )
        if len(m) < 2:
            m, actual, exact = self.sample([start * 1.05, start * 1.1])
        if len(m) < 2 or actual[0] != actual[1] or not math.isfinite(actual[0]):
            return None
        off = abs(actual[1] - exact[1]) > 0.04 * abs(exact[1]) + self.precision.floor
        if not (off and (abs(x) > 4 or self._harmless(x))):
            return None
        return Cause(
            "saturation",
            f"levels off at {actual[1] + 0:.6g} for {side(start)} margins",
            f"At {at(m[1])} the answer is {exact[1] + 0:.6g}. An added epsilon or a clip caps "
            "the result; a stable formula needs neither.",
            far=self._harmless(x),
        )

    def _asymptote(self, x: float) -> Cause | None:
        m, actual, exact = self.sample([x * 0.9, x, x * 1.1, x * 30])
        if len(m) < 3 or abs(x) < 2:
            return None
        errors = np.abs(actual - exact) / np.abs(exact)
        fades = errors[2] < errors[1] < 0.1 and self.is_right(x * 30)
        sudden = errors[0] < 1e-3 * errors[1] and (fades or actual[1] == actual[2] == 0)
        if not sudden:
            return None
        return Cause(
            "early-asymptote",
            f"switches to its asymptote too early, by {at(x)}",
            f"The relative error there is {errors[1]:.2g}. Switch further out, or use a formula "
            "that needs no switch.",
            far=self._harmless(x),
        )

    def _cancellation(self, x: float, start: float) -> Cause | None:
        m, actual, exact = self.sample(
            [x, *(round(start) + math.copysign(k, start) for k in range(40))]
        )
        errors = np.abs(actual - exact)
        if not (len(m) and errors[0] <= 64 * self.precision.eps * max(1, abs(x))):
            return None
        lost = np.flatnonzero((actual == 0) & (exact != 0))
        later = [f" At {at(m[i])} it gives 0 for {exact[i]:.4g}." for i in lost[:1] if i]
        return Cause(
            "lost-precision",
            "loses relative precision where the answer is small",
            "A small term is added to a large one and rounded away, as in log(1 + x) or 1 - p."
            + "".join(later),
            far=True,
        )


def at(x: float) -> str:
    return f"m = {x + 0:.10g}"


def side(x: float) -> str:
    return "large positive" if x > 0 else "large negative"


def _between(lo: float, hi: float) -> str:
    if math.isinf(lo):
        return f"m < {hi:.6g}"
    return f"m > {lo:.6g}" if math.isinf(hi) else f"{lo:.6g} < m < {hi:.6g}"
