"""Diagnosing a function of margins, by trying the explanations that its outputs would bear out."""

import math
from dataclasses import dataclass, replace

import numpy as np

from surrogate.auditing import margin_inputs, patterns
from surrogate.auditing.calling import Case, Fault
from surrogate.auditing.margin_target import MarginJudge
from surrogate.auditing.reference import Array
from surrogate.auditing.targets import BROADCAST, Cause

_UNUSED_BRANCH = (
    "If the code uses `where`, even the unused branch must have a finite slope: automatic "
    "differentiation multiplies it by 0."
)


@dataclass(frozen=True, eq=False)
class MarginTarget(MarginJudge):
    """A MarginJudge that can say why."""

    def explain(self, case: Case, fault: Fault) -> Cause | None:
        if not self.is_mostly_right and (cause := self._convention(fault)):
            return cause
        overflows = fault.kind == "exception" and fault.detail == "OverflowError"
        if fault.kind not in ("wrong-value", "nan", "overflow") and not overflows:
            return None
        m = self.margins(case)
        if fault.kind == "wrong-value" and (cause := self._truncation(case) or self._pairs(case)):
            return cause
        x = float(m[np.abs(m).argmax() if self.is_reduced or overflows else fault.index])
        if len(m) > 3 or case[self.variable].shape != m.shape:  # The size or shape is the cause.
            return None
        probe = _Probe(self, case)
        if probe.is_right(x) and not self.is_reduced and len(m) > 1:
            return Cause(
                "not-elementwise",
                f"is wrong at {_at(x)} only when other margins are in the array",
                "Something is decided for the whole array, such as a branch, a shift or an order.",
            )
        if fault.kind != "wrong-value":
            return self._not_finite(x, fault)
        whole = None if self.is_mostly_right else probe.whole_curve()
        if whole or probe.is_right(x):
            return whole
        return probe.at_landmark(x) or probe.in_tail(x) or probe.one_branch(x)

    def _convention(self, fault: Fault) -> Cause | None:
        """Other options, under which the code would pass."""
        orders = [self.code.parameters, self.code.parameters[::-1]][: 1 + self.is_labelled]
        codings = [self.labels, (0, 1), (-1, 1)][: 1 + 2 * self.is_labelled]
        reductions = [self.reduction, "sum", "mean", "none"]
        for order in orders:
            for labels in dict.fromkeys(codings):
                for reduction in dict.fromkeys(reductions):
                    code = replace(self.code, parameters=order)
                    rival = replace(self, code=code, labels=labels, reduction=reduction)
                    if rival.is_mostly_right:
                        return self._difference(rival)
        return None

    def _difference(self, rival: "MarginTarget") -> Cause | None:
        if rival.code.parameters != self.code.parameters:
            takes = ",".join(rival.code.parameters).replace("y", "labels")
            return Cause(
                "swapped-arguments",
                "takes labels and scores in the other order",
                option=f'audit with takes="{takes}" and labels={rival.labels}',
            )
        if rival.labels != self.labels:
            theirs, ours = ("{:g}/{:g}".format(*t.labels) for t in (rival, self))
            return Cause(
                "label-convention",
                f"expects {theirs} labels, but was given {ours} labels",
                option=f"audit with labels={rival.labels}",
            )
        words = {"none": "one value for each point", "sum": "the sum", "mean": "the mean"}
        if self.order:
            words["none"] = words["sum"]
        verb = "is the gradient of" if self.order else "returns"
        return Cause(
            "reduction",
            f"{verb} {words[rival.reduction]} instead of {words[self.reduction]}",
            option=f'audit with reduction="{rival.reduction}"',
        )

    def _truncation(self, case: Case) -> Cause | None:
        """Integers in the output, seen with more points after the ones that showed the fault."""
        if self.is_reduced or case[self.variable].dtype.kind == "i":
            longer = case
        else:
            more = self.case(margin_inputs.plain(self.seed))
            longer = {x: np.append(case[x], more[x]).astype(case[x].dtype) for x in case}
        actual = np.atleast_1d(self.read(longer, self.code(longer)))
        exact = self.weights(longer) * self.reference.values(self.margins(longer), self.order)
        if not self.is_reduced:
            return patterns.rounded(actual, exact, self.precision)
        each = exact / self.weights(longer)
        if any(x.dtype.kind == "i" for x in case.values()) and patterns.close(
            actual, np.atleast_1d(self.weights(longer) @ np.trunc(each)), self.precision
        ):
            return patterns.rounded(np.trunc(each), each, self.precision)
        return None

    def _pairs(self, case: Case) -> Cause | None:
        """A total over every label with every score."""
        if not (self.is_reduced and self.is_labelled and len(case["y"]) > 1):
            return None
        plain = self.plain_cases()[0]
        plain["scores"] = plain["scores"].reshape(-1, *case["scores"].shape[1:])
        table = self.reference.loss(np.outer(self.signs(plain), plain["scores"]))
        actual = self.read(plain, self.code(plain))
        totals = (table.sum(), table.mean(), table.sum() / len(table))
        if any(patterns.close(actual, np.array(total), self.precision) for total in totals):
            return Cause("broadcast", "scores every point against every label", BROADCAST)
        return None

    def _not_finite(self, x: float, fault: Fault) -> Cause | None:
        if x in margin_inputs.landmarks(self.reference.joins) and self.is_mostly_right:
            what = "NaN" if fault.kind == "nan" else "an infinity"
            advice = "Something there is divided by 0, or is the root or logarithm of 0."
            return Cause(
                "nan" if fault.kind == "nan" else "kink", f"returns {what} at {_at(x)}", advice
            )
        if abs(x) <= margin_inputs.ORDINARY:
            return None
        if fault.kind == "nan":
            advice = (
                "An intermediate result overflows, and then meets inf/inf, inf - inf or 0 * inf."
            )
            if self.code.wrt:
                advice += " " + _UNUSED_BRANCH
            return Cause("nan", f"returns NaN for {_side(x)} margins", advice)
        return Cause(
            "overflow",
            f"overflows for {_side(x)} margins, where the answer is finite",
            "An intermediate result leaves the range of floats, or rounds to 0 before a log or a "
            "division. Rearrange so that exp is only taken of numbers that are not positive.",
        )


