"""Other solvers for the benchmark's problems, at λ = 1. Each returns β and β0."""

from functools import partial

import cvxpy as cp
import highspy
import numpy as np
import skglm
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

TOLERANCES = [1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8]


def peers(loss, penalty):
    """For each peer, its name and its settings from the loosest to the tightest."""
    found = {}

    def add(name, model, **options):
        found[name] = [partial(estimate, model, tol=tol, **options) for tol in TOLERANCES]

    ratio = float(penalty == "l1")
    if loss == "logistic":
        if penalty == "l1":
            add("skglm", None)
        for solver in ["saga"] if ratio else ["newton-cholesky", "lbfgs", "newton-cg"]:
            add(solver, LogisticRegression, solver=solver, l1_ratio=ratio, max_iter=10_000)
    if (loss, penalty) == ("hinge", "l1"):
        found["HiGHS simplex"] = [partial(dual_programme, solver="simplex")]
        found["HiGHS IPM"] = [partial(dual_programme, solver="ipm")]
    if (loss, penalty) == ("hinge", "l2"):
        add("SVC", SVC, kernel="linear")
    for scaling in (1000, 100, 10):  # liblinear penalises the intercept, less if it is scaled up.
        name, shared = f"liblinear ×{scaling}", {"intercept_scaling": scaling, "max_iter": 100_000}
        if loss == "logistic":
            add(name, LogisticRegression, solver="liblinear", l1_ratio=ratio, **shared)
        elif (loss, penalty) != ("hinge", "l1"):
            add(name, LinearSVC, loss=loss, penalty=penalty, dual=loss == "hinge", **shared)
        if (loss, penalty) == ("squared_hinge", "l2"):
            add(f"{name} dual", LinearSVC, loss=loss, dual=True, **shared)
    found["Clarabel"] = [partial(conic, loss=loss, penalty=penalty)]
    return found


def estimate(model, X, y, **options):
    model = model or partial(skglm.SparseLogisticRegression, alpha=1 / len(y), max_iter=100)
    fitted = model(**options).fit(X, y)
    return fitted.coef_.ravel(), float(np.ravel(fitted.intercept_)[0])


def dual_programme(X, y, solver):
    """Maximise Σα over 0 ≤ α ≤ 1, Σαy = 0 and ‖Σαyx‖∞ ≤ 1, with no modelling layer between."""
    n, p = len(y), X.shape[1] + 1
    highs, bound = highspy.Highs(), np.append(np.ones(p - 1), 0)
    for option in [("output_flag", False), ("presolve", "off"), ("solver", solver)]:
        highs.setOptionValue(*option)
    none = np.zeros(0, dtype=np.int32)
    highs.addRows(p, -bound, bound, 0, none, none, np.zeros(0))
    entries = (np.column_stack([X, np.ones(n)]) * y[:, None]).ravel()
    layout = np.arange(n, dtype=np.int32) * p, np.tile(np.arange(p, dtype=np.int32), n)
    highs.addCols(n, -np.ones(n), np.zeros(n), np.ones(n), n * p, *layout, entries)
    if highs.run() == highspy.HighsStatus.kError:
        raise RuntimeError("HiGHS refused to run.")
    theta = -np.array(highs.getSolution().row_dual)
    return theta[:-1], theta[-1]


def conic(X, y, loss, penalty):
    beta, beta0 = cp.Variable(X.shape[1]), cp.Variable()
    m = cp.multiply(y, X @ beta + beta0)
    terms = {"hinge": cp.pos(1 - m), "squared_hinge": cp.pos(1 - m) ** 2}.get(loss, cp.logistic(-m))
    size = cp.norm1(beta) if penalty == "l1" else cp.sum_squares(beta) / 2
    cp.Problem(cp.Minimize(cp.sum(terms) + size)).solve(cp.CLARABEL)
    return beta.value, beta0.value
