"""Judging a whole objective, or its subgradient."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from surrogate.auditing import conventions, margin_inputs, patterns, problems
from surrogate.auditing.calling import Case, Fault, symptom_of
from surrogate.auditing.findings import show
from surrogate.auditing.reference import Array, Precision, Reference
from surrogate.auditing.targets import Cause, Target
from surrogate.auditing.zonotope import is_outside
from surrogate.errors import SurrogateError

FORMULAS = {"l2": "(lam/2)*|beta|^2", "l1": "lam*|beta|_1"}


def read_penalty(penalty: object) -> str:
    """The name of a penalty, given as that name or as `L1` or `L2`."""
    name = str(getattr(penalty, "name", penalty)).lower()
    if name not in FORMULAS:
        raise SurrogateError(f'penalty is {penalty!r}, but it must be "l1" or "l2".')
    return name


@dataclass(frozen=True)
class ExactObjective:
    """Σφ(mᵢ) plus the penalty, with bounds on what rounding can do to it."""

    reference: Reference
    penalty: str
    precision: Precision

    def _term_sizes(self, case: Case) -> Array:
        sizes: Array = np.abs(case["X"]) @ np.abs(case["beta"]).astype(float) + abs(case["beta0"])
        return sizes

    def _roundings(self, case: Case) -> float:
        """The relative error of adding up the terms of the objective in the worst order."""
        return float(sum(case["X"].shape) + 4) * self.precision.eps

    def bands(self, case: Case, order: int) -> tuple[Array, Array]:
        """The least and greatest value or slope of the loss at each point's computed margin."""
        sizes = self._term_sizes(case)
        parts = (case["X"], case["beta"], case["beta0"])
        is_exact = sizes.max() < 2**12 and not any(np.any(16 * x % 1) for x in parts)
        reach = (0 if is_exact else len(case["beta"]) + 4) * self.precision.eps * (1 + sizes)
        pairs = list(zip(problems.margins(case).tolist(), reach.tolist(), strict=True))
        bands = {(m, r): self.reference.band(m, order, r) for m, r in set(pairs)}
        lo, hi = np.array([bands[pair] for pair in pairs]).T
        return lo, hi

    def value(self, case: Case) -> float:
        """The objective at the margins as computed in double precision."""
        beta = case["beta"].astype(float)
        size = math.fsum(beta * beta / 2 if self.penalty == "l2" else np.abs(beta))
        return float(self.reference.values(problems.margins(case), 0).sum() + case["lam"] * size)

    def bounds(self, case: Case, rtol: float) -> tuple[float, float]:
        """The least and greatest right value."""
        lo, hi = self.bands(case, 0)
        losses = self.reference.values(problems.margins(case), 0)
        rest = self.value(case) - losses.sum()
        mass = np.abs(losses).sum() + rest
        # Right code may add up the ones and the scores apart, and subtract the totals.
        unsummed = mass + (1 + self._term_sizes(case))[losses != 0].sum()
        slack = rtol * mass + self._roundings(case) * (unsummed + len(lo))
        return float(lo.sum() + rest - slack), float(hi.sum() + rest + slack)

    def subdifferential(self, case: Case) -> tuple[Array, Array, Array]:
        """Its centre in (β, β0), its generators, and the tolerance in each coordinate."""
        lo, hi = self.bands(case, 1)
        middle, radius = (lo + hi) / 2, (hi - lo) / 2
        Z = case["y"][:, None] * np.c_[case["X"], np.ones(len(lo))]
        beta, lam = np.r_[case["beta"].astype(float), 0], float(case["lam"])
        pull = lam * (beta if self.penalty == "l2" else np.sign(beta))
        mass = np.maximum(np.abs(lo), np.abs(hi)) @ np.abs(Z) + np.abs(pull)
        # A narrow band is rounding. A wide one is a kink, whose slope all coordinates share.
        free = radius > self.precision.rtol * np.abs(middle)
        generators = radius[free, None] * Z[free]
        if self.penalty == "l1" and lam and len(zeros := np.flatnonzero(case["beta"] == 0)):
            generators = np.r_[generators, lam * (zeros[:, None] == np.arange(len(beta)))]
            mass[zeros] += lam
        rounding = self._roundings(case) * (mass + np.abs(Z).sum(axis=0)) + self.precision.floor
        tolerance = self.precision.rtol * mass + rounding + radius[~free] @ np.abs(Z[~free])
        return middle @ Z + pull, generators, tolerance


