"""Diagnosing a function of margins, by trying the explanations that its outputs would bear out."""

from dataclasses import dataclass, replace

import numpy as np

from surrogate.auditing import margin_inputs, patterns
from surrogate.auditing.calling import Case, Fault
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
        probe = Probe(self, case)
        if probe.is_right(x) and not self.is_reduced and len(m) > 1:
            return Cause(
                "not-elementwise",
                f"is wrong at {at(x)} only when other margins are in the array",
                "Something is decided for the whole array, such as a branch, a shift or an order.",
            )
        if fault.kind != "wrong-value":
            return self._not_finite(x, fault)
        whole = None if self.is_mostly_right else probe.whole_curve()
        if whole or probe.is_right(x):
            return whole
        return probe.at_landmark(x) or probe.in_tail(x) or probe.one_branch(x) or probe.one_piece(x)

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
        return Cause(
            "overflow",
            f"overflows for {side(x)} margins, where the answer is finite",
            "An intermediate result leaves the range of floats, or rounds to 0 before a log or a "
            "division. Rearrange so that exp is only taken of numbers that are not positive.",
        )
