"""Two trainers, judged by how close they come to the certified optimum."""

from typing import Any

import surrogate as sg
from surrogate.course import Assignment

assignment = Assignment(
    "Training linear classifiers",
    """
    Write two solvers. Each takes `X` of shape (n, d), labels `y` of -1 and +1, and `lam` > 0, and
    returns `(beta, beta0)`. The margin of row i is m = y[i]·(X[i]·beta + beta0). The losses are
    summed, not averaged, and the intercept `beta0` is not penalised.

    Only the result is judged: the objective must come within 1% of the optimum, which the grader
    certifies with a duality gap. The problems are small and well scaled, and both classes occur.
    No function may change its arguments.
    """,
)

CLOSE: dict[str, Any] = {"rtol": 0.01, "framework": "numpy", "max_findings": 1}


@assignment.task(50, lambda f: sg.audit_trainer(f, "hinge", penalty="l2", **CLOSE), seconds=60)
def train_svm(X: Any, y: Any, lam: Any) -> None:
    """Minimise sum(max(0, 1 - m)) + (lam / 2) * ||beta||^2 by subgradient descent.

    Return (beta, beta0). A step along a subgradient can raise the objective, so let the steps
    shrink, and keep the best point that you have seen.
    """


@assignment.task(50, lambda f: sg.audit_trainer(f, "logistic", penalty="l1", **CLOSE), seconds=60)
def train_sparse(X: Any, y: Any, lam: Any) -> None:
    """Minimise sum(ln(1 + exp(-m))) + lam * ||beta||_1 by proximal gradient descent.

    Return (beta, beta0). Take a gradient step on the loss, then soft-threshold beta. A step of
    1 / L is safe, where L is a Lipschitz constant of the loss's gradient.
    """
