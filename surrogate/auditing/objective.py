"""`audit_objective`: a whole objective, or its subgradient, against the exact one."""

from collections.abc import Callable, Iterator

import numpy as np

from surrogate.auditing import problems
from surrogate.auditing.calling import Case, Function, Gradient, code_for, value_and_gradient
from surrogate.auditing.engine import Plan, require_count, runs_plan
from surrogate.auditing.objective_target import (
    FORMULAS,
    ExactObjective,
    ObjectiveTarget,
    read_penalty,
)
from surrogate.auditing.reference import Precision, reference_of
from surrogate.auditing.targets import Check, Situation
from surrogate.formulas.printing import plain
from surrogate.losses.loss import LossLike, as_loss


@runs_plan
def audit_objective(
    function: Function | None,
    loss: LossLike = "hinge",
    *,
    penalty: object = "l2",
    gradient: Gradient = None,
    integers: bool = False,
    framework: str | None = None,
    dtype: object = "float64",
    rtol: float | None = None,
    seed: int = 0,
    name: str | None = None,
    max_findings: int | None = None,
) -> Plan:
    """Look for problems on which code differs from Σφ(mᵢ) + (λ/2)‖β‖₂², or Σφ(mᵢ) + λ‖β‖₁.

    `function(X, y, beta, beta0, lam)` gives the objective, with labels ±1 and mᵢ = yᵢ(xᵢ·β + β0).
    `gradient` takes the same arguments and gives `(g_beta, g_beta0)`, which must be a subgradient
    jointly. `integers` also passes X and y of an integer type. The rest is as in `audit`.

    >>> def objective(X, y, beta, beta0, lam):
    ...     return np.maximum(0, 1 - y * (X @ beta + beta0)).mean() + lam / 2 * beta @ beta
    >>> audit_objective(objective, "hinge").findings[0].summary
    'objective takes the mean of the losses instead of their sum.'
    """
    precision = Precision.of(dtype, rtol)
    exact = ExactObjective(reference_of(as_loss(loss)), read_penalty(penalty), precision)
    require_count("seed", seed, least=0)
    trial = {key: precision.array(x) for key, x in problems.plain(seed)[0].items()}
    codes = value_and_gradient(
        function,
        gradient,
        name,
        wrt=("beta", "beta0"),
        wrap=lambda f, called: code_for(f, called, trial, framework, precision.dtype),
    )
    targets = [ObjectiveTarget(code, precision, exact, k, seed) for k, code in codes.items()]
    first = targets[0].code
    parts = " and ".join(("value", "gradient")[order] for order in codes)
    subject = (
        f"{first.name}({', '.join(trial)}) against the sum of {plain(exact.reference.loss.expr)} "
        f"plus {FORMULAS[exact.penalty]} ({first.framework.title}, {precision.dtype}, {parts})"
    )
    checks = [check for target in targets for check in _checks(target, integers)]
    return Plan(subject, checks, seed, max_findings)


def _checks(target: ObjectiveTarget, integers: bool) -> Iterator[Check]:
    part = "gradient" if target.order else "value"
    seed, joins, eps = target.seed, target.exact.reference.joins, target.precision.eps

    def cast(family: problems.Family) -> Callable[[], list[Case]]:
        return lambda: target.cases(family())

    def of_integers() -> list[Case]:
        cases = target.cases(problems.small_integers(seed))
        return [{**c, "X": c["X"].astype(int), "y": c["y"].astype(int)} for c in cases]

    yield Check(f"{part}-plain", target, target.plain_cases)
    for name, situation, family in problems.situations(seed, joins):
        yield Check(f"{part}-{name}", target, cast(family), situation)
    on_kink = Situation(
        "a margin is exactly 0 or on a kink",
        lambda c: np.isclose(problems.margins(c)[:, None], [0, *joins], 64 * eps, 0).any(),
    )
    yield Check(f"{part}-kinks", target, cast(lambda: problems.on_kinks(seed, joins)), on_kink)
    yield Check(f"{part}-round-numbers", target, cast(lambda: problems.small_integers(seed)))
    if integers:
        typed = Situation("X and y are arrays of integers", lambda c: True)
        yield Check(f"{part}-integers", target, of_integers, typed)
    extremes = cast(lambda: problems.extremes(seed, joins, eps))
    yield Check(f"{part}-extremes", target, extremes, extreme=True)
    shapes = problems.FEW_SHAPES[:-1] if target.code.framework.compiles else problems.SMALL_SHAPES
    searched = problems.searched(joins, shapes).map(target.cast)
    yield Check(f"{part}-search", target, searched, extreme=True)
