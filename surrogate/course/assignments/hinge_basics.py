"""The hinge-loss SVM, one function at a time."""

from typing import Any

import surrogate as sg
from surrogate.course import Assignment

assignment = Assignment(
    "The hinge loss and the SVM objective",
    """
    A linear classifier scores a point as f(x) = x·β + β0. With a label y of -1 or +1, the margin
    m = y·f(x) is positive when the point is classified correctly. You will write the pieces that
    a support vector machine is trained with.

    Arrays are float64. `m` and `v` are 1-D, and `X` has shape (n, d) with n, d ≥ 1. `beta0`, `lam`
    and `t` are Python floats. The labels may all be the same, and `lam` and `t` may be 0. Answers
    must be right to a relative 1e-9, and no function may change its arguments.
    """,
)

STRICT: dict[str, Any] = {"rtol": 1e-9, "framework": "numpy", "max_findings": 1}


@assignment.task(10, lambda f: sg.audit(f, "hinge", takes="margins", **STRICT))
def hinge(m: Any) -> None:
    """Return the hinge loss max(0, 1 - m), elementwise."""


@assignment.task(20, lambda f: sg.audit(f, "logistic", takes="margins", **STRICT))
def logistic(m: Any) -> None:
    """Return the logistic loss ln(1 + exp(-m)), elementwise.

    It must be right to a relative 1e-9 at every finite margin, unless the loss is below 1e-290.
    """


@assignment.task(15, lambda f: sg.audit(None, "hinge", gradient=f, takes="margins", **STRICT))
def hinge_subgradient(m: Any) -> None:
    """Return a subgradient of the hinge loss, elementwise. At the kink, any valid one will do."""


@assignment.task(15, lambda f: sg.audit_objective(f, "hinge", penalty="l2", **STRICT))
def objective(X: Any, y: Any, beta: Any, beta0: Any, lam: Any) -> None:
    """Return the sum of the hinge losses, plus (lam / 2) * ||beta||^2.

    The margin of row i is y[i] * (X[i] . beta + beta0). The intercept beta0 is not penalised.
    """


@assignment.task(
    25, lambda f: sg.audit_objective(None, "hinge", gradient=f, penalty="l2", **STRICT)
)
def objective_subgradient(X: Any, y: Any, beta: Any, beta0: Any, lam: Any) -> None:
    """Return (g_beta, g_beta0), a subgradient of the objective with respect to (beta, beta0).

    The two parts must form one subgradient together, even when a margin is exactly 1.
    """


@assignment.task(15, lambda f: sg.audit_prox(f, "l1", **STRICT))
def soft_threshold(v: Any, t: Any) -> None:
    """Return the proximal map of t * ||.||_1 at v.

    That is the array a that minimises t * ||a||_1 + ||a - v||^2 / 2.
    """
