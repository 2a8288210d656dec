"""Degenerate problems, and their optima according to CVXPY."""

import warnings

import numpy as np

# Each loss is written three times: as a formula, in NumPy, and in CVXPY's atoms.
LOSSES = {
    "hinge": (lambda m: np.maximum(0, 1 - m), lambda cp, m: cp.pos(1 - m)),
    "squared_hinge": (lambda m: np.maximum(0, 1 - m) ** 2, lambda cp, m: cp.pos(1 - m) ** 2),
    "squared": (lambda m: (1 - m) ** 2, lambda cp, m: (1 - m) ** 2),
    "logistic": (lambda m: np.logaddexp(0, -m), lambda cp, m: cp.logistic(-m)),
    "exp(-m)": (lambda m: np.exp(-m), lambda cp, m: cp.exp(-m)),
    "Abs(1 - m)": (lambda m: abs(1 - m), lambda cp, m: cp.abs(1 - m)),
    "Max(1 - 3*m, 1 - m, 0)": (
        lambda m: np.maximum(np.maximum(1 - 3 * m, 1 - m), 0),
        lambda cp, m: cp.maximum(1 - 3 * m, 1 - m, 0),
    ),
    "Max(0, Abs(1 - m) - 1/10)": (
        lambda m: np.maximum(0, abs(1 - m) - 0.1),
        lambda cp, m: cp.pos(cp.abs(1 - m) - 0.1),
    ),
    "Piecewise((Max(0, 1 - m)**2, m >= -1), (-4*m, True))": (
        lambda m: np.where(m >= -1, np.maximum(0, 1 - m) ** 2, -4 * m),
        lambda cp, m: cp.huber(cp.pos(1 - m), 2),
    ),
    "Max((1 - m)**2, 2 - m)": (
        lambda m: np.maximum((1 - m) ** 2, 2 - m),
        lambda cp, m: cp.maximum((1 - m) ** 2, 2 - m),
    ),
    "Max(exp(-m), 2 - m)": (
        lambda m: np.maximum(np.exp(-m), 2 - m),
        lambda cp, m: cp.maximum(cp.exp(-m), 2 - m),
    ),
    "Max(0, 1 - m)**(3/2)": (
        lambda m: np.maximum(0, 1 - m) ** 1.5,
        lambda cp, m: cp.pos(1 - m) ** 1.5,
    ),
    "Max(0, 1 - m)**3": (lambda m: np.maximum(0, 1 - m) ** 3, lambda cp, m: cp.pos(1 - m) ** 3),
    "(1 - m)**4": (lambda m: (1 - m) ** 4, lambda cp, m: (1 - m) ** 4),
    "Piecewise((1 - m, m <= 1/2), (1/(4*m), True))": (
        lambda m: np.where(m <= 0.5, 1 - m, 0.25 / np.maximum(m, 0.5)),
        lambda cp, m: cp.inv_pos(4 * (m + (slack := cp.Variable(m.shape, nonneg=True)))) + slack,
    ),
    "Max(0, 1 - m) + log(1 + exp(-m))": (
        lambda m: np.maximum(0, 1 - m) + np.logaddexp(0, -m),
        lambda cp, m: cp.pos(1 - m) + cp.logistic(-m),
    ),
}


def noisy(n, d, seed=0):
    """Gaussian features, and labels that the first two decide, with much noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    y = np.sign(X[:, :2].sum(axis=1) + rng.normal(size=n))
    y[:2] = 1, -1
    return X, y


def degenerate(seed, shape=None):
    """X, y, weights, and the strengths of L1 and L2, with a random mix of degeneracies."""
    rng = np.random.default_rng(seed)
    n, d = rng.integers(2, rng.choice([8, 30, 60])), rng.integers(1, rng.choice([4, 10, 40]))
    n, d = shape or (n, d)
    X = rng.integers(-2, 3, (n, d)).astype(float) if rng.random() < 0.5 else rng.normal(size=(n, d))
    noise = rng.choice([0, 1, 10]) * rng.normal(size=n)
    y = np.where(X @ rng.normal(size=d) + noise > (rng.choice([0, 2]) if shape else 0), 1.0, -1.0)
    y[:2] = 1, -1
    if rng.random() < 0.4:  # Duplicate rows, whose labels may contradict each other.
        rows = rng.integers(n, size=rng.integers(1, n + 1))
        X, y = np.vstack([X, X[rows]]), np.append(y, y[rows] * rng.choice([1, 1, -1], len(rows)))
    if rng.random() < 0.4:
        X = np.hstack([X, X[:, rng.integers(d, size=rng.integers(1, 4))] * rng.choice([1, -1, 2])])
    if rng.random() < 0.3:
        X[:, rng.integers(X.shape[1])] = rng.choice([0, 0, 0.1, 7])
    if rng.random() < 0.1:
        X = X + 100
    if rng.random() < 0.6:  # One scale for the table, or one for each column.
        X = X * 10.0 ** rng.integers(-6, 7, size=rng.choice([1, X.shape[1]]))
    weight = np.ones(len(y))
    if rng.random() < 0.25:
        weight[2:] = rng.choice([0, 0.01, 0.5, 1, 3, 100], len(y) - 2)
    lams = 10.0 ** rng.uniform(-3, 2, 2) if rng.random() < 0.6 else rng.choice([0.5, 1, 2, 4], 2)
    l1, l2 = lams * [(1, 0), (0, 1), (1, 1), (0, 0)][rng.choice(4, p=[0.4, 0.35, 0.15, 0.1])]
    return X, y, weight, float(l1), float(l2)


def objective(loss, X, y, weight, l1, l2, beta, beta0):
    """The objective in NumPy alone, at the widest precision that it has."""
    kept, beta = weight > 0, np.asarray(beta, dtype=np.longdouble)
    with np.errstate(over="ignore"):
        losses = LOSSES[loss][0]((y * (X @ beta + beta0))[kept])
        return float(weight[kept] @ losses + l1 * abs(beta).sum() + l2 / 2 * beta @ beta)


def rival_objective(loss, X, y, weight, l1, l2):
    """The objective that CVXPY's answer really has, or infinity if it has no answer."""
    import cvxpy as cp

    kept, centre = weight > 0, np.median(X, axis=0)
    scale = np.maximum(abs(X - centre).max(axis=0), 1 if l1 or l2 else 1e-300)
    scaled, beta0 = cp.Variable(X.shape[1]), cp.Variable()
    margins = cp.multiply(y[kept], ((X - centre) / scale)[kept] @ scaled + beta0)
    total = weight[kept] @ LOSSES[loss][1](cp, margins)
    if l1 or l2:
        total += l1 * cp.norm1(scaled / scale) + l2 / 2 * cp.sum_squares(scaled / scale)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            tight = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-12)
            cp.Problem(cp.Minimize(total)).solve(cp.CLARABEL, **tight)
        except cp.SolverError:
            return np.inf
    if scaled.value is None:
        return np.inf
    beta = (scaled.value * (l1 + l2 > 0 or np.ptp(X, axis=0) > 0) / scale).astype(np.longdouble)
    return objective(loss, X, y, weight, l1, l2, beta, beta0.value - centre @ beta)