class _Probe:
    """The code as a curve: what it gives at any margin, with the labels of a failing case."""

    def __init__(self, target: MarginTarget, case: Case) -> None:
        self.target = target
        self.precision = target.precision
        self.reference = target.reference
        self.signs = target.signs(case)

    def _case(self, x: float) -> Case:
        return self.target.case([x] * len(self.signs), self.signs)

    def is_right(self, x: float) -> bool:
        return self.target.judge(self._case(x)) is None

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
                    f"is wrong just beside {_at(nearest)}",
                    "A tolerance, an epsilon or a finite difference blurs or moves that point.",
                )
        elif self._harmless(x) or not (self.is_right(x - step) and self.is_right(x + step)):
            return None
        if not self.target.order:
            advice = "It is right on both sides. Check which branch the point itself falls into."
            return Cause("kink", f"is wrong at exactly {_at(x)}", advice)
        if self.target.kink_slopes(x):
            advice = "At a kink, any slope between the two one-sided derivatives is right."
            return Cause("kink", f"is not a subgradient at the kink at {_at(x)}", advice)
        return Cause(
            "seam",
            f"is wrong at exactly {_at(x)}, where the loss is differentiable",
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
            f"levels off at {actual[1] + 0:.6g} for {_side(start)} margins",
            f"At {_at(m[1])} the answer is {exact[1] + 0:.6g}. An added epsilon or a clip caps "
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
            f"switches to its asymptote too early, by {_at(x)}",
            f"The relative error there is {errors[1]:.2g}. Switch further out, or use a formula "
            "that needs no switch.",
            far=self._harmless(x),
        )

    def _cancellation(self, x: float, start: float) -> Cause | None:
        m, actual, exact = self.sample([x, *(start + math.copysign(k, start) for k in range(40))])
        errors = np.abs(actual - exact)
        if not len(m) or errors[0] > 64 * self.precision.eps * max(1, abs(x)):
            return None
        lost = np.flatnonzero((actual == 0) & (exact != 0))
        later = [f" At {_at(m[i])} it gives 0 for {exact[i]:.4g}." for i in lost[:1] if i]
        return Cause(
            "lost-precision",
            "loses relative precision where the answer is small",
            "A small term is added to a large one and rounded away, as in log(1 + x) or 1 - p."
            + "".join(later),
            far=True,
        )


def _at(x: float) -> str:
    return f"m = {x + 0:.10g}"


def _side(x: float) -> str:
    return "large positive" if x > 0 else "large negative"


def _between(lo: float, hi: float) -> str:
    if math.isinf(lo):
        return f"m < {hi:.6g}"
    return f"m > {lo:.6g}" if math.isinf(hi) else f"{lo:.6g} < m < {hi:.6g}"
