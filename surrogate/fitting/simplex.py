"""The simplex method, by HiGHS, for a piecewise linear loss with no L2 penalty.

It is given the dual programme, which has one row for each coefficient. A multiplier is the sum of
one bounded variable for each kink, counted from the slope of the last piece.
"""

import threading
from typing import Any

import highspy
import numpy as np

from surrogate.fitting.problem import Problem, Solution

_local = threading.local()


def programme(**options: float | str) -> Any:
    """A silent instance of HiGHS."""
    highs = highspy.Highs()
    for name, value in {"output_flag": False, "presolve": "off", **options}.items():
        highs.setOptionValue(name, value)
    return highs


def simplex(problem: Problem) -> Solution | None:
    """A vertex, or None if HiGHS reports no optimum."""
    if not hasattr(_local, "highs"):  # Making an instance takes as long as a small fit.
        _local.highs = programme(
            primal_feasibility_tolerance=1e-9,
            dual_feasibility_tolerance=1e-9,
            simplex_iteration_limit=20_000,
            simplex_scale_strategy=0,
        )
    highs, A, weight, curve = _local.highs, problem.A, problem.weight, problem.curve
    (n, p), kinks, last = A.shape, len(curve.breaks), curve.right[-1]
    columns, shift = n * kinks, last * weight.dot(A)
    highs.passModel(
        *(columns, p, columns * p, 1, 1, 0.0),  # Stored by columns; minimise; no offset.
        -curve.breaks.repeat(n),
        np.zeros(columns),
        ((curve.right - curve.left)[:, None] * weight).ravel(),
        shift - problem.l1,
        shift + problem.l1,
        np.arange(0, columns * p, p, dtype=np.int32),
        np.arange(p, dtype=np.int32)[None].repeat(columns, 0).ravel(),
        A[None].repeat(kinks, 0).ravel(),
        np.zeros(columns, dtype=np.int32),
    )
    highs.run()
    if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    found = highs.getSolution()
    alpha = np.array(found.col_value).reshape(kinks, n).sum(axis=0)
    return Solution(-np.array(found.row_dual), alpha / weight - last)