@dataclass(frozen=True, eq=False)
class ObjectiveTarget(Target):
    """The value (order 0) or a subgradient (order 1) of an objective."""

    exact: ExactObjective
    order: int
    seed: int

    @property
    def is_gradient(self) -> bool:
        return self.order == 1

    def cast(self, case: Case) -> Case:
        """The case in the audited precision."""
        return {name: self.precision.array(x) for name, x in case.items()}

    def cases(self, family: list[Case]) -> list[Case]:
        """Those of a family that suit the framework, in the audited precision."""
        every = not self.code.framework.compiles
        return [self.cast(c) for c in family if every or c["X"].shape in problems.FEW_SHAPES]

    def plain_cases(self) -> list[Case]:
        return self.cases(problems.plain(self.seed))

    def admits(self, case: Case) -> bool:
        # Products of a few arguments, such as λβ², must stay within range whatever their order.
        limit = self.precision.ceiling**0.25
        if case["lam"] < 0 or any(np.abs(x).max() > limit for x in case.values()):
            return False
        bands = [self.exact.bands(case, order) for order in range(self.order + 1)]
        return bool(np.abs(bands).max() < limit**2)

    def read(self, case: Case, output: Any) -> Array:
        """The output as a vector: the value, or the gradient in β and then in β0."""
        if self.order:
            return self.code.pair(output, len(case["beta"]), ("g_beta", "g_beta0"))
        return self.code.numbers(output, ()).reshape(1)

    def compare(self, case: Case, output: Any) -> None:
        actual = self.read(case, output)
        if not self.order:
            lo, hi = self.exact.bounds(case, self.precision.rtol)
            if not lo <= actual[0] <= hi:
                raise Fault(symptom_of(actual), float(actual[0]))
            return
        centre, generators, tolerance = self.exact.subdifferential(case)
        if not np.isfinite(actual).all() or is_outside(actual - centre, generators, tolerance):
            off = np.abs(actual - centre) > np.abs(generators).sum(axis=0) + tolerance
            parts = {(True, False): " for beta", (False, True): " for beta0"}
            which = parts.get((off[:-1].any(), off[-1]), "")
            raise Fault(symptom_of(actual), _split(actual), which)

    def expected(self, case: Case) -> Any:
        if not self.order:
            return self.exact.value(case)
        centre, generators, tolerance = self.exact.subdifferential(case)
        spread = generators.sum(axis=0)
        if not np.any(np.abs(generators) > 10 * tolerance):
            return _split(centre)
        one, other = (show(_split(centre + sign * spread)) for sign in (-1, 1))
        if len(generators) == 1:
            return f"a point on the segment from {one} to {other}"
        return f"a subgradient, such as {show(_split(centre))}"

    def explain(self, case: Case, fault: Fault) -> Cause | None:
        if fault.kind != "wrong-value":
            return None
        if not self.is_mostly_right:
            return self._convention()
        slopes = self.exact.bands(case, 1)
        on_kink = np.any(slopes[1] - slopes[0] > 1e-3 * np.abs(slopes).max())
        beside = (self.cast({**case, "beta0": case["beta0"] + step}) for step in (-0.01, 0.01))
        if self.order and on_kink and not any(map(self.judge, beside)):
            centre, generators, tolerance = self.exact.subdifferential(case)
            gaps = np.abs(np.append(*fault.actual) - centre) - np.abs(generators).sum(axis=0)
            jointly = "Each coordinate could be right alone, but they are not right together. "
            return Cause(
                "kink",
                "is not a subgradient when a margin lies on a kink",
                (jointly if np.all(gaps <= tolerance) else "")
                + "A point on a kink may take any slope between the one-sided derivatives, but "
                "must take the same one in every part of the gradient.",
            )
        return None

    def _convention(self) -> Cause | None:
        """Another way of writing the objective, under which the code would be right."""
        cases = list(filter(self.admits, self.plain_cases()))
        outputs = [self.read(case, self.code(case)) for case in cases]
        true = conventions.Objective(self.exact.reference.loss, self.exact.penalty)
        actual = np.concatenate(outputs)
        exact = np.concatenate([true(case, self.order) for case in cases])
        if patterns.close(actual, exact, self.precision):
            return patterns.rounded(actual, exact, self.precision)
        for rival, cause in conventions.rivals(true):
            guesses = (rival(case, self.order) for case in cases)
            if all(patterns.close(*x, self.precision) for x in zip(outputs, guesses, strict=True)):
                return cause
        scaled = patterns.rescaled(actual, exact, self.precision)
        return scaled or patterns.rounded(actual, exact, self.precision)

    def is_extreme(self, case: Case) -> bool:
        joins, eps = self.exact.reference.joins, self.precision.eps
        sizes = np.abs(np.concatenate([x.ravel() for x in case.values()]))
        m = problems.margins(case)
        odd = sizes.max() >= 100 or np.any((sizes > 0) & (sizes < 1e-3))
        return bool(odd) or margin_inputs.is_extreme(m[np.abs(m) > 16 * eps], joins, 16 * eps)


def _split(vector: Array) -> tuple[Array, float]:
    return vector[:-1] + 0, float(vector[-1] + 0)
