"""`audit_prox`: a proximal map against the exact one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st

from surrogate.auditing import margin_inputs, patterns
from surrogate.auditing.calling import Case, Fault, Function, code_for, symptom_of
from surrogate.auditing.draws import choice, number_near
from surrogate.auditing.engine import Plan, require_count, runs_plan
from surrogate.auditing.objective_target import FORMULAS
from surrogate.auditing.reference import Array, Precision, Reference, reference_of
from surrogate.auditing.targets import Cause, Check, Situation, Target
from surrogate.errors import SurrogateError
from surrogate.formulas.printing import plain
from surrogate.losses.loss import Loss, LossLike, as_loss

Map = Callable[[Array, float], Array]


def _soft(v: Array, t: float) -> Array:
    shrunk: Array = v - np.clip(v, -t, t)
    return shrunk


#: Each is within one or two roundings of exact.
_PENALTIES: dict[str, Map] = {"l1": _soft, "l2": lambda v, t: v / (1 + t)}

#: What is often written for the soft threshold.
_LOOKALIKES: dict[str, Map] = {
    "is a hard threshold, which does not shrink the entries that it keeps": (
        lambda v, t: v * (np.abs(v) > t)
    ),
    "sets every negative entry to 0": lambda v, t: np.maximum(v - t, 0),
    "loses the signs of the entries": lambda v, t: np.abs(_soft(v, t)),
    "shrinks entries past 0 instead of stopping there": lambda v, t: v - t * np.sign(v),
    "leaves small entries as they are": lambda v, t: np.where(np.abs(v) > t, _soft(v, t), v),
    "moves negative entries away from 0": lambda v, t: (v - t) * (np.abs(v) > t),
    "returns the part that should be taken away": lambda v, t: np.clip(v, -t, t),
    "shrinks the vector as a whole, as for the group lasso": (
        lambda v, t: v * max(0.0, 1 - t / float(np.linalg.norm(v)))
    ),
    "is the proximal map of the squared L2 penalty": _PENALTIES["l2"],
}


@runs_plan
def audit_prox(
    function: Function,
    of: LossLike = "l1",
    *,
    framework: str | None = None,
    dtype: object = "float64",
    rtol: float | None = None,
    seed: int = 0,
    name: str | None = None,
    max_findings: int | None = None,
) -> Plan:
    """Look for inputs at which `function(v, t)` does not minimise t·φ(a) + (a - v)²/2 elementwise.

    `of` is "l1" for φ(a) = |a|, whose map is the soft threshold, "l2" for a²/2, or any loss.
    v is a 1-D array and t ≥ 0 is a float. The other options are as in `audit`.

    >>> audit_prox(lambda v, t: v - np.clip(v, -t, t)).ok
    True
    >>> audit_prox(lambda v, t: v / abs(v) * np.maximum(abs(v) - t, 0)).findings[0].summary
    'f returns NaN at v = 0.'
    """
    precision = Precision.of(dtype, rtol)
    require_count("seed", seed, least=0)
    trial = {"v": precision.array([0.5, -1.5, 2.5]), "t": precision.array(1)}
    code = code_for(function, name, trial, framework, precision.dtype)
    penalty = str(getattr(of, "name", of)).lower()
    target: PenaltyProx | LossProx
    if penalty in FORMULAS and not isinstance(of, Loss):
        target, formula = PenaltyProx(code, precision, seed, penalty), f"the {penalty} penalty"
    else:
        target = LossProx(code, precision, seed, reference_of(as_loss(of)))
        formula = plain(target.reference.loss.expr)
    subject = (
        f"{code.name}(v, t) against the proximal map of {formula} "
        f"({code.framework.title}, {precision.dtype})"
    )
    return Plan(subject, list(_checks(target)), seed, max_findings)


@dataclass(frozen=True, eq=False)
class ProxTarget(Target):
    """What the maps of penalties and of losses share."""

    seed: int

    def case(self, v: Any, t: float) -> Case:
        """The arguments, in the audited precision."""
        return {"v": self.precision.array(np.add(v, 0.0)), "t": self.precision.array(t)}

    def plain_cases(self) -> list[Case]:
        v = margin_inputs.plain(self.seed)
        rows = ((v[:3], 0.55), (v[1:4], 1.9), (v[2:5], 0.55), (v, 0.85), (np.sort(v), 2.1))
        return [self.case(*row) for row in rows]

    def admits(self, case: Case) -> bool:
        sizes = np.abs(np.append(case["v"], case["t"]))
        normal = (sizes == 0) | ((sizes > self.precision.floor) & (sizes < self.precision.ceiling))
        return bool(case["t"] >= 0 and normal.all())

    def is_extreme(self, case: Case) -> bool:
        sizes = np.abs(np.append(case["v"], case["t"]))
        gaps = np.append(sizes, np.abs(sizes - case["t"]))
        return bool(sizes.max() >= 100 or np.any((gaps > 0) & (gaps < 1e-3)))

    def explain(self, case: Case, fault: Fault) -> Cause | None:
        if fault.kind == "nan" and case["v"][fault.index] == 0:
            advice = "That is 0/0, as in v / |v|. The sign of 0 needs no division."
            both = " and t = 0" if case["t"] == 0 and not self.judge(self.case([0], 1)) else ""
            return Cause("nan", f"returns NaN at v = 0{both}", advice)
        if fault.kind != "wrong-value":
            return None
        if self.is_mostly_right:
            v, t = case["v"], case["t"]
            beside = (self.case(v * factor, float(t)) for factor in (0.99, 1.01))
            if abs(v[fault.index]) == t != 0 and not any(map(self.judge, beside)):
                advice = "It is right on both sides. Check which branch that point falls into."
                return Cause("kink", "is wrong when |v| is exactly t", advice)
            return None
        cases = self.plain_cases()
        actual = np.concatenate([self.code.numbers(self.code(c), c["v"].shape) for c in cases])

        def predicted(guess: Map) -> Array:
            return np.concatenate([guess(c["v"].astype(float), float(c["t"])) for c in cases])

        def true(v: Array, t: float) -> Array:
            answer: Array = self.expected({"v": v, "t": np.array(t)})
            return answer

        for guess, cause in self.rivals(true):
            if patterns.close(actual, predicted(guess), self.precision):
                return cause
        exact = predicted(true)
        rounded = patterns.rounded(actual, exact, self.precision)
        return rounded or patterns.rescaled(actual, exact, self.precision)

    def rivals(self, true: Map) -> Iterator[tuple[Map, Cause]]:
        """Maps that the code might compute instead."""
        yield lambda v, t: true(v, 2 * t), Cause("missing-half", "uses 2t in place of t")
        yield lambda v, t: true(v, t / 2), Cause("wrong-factor", "uses t/2 in place of t")
        yield lambda v, t: true(v, 1 / t), Cause("c-for-lambda", "uses 1/t in place of t")
        yield lambda v, t: true(v, 1.0), Cause("wrong-threshold", "ignores t")


@dataclass(frozen=True, eq=False)
class PenaltyProx(ProxTarget):
    """The map of a penalty, which has a closed form."""

    penalty: str

    def corners(self, t: float) -> list[float]:
        """The values of v at which the map changes formula."""
        return [t, -t]

    def expected(self, case: Case) -> Array:
        return _PENALTIES[self.penalty](case["v"].astype(float), float(case["t"])) + 0

    def compare(self, case: Case, output: Any) -> None:
        actual, exact = self.code.numbers(output, case["v"].shape), self.expected(case)
        cancelled = 8 * self.precision.eps * (np.abs(case["v"]) + case["t"]) + self.precision.floor
        right = np.abs(actual - exact) <= self.precision.rtol * np.abs(exact) + cancelled
        if not right.all():
            index = int(min(np.flatnonzero(~right), key=lambda i: math.isfinite(actual[i])))
            raise Fault(symptom_of(actual[index]), actual, index=index)

    def rivals(self, true: Map) -> Iterator[tuple[Map, Cause]]:
        yield from super().rivals(true)
        for words, guess in _LOOKALIKES.items() if self.penalty == "l1" else ():
            yield guess, Cause("wrong-threshold", words)


@dataclass(frozen=True, eq=False)
class LossProx(ProxTarget):
    """The map of a loss. It may have no closed form and, if the loss is not convex, ties."""

    reference: Reference

    def corners(self, t: float) -> list[float]:
        """The values of v at which the map reaches or leaves a join."""
        joins = self.reference.joins
        ends = [x + t * slope for x in joins for slope in self.reference.band(x, 1, 0)]
        return [*joins, *filter(math.isfinite, ends)]

    def admits(self, case: Case) -> bool:
        # An iterative method is judged only where v, t and the loss are of moderate size.
        v = np.unique(case["v"]).astype(float)
        sizes = np.abs(np.r_[v, case["t"], self.reference.values(v, 0)])
        if not (super().admits(case) and sizes.max() < 1 / self.precision.eps):
            return False
        try:
            return bool(np.isfinite(self.expected(case)).all())
        except SurrogateError:  # A loss that falls fast enough has no minimiser at a long step.
            return False

    def expected(self, case: Case) -> Array:
        from surrogate.theory.duality import prox  # Slow to import, and penalties do without it.

        v, positions = np.unique(case["v"].astype(float), return_inverse=True)
        best: Array = prox(self.reference.loss, v, float(case["t"]))[positions]
        return best

    def compare(self, case: Case, output: Any) -> None:
        actual, best = self.code.numbers(output, case["v"].shape), self.expected(case)
        v, t = case["v"].astype(float), float(case["t"])
        slack = self.precision.rtol * np.maximum(1, np.maximum(np.abs(v), np.abs(best)))
        for i in np.flatnonzero(~(np.abs(actual - best) <= slack)).tolist():
            if not math.isfinite(actual[i]) or self._is_worse(actual[i], best[i], v[i], t):
                raise Fault(symptom_of(actual[i]), actual, index=i)

    def _is_worse(self, a: float, best: float, v: float, t: float) -> bool:
        """Whether exact values confirm that a is no minimiser. Far from `best`, it may tie."""
        excess = t * self.reference.difference(a, best) + (a - best) * (a + best - 2 * v) / 2
        rounding = 64 * self.precision.eps * (1 + t * abs(self.reference.exact(best, 0)) + v * v)
        return bool(excess > (rounding if abs(a - best) > 1e-2 else 0))


def _checks(target: PenaltyProx | LossProx) -> Iterator[Check]:
    case, v = target.case, margin_inputs.plain(target.seed)
    grid = np.arange(-8, 9) / 2

    def special(name: str, words: str, holds: Callable[[Case], object], *rows: Any) -> Check:
        return Check(name, target, lambda: [case(*row) for row in rows], Situation(words, holds))

    def corners() -> list[Case]:
        return [case([*target.corners(t), 0, *grid], t) for t in (1, 0.5, 3, 0.1)]

    def extremes() -> list[Case]:
        hairs = [np.add.outer(target.corners(1), [h, -h]).ravel() for h in (1e-4, 1e-7, 1e-11)]
        scales = [10.0 ** (sign * k) for k in (2, 4, 7, 10, 13, 20, 30, 200) for sign in (1, -1)]
        rows = [row for s in scales for row in ((v[:3] * s, s), (v[:3] * s, 1), (v[:3], s))]
        rows += [(v[:3] * s, 0) for s in scales] + [(np.array([s, 1.5, -1 / s]), 1) for s in scales]
        return [case(*row) for row in [*((np.append(x, 2), 1) for x in hairs), *rows]]

    yield Check("plain", target, target.plain_cases)
    yield special("no-step", "t is 0", lambda c: c["t"] == 0, (v[:3], 0), ([0, 1, -2], 0))
    yield Check("corners", target, corners)
    yield special(
        "one-sided",
        "all entries are on one side of the threshold, or of 0",
        lambda c: np.ptp(np.sign(c["v"])) == 0 or np.ptp(np.sign(abs(c["v"]) - c["t"])) == 0,
        *((v[:3], 5), (v[:3], 0.1), (v[v > 0], 0.85), (v[v < 0], 0.85), ([0, 0, 0], 1)),
    )
    singles = (([x], 1) for x in (*v[:3], 0, 1, -1))
    yield special("one-point", "v has one entry", lambda c: len(c["v"]) == 1, *singles)
    lengths = ((np.resize(v, n), 0.1) for n in margin_inputs.LENGTHS)
    yield special("long", "v has {n} entries", lambda c: len(c["v"]) > 3, *lengths)
    yield Check("extremes", target, extremes, extreme=True)
    yield Check("search", target, _searched(target), extreme=True)


@st.composite
def _searched(draw: st.DrawFn, target: PenaltyProx | LossProx) -> Case:
    t = choice(draw, (1, 0, 0.3, 2.5, 7, 0.01, 40, 1e-5))
    return target.case([number_near(draw, [0, *target.corners(t)]) for _ in range(2)], t)
