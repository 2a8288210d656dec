"""Two trainers, judged by how close they come to the certified optimum."""

from typing import Any

import numpy as np

import surrogate as sg
from surrogate.course import Assignment

assignment = Assignment(
    "Training linear classifiers",
    """
    Write two solvers. Each takes `X` of shape (n, d), labels `y` of -1 and +1, and `lam` > 0, and
    returns `(beta, beta0)`. The margin of row i is m = y[i]·(X[i]·beta + beta0). The losses are
    summed, not averaged, and the intercept `beta0` is not penalised.

    Only the result is judged: the objective must come within 2% of the optimum, which the grader
    certifies with a duality gap. The problems have up to 30 rows and 6 features of about unit
    scale, both classes occur, and `lam` lies between 0.5 and 5. A few thousand steps are enough.
    No function may change its arguments.
    """,
)


def problem(seed: int, n: int, d: int, positives: int, lam: float) -> tuple[Any, Any, float]:
    random = np.random.RandomState(seed)  # Unlike a Generator, the same in every NumPy.
    y = random.permutation(np.where(np.arange(n) < positives, 1.0, -1.0))
    X = random.normal(size=(n, d)) + np.outer(y, np.resize([0.5, -0.5, 0.0], d))
    return X.round(1) + 0, y, lam


# The classes overlap, so the usual step sizes come close within a thousand steps. They are also
# unbalanced and strongly penalised, so a wrong intercept or factor on lam costs 10% on some.
PROBLEMS = [
    problem(1, n=12, d=2, positives=3, lam=4.0),
    problem(1, n=8, d=1, positives=6, lam=2.0),
    problem(1, n=10, d=2, positives=8, lam=3.0),
    problem(1, n=16, d=3, positives=8, lam=1.5),
    problem(1, n=24, d=6, positives=6, lam=5.0),
    problem(0, n=30, d=4, positives=18, lam=0.5),
]
CLOSE: dict[str, Any] = {
    "rtol": 0.02,
    "problems": PROBLEMS,
    "framework": "numpy",
    "max_findings": 1,
}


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
