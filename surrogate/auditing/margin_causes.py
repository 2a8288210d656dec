"""Diagnosing a function of margins, by trying the explanations that its outputs would bear out."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import sympy

from surrogate.auditing import margin_inputs, patterns
from surrogate.auditing.calling import Case, Fault
from surrogate.auditing.interfaces import order_by_names
from surrogate.auditing.margin_target import MarginJudge
from surrogate.auditing.probing import Probe, at, side
from surrogate.auditing.targets import BROADCAST, Cause

_UNUSED_BRANCH = (
    "If the code uses `where`, even the unused branch must have a finite slope: automatic "
    "differentiation multiplies it by 0."
)


@dataclass(frozen=True, eq=False)
class MarginTarget(MarginJudge):
    """A MarginJudge that can say why."""

    def explain(self, case: Case, fault: Fault) -> Cause | None:
        if fault.kind == "changed-argument":
            return None
        if not self.is_mostly_right and (cause := self._convention() or self._probabilities()):
            return cause
        overflows = fault.kind == "exception" and fault.detail == "OverflowError"
        if fault.kind not in ("wrong-value", "nan", "overflow") and not overflows:
            return None
        m = self.margins(case)
        if fault.kind == "wrong-value" and (cause := self._truncation(case) or self._pairs(case)):
            return cause
        if cause := self._low_precision(case, fault):
            return cause
        x = float(m[np.abs(m).argmax() if self.is_reduced or overflows else fault.index])
        if len(m) > 3 or case[self.variable].shape != m.shape:  # The size or shape is the cause.
            return None
        probe = Probe(self, case)
        is_total = self.is_reduced and len(m) > 1 and fault.kind == "wrong-value"
        if is_total and fault.kind not in map(probe.symptom, m):
            return Cause(
                "not-elementwise",
                "is not the sum or the mean of what it gives for each point alone",
                "Look for a mean that is taken too early, or over only some of the points.",
            )
        if probe.is_right(x) and not self.is_reduced and len(m) > 1:
            return Cause(
                "not-elementwise",
                f"is wrong at {at(x)} only when other margins are in the array",
                "Something is decided for the whole array, such as a branch, a shift or an order.",
            )
        if fault.kind != "wrong-value":
            return self._not_finite(x, fault)
        whole = None if self.is_mostly_right else self._whole_curve(case)
        if whole or probe.is_right(x):
            return whole
        return probe.at_landmark(x) or probe.in_tail(x) or probe.one_branch(x) or probe.one_piece(x)

    def _convention(self) -> Cause | None:
        """Other options, under which the code would pass."""
        rivals = [self]
        if self.is_labelled:
            rivals += [replace(self, labels=labels) for labels in [(0, 1), (-1, 1)]]
        if self.is_labelled and not self.code.wrt:
            swapped = replace(self.code, parameters=self.code.parameters[::-1])
            signed, binary = (replace(self, code=swapped, labels=x) for x in [(-1, 1), (0, 1)])
            # y·score is symmetric. If a swap mends it, that is because the code does something
            # to its scores, such as rounding them, that does no harm to labels.
            if self.order or not signed.is_mostly_right:
                rivals += [replace(self, code=swapped), signed, binary]
        for rival in rivals:
            for reduction in dict.fromkeys([self.reduction, "sum", "mean", "none"]):
                if (other := replace(rival, reduction=reduction)).is_mostly_right:
                    return self._difference(other)
        return None

    def _probabilities(self) -> Cause | None:
        """Code that would be right if it were given the sigmoid of its scores."""
        if not self.is_labelled or self.order:
            return None
        for reduction in ("none", "sum", "mean"):
            rival = replace(self, labels=(0, 1), reduction=reduction)
            case = rival.plain_cases()[-1]
            with suppress(Fault):
                output = self.code(case | {"scores": 1 / (1 + np.exp(-case["scores"]))})
                if patterns.close(rival.read(case, output), rival.expected(case), self.precision):
                    return Cause(
                        "probabilities",
                        "expects probabilities, but was given scores",
                        option="audit a function that applies the sigmoid first",
                    )
        return None

    def _low_precision(self, case: Case, fault: Fault) -> Cause | None:
        """Scores or results that pass through a shorter float, if that accounts for the fault."""
        if self.is_mostly_right:
            return None
        m, plain = self.margins(case), self.plain_cases()[-1]
        largest = np.abs(np.r_[m, self.reference.values(m, self.order)]).max()
        actual, exact = self.read(plain, self.code(plain)), self.expected(plain)
        error = np.abs(actual - exact).max() / np.abs(exact).max()
        for short, most, cause in patterns.SHORT_FLOATS:
            rounded = {name: x.astype(short).astype(x.dtype) for name, x in plain.items()}
            alike = actual.astype(short), self.read(plain, self.code(rounded))
            fits = self.precision.rtol < error < most and any(np.all(actual == x) for x in alike)
            if fits and (fault.kind == "wrong-value" or largest > np.finfo(short).max / 2):
                return cause if short != self.precision.dtype else None
        return None

    def _whole_curve(self, case: Case) -> Cause | None:
        """One slip that accounts for every ordinary margin, perhaps with one label only."""
        cause, signs = Probe(self, case).whole_curve(), self.signs(case)
        if not (cause and self.is_labelled and np.ptp(signs) == 0):
            return cause
        if Probe(self, self.case(self.margins(case), -signs)).whole_curve() == cause:
            return cause
        advice = "It treats the two labels differently. Look for a class weight or a missing term."
        return Cause(
            "wrong-gradient" if self.order else "wrong-value",
            f"{cause.predicate} for label {case['y'][0]:g}",
            advice,
        )

    def _difference(self, rival: "MarginTarget") -> Cause | None:
        if rival.code.parameters != self.code.parameters:
            takes = ",".join(rival.code.parameters).replace("y", "labels")
            named = order_by_names(self.code.function) == self.code.parameters
            return Cause(
                "swapped-arguments",
                "uses its labels as scores, and its scores as labels",
                "Look for a call or a formula in which they have changed places.",
                option=None if named else f'audit with takes="{takes}"',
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
        if self.code.wrt:  # No framework differentiates in integers.
            return None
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
        plain = self.plain_cases()[-1]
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
            if self.code.wrt:
                advice += " " + _UNUSED_BRANCH
            return Cause(
                "nan" if fault.kind == "nan" else "kink", f"returns {what} at {at(x)}", advice
            )
        if abs(x) <= margin_inputs.ORDINARY:
            return None
        if fault.kind == "nan":
            advice = (
                "An intermediate result overflows, and then meets inf/inf, inf - inf or 0 * inf."
            )
            if self.code.wrt:
                advice += " " + _UNUSED_BRANCH
            return Cause("nan", f"returns NaN for {side(x)} margins", advice)
        advice = "Look for a power or a product that is far larger or smaller than the answer."
        if abs(x) < 1e4 and self.reference.loss.expr.has(sympy.exp):
            advice = "Rearrange so that exp is only taken of numbers that are not positive."
        return Cause(
            "overflow",
            f"overflows for {side(x)} margins, where the answer is finite",
            "An intermediate result leaves the range of floats, or rounds to 0 before a log or a "
            f"division. {advice}",
        )
