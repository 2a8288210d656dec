"""`audit_trainer`: a trainer, judged by its certified distance from the optimum."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from surrogate.auditing.calling import Case, Fault, Function, code_for, symptom_of
from surrogate.auditing.engine import Plan, require_count, runs_plan
from surrogate.auditing.findings import show
from surrogate.auditing.objective_target import FORMULAS, ExactObjective, read_penalty
from surrogate.auditing.reference import Array, Precision, reference_of
from surrogate.auditing.targets import Cause, Check, Situation, Target
from surrogate.errors import SurrogateError
from surrogate.fitting.result import Fit
from surrogate.formulas.printing import plain
from surrogate.losses.loss import Loss, LossLike, as_loss

#: Each built-in problem: what is special about it, n, d, λ, and the share of positive labels.
_PROBLEMS = {
    "plain": ("", 24, 3, 3.0, 0.3),
    "weak-penalty": ("the penalty is weak", 30, 2, 0.3, 0.5),
    "strong-penalty": ("the penalty is strong", 30, 4, 8.0, 0.7),
    "square": ("X has as many rows as columns", 6, 6, 1.0, 0.5),
    "one-feature": ("there is only one feature", 12, 1, 1.0, 0.6),
    "wide": ("X has more columns than rows", 8, 12, 2.0, 0.4),
    "long": ("there are many points", 150, 3, 2.0, 0.4),
}


@runs_plan
def audit_trainer(
    function: Function,
    loss: LossLike = "hinge",
    *,
    penalty: object = "l2",
    problems: Sequence[tuple[ArrayLike, ArrayLike, float]] | None = None,
    framework: str | None = None,
    dtype: object = "float64",
    rtol: float | None = 1e-2,
    seed: int = 0,
    name: str | None = None,
    max_findings: int | None = None,
) -> Plan:
    """Look for problems on which `function(X, y, lam)` returns a poor `(beta, beta0)`.

    It fails if the objective there exceeds (1 + rtol) times the certified optimum, so any sound
    method passes, and so does any of several minimisers. The loss must be convex. `problems`
    replaces seven small, well-scaled problems with your own `(X, y, lam)`, with labels ±1. The
    other options are as in `audit_objective`.

    >>> audit_trainer(lambda X, y, lam: (np.zeros(X.shape[1]), 0.0)).findings[0].kind
    'not-optimal'
    """
    precision = Precision.of(dtype, 1e-2 if rtol is None else rtol)
    require_count("seed", seed, least=0)
    exact = ExactObjective(
        reference_of(as_loss(loss)), read_penalty(penalty), Precision.of("float64", None)
    )
    if problems is None:
        named = {key: _built(seed, *row[1:]) for key, row in _PROBLEMS.items()}
    else:
        named = {f"problem-{k}": _read_problem(k, given) for k, given in enumerate(problems)}
    if not named:
        raise SurrogateError("problems is empty. Give at least one (X, y, lam), or leave it out.")
    cases = {key: {k: precision.array(x) for k, x in c.items()} for key, c in named.items()}
    for case in cases.values():  # A loss or problem that cannot be fitted is the caller's error.
        _optimum(exact.reference.loss, exact.penalty, case)
    first = next(iter(cases.values()))
    code = code_for(function, name, first, framework, precision.dtype)
    target = TrainerTarget(code, precision, exact, list(cases.values()))
    checks = []
    for key, case in cases.items():
        words = _PROBLEMS[key][0] if problems is None else ""
        same_shape = Situation(words, partial(_has_shape, case["X"].shape))
        checks.append(Check(key, target, partial(list, [case]), same_shape if words else None))
    subject = (
        f"{code.name}(X, y, lam) against the least sum of {plain(exact.reference.loss.expr)} plus "
        f"{FORMULAS[exact.penalty]} ({code.framework.title}, {precision.dtype}, "
        f"within {100 * precision.rtol:g}%)"
    )
    return Plan(subject, checks, seed, max_findings)


@dataclass(frozen=True, eq=False)
class TrainerTarget(Target):
    """A trainer, and the objective that it should minimise."""

    exact: ExactObjective
    cases: list[Case]

    shrink_budget = 12  # Each trial is a whole training run.

    def plain_cases(self) -> list[Case]:
        return self.cases[:1]

    def _best(self, case: Case) -> Fit:
        return _optimum(self.exact.reference.loss, self.exact.penalty, case)

    def admits(self, case: Case) -> bool:
        # Shrinking must not wander to degenerate problems, which iterative methods may not suit.
        given = case["lam"] > 0 or any(each["lam"] == 0 for each in self.cases)
        try:
            return bool(given and np.ptp(case["y"]) > 0 and self._best(case) is not None)
        except SurrogateError:
            return False

    def _point(self, case: Case, theta: Array) -> Case:
        doubles = {name: x.astype(float) for name, x in case.items()}
        return {**doubles, "beta": theta[:-1], "beta0": np.array(theta[-1])}

    def _read(self, case: Case, output: Any) -> Array:
        return self.code.pair(output, case["X"].shape[1], ("beta", "beta0"))

    def compare(self, case: Case, output: Any) -> None:
        theta = self._read(case, output)
        answer = _show(theta)
        if not np.isfinite(theta).all():
            raise Fault(symptom_of(theta), answer)
        point, best = self._point(case, theta), float(self._best(case).objective)
        value = self.exact.value(point)
        # The optimum is at most `best`, so the distance from it is at least value - best.
        allowed = self.precision.rtol * abs(best) + len(case["y"]) * self.precision.eps**0.5
        if not value - best <= allowed:
            excess = _percent((value - best) / abs(best)) if best else f"{value:.3g}"
            raise Fault("not-optimal", f"objective {value:.8g}, at {answer}", excess)

    def expected(self, case: Case) -> str:
        best = self._best(case)
        where = _show(np.append(best.beta, best.beta0))
        return f"objective {best.objective:.8g} (certified to {best.gap:.1g}), as at {where}"

    def explain(self, case: Case, fault: Fault) -> Cause | None:
        if fault.kind != "not-optimal":
            return None
        short = Cause(
            "not-optimal",
            f"stops {fault.detail} above the least objective",
            f"Within {100 * self.precision.rtol:g}% passes. Check the direction of the updates, "
            "the step sizes and the number of steps.",
        )
        # On one problem, rivals may share their optimum.
        cases = self.cases[:6]
        theta = np.concatenate([self._read(each, self.code(each)) for each in cases])
        distances = []
        for rival in zip(*(self._rivals(each, short) for each in cases), strict=True):
            other = np.concatenate([optimum for optimum, _ in rival])
            gap = np.linalg.norm(theta - other) / (np.linalg.norm(other) + self.precision.eps)
            distances.append((float(gap), rival[0][1]))
        (nearest, cause), (second, _), *_ = sorted(distances, key=lambda pair: pair[0])
        return cause if nearest < min(0.05, second / 3) else short

    def _rivals(self, case: Case, short: Cause) -> Iterator[tuple[Array, Cause]]:
        """The optimum, and those of the problems that the code might be solving instead."""
        loss, penalty = self.exact.reference.loss, self.exact.penalty
        X, y, lam = case["X"], case["y"], case["lam"]

        def solve(penalty: str = penalty, **changes: Any) -> Array:
            best = _optimum(loss, penalty, {**case, **changes})
            return np.append(best.beta, best.beta0)

        def through_origin(Z: Array) -> Array:
            # With each point mirrored, an intercept is of no use.
            return solve(X=np.r_[Z, -Z], y=np.r_[y, -y], lam=2 * lam)[:-1]

        yield solve(), short
        for other, kind, words in (
            (lam * len(y), "reduction", "minimises the mean of the losses instead of their sum"),
            (lam * 2, "missing-half", "doubles the penalty, as if a factor 1/2 were missing"),
            (lam / 2, "wrong-penalty", "halves the penalty"),
            (1 / lam if lam else lam, "c-for-lambda", "treats lam as C, which is 1/lam"),
        ):
            yield solve(lam=other), Cause(kind, words)
        swapped = "l1" if penalty == "l2" else "l2"
        yield solve(swapped), Cause("wrong-penalty", f"uses the {swapped} penalty")
        padded = np.c_[X, np.ones(len(y))]
        yield through_origin(padded), Cause("penalised-intercept", "penalises the intercept")
        yield np.append(through_origin(X), 0), Cause("missing-intercept", "fits no intercept")

    def is_extreme(self, case: Case) -> bool:
        return False


def _show(theta: Array) -> str:
    short = [float(f"{x + 0:.6g}") for x in theta]
    return f"beta = {show(short[:-1])}, beta0 = {short[-1]}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0.01 <= share < 100 else f"{100 * share:.2g}%"


def _has_shape(shape: tuple[int, ...], case: Case) -> bool:
    return bool(case["X"].shape == shape)


def _optimum(loss: Loss, penalty: str, case: Case) -> Fit:
    rows = tuple(map(tuple, case["X"].tolist()))
    return _fit(loss, penalty, rows, tuple(case["y"].tolist()), float(case["lam"]))


@lru_cache(maxsize=128)
def _fit(loss: Loss, penalty: str, X: Any, y: Any, lam: float) -> Fit:
    from surrogate.fitting.fit import fit  # Slow to import, and other audits do without it.

    return fit(np.array(X), np.array(y), loss=loss, penalty=penalty, lam=lam)


def _built(seed: int, n: int, d: int, lam: float, share: float) -> Case:
    """Two overlapping classes, off centre, so that the intercept and the penalty both matter."""
    rng = np.random.default_rng([seed, n, d])
    y = rng.permutation(np.where(np.arange(n) < round(share * n), 1.0, -1.0))
    direction = np.resize([0.9, -0.5, 0.0], d)
    X = rng.normal(size=(n, d)) + (y[:, None] + 0.8) * direction
    return {"X": X.round(1) + 0, "y": y, "lam": np.array(lam)}


def _read_problem(index: int, given: Any) -> Case:
    try:
        X, y, lam = (np.array(part, dtype=float) for part in given)
    except (TypeError, ValueError) as error:
        raise SurrogateError(
            f"problems[{index}] is not (X, y, lam) in numbers: {error}."
        ) from error
    if X.ndim != 2 or y.shape != X.shape[:1] or lam.ndim or set(y) != {-1, 1}:
        raise SurrogateError(
            f"problems[{index}] needs X of shape (n, d), n labels among which both -1 and +1 "
            "occur and nothing else, and one number for lam."
        )
    return {"X": X, "y": y, "lam": lam}
