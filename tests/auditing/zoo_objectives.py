"""Right and wrong L2 hinge objectives, and subgradients of them."""

import math

import numpy as np


def margins(X, y, b, b0):
    return y * (X @ b + b0)


def value(X, y, b, b0, lam):
    return np.maximum(0, 1 - margins(X, y, b, b0)).sum() + lam / 2 * (b @ b)


def slope(X, y, b, b0, lam, weight=lambda m: m < 1):
    w = weight(margins(X, y, b, b0)) * y
    return lam * b - w @ X, -w.sum()


def weighted(weight):
    return lambda *args: slope(*args, weight=weight)


def totals_subtracted(X, y, b, b0, lam):
    on = margins(X, y, b, b0) < 1
    return on.sum() - (y[on] @ X[on]) @ b - y[on].sum() * b0 + lam * np.linalg.norm(b) ** 2 / 2


def augmented(X, y, b, b0, lam):
    Z = y[:, None] * np.c_[np.ones(len(y)), X]
    g = lam * np.r_[0, b] - Z[Z @ np.r_[b0, b] <= 1].sum(axis=0)
    return [g[1:], g[0]]


def by_class(X, y, b, b0, lam):
    s = X @ b + b0
    up, down = (y > 0) & (s < 1), (y < 0) & (s >= -1)
    return X[down].sum(axis=0) - X[up].sum(axis=0) + lam * b, int(down.sum()) - int(up.sum())


def rows(function, select):
    def selected(X, y, *rest):
        keep = select(X, y)
        return function(X[keep], y[keep], *rest)

    return selected


def distinct(X, y):
    return np.unique(np.c_[X, y], axis=0, return_index=True)[1]


def whole_batches(X, y):
    return slice(len(y) // 128 * 128 or None)


def relabelled(function):
    return lambda X, y, *rest: function(X, np.where(y == y.max(), 1.0, -1.0), *rest)


def scales_in_place(X, y, b, b0, lam):
    g, g0 = slope(X, y, b, b0, 0)
    b *= lam
    return g + b, g0


def crossed(X, y, b, b0, lam):
    return np.maximum(0, 1 - y[:, None] * (X @ b + b0)).sum() + lam / 2 * (b @ b)


def violated(X, y, b, b0):
    return (margins(X, y, b, b0) < 1).any()


def clipped(*args):
    g, g0 = slope(*args)
    return np.clip(g, -1e6, 1e6), g0


def rotated_kink_slopes(X, y, b, b0, lam):
    """Right with one point on the kink. With more, each coordinate counts a different one."""
    m = margins(X, y, b, b0)
    on = np.flatnonzero(m == 1)
    g = np.append(*slope(X, y, b, b0, lam))
    for j in range(len(g) if len(on) else 0):
        i = on[j % len(on)]
        g[j] -= y[i] * np.append(X[i], 1)[j]
    return g[:-1], g[-1]


RIGHT = {
    "objective": {
        "totals subtracted": totals_subtracted,
        "backwards": rows(value, lambda X, y: slice(None, None, -1)),
        "n times the mean": lambda X, y, b, b0, lam: (
            len(y) * (value(X, y, b, b0, 0) / len(y) + lam / (2 * len(y)) * b @ b)
        ),
        "by fsum": lambda X, y, b, b0, lam: math.fsum(
            [max(0, 1 - c * math.fsum([*(x * b), b0])) for x, c in zip(X, y, strict=True)]
            + [lam * c * c / 2 for c in b]
        ),
        "labels folded in": lambda X, y, b, b0, lam: (
            sum((1 - y * b0 - (y[:, None] * X) @ b).clip(0))
            + (math.sqrt(lam) * b) @ b * lam**0.5 / 2
        ),
        "by abs": lambda X, y, b, b0, lam: (
            sum(abs(s) + s for s in 1 - margins(X, y, b, b0)) / 2 + lam / 2 * (b @ b)
        ),
    },
    "objective_subgradient": {
        "half at the kink": weighted(lambda m: np.heaviside(1 - m, 0.5)),
        "a third at the kink": weighted(lambda m: np.heaviside(1 - m, 1 / 3)),
        "random at the kink": weighted(lambda m: np.heaviside(1 - m, np.random.rand(len(m)))),
        "augmented": augmented,
        "by class": by_class,
    },
}

WRONG = {
    "objective": {
        "no half": ("missing-half", lambda X, y, b, b0, lam: value(X, y, b, b0, 2 * lam)),
        "C": ("c-for-lambda", lambda X, y, b, b0, lam: lam * value(X, y, b, b0, 0) + b @ b / 2),
        "0/1 labels": ("label-convention", lambda X, y, *rest: value(X, 2 * y - 1, *rest)),
        "no intercept": ("missing-intercept", lambda X, y, b, b0, lam: value(X, y, b, 0, lam)),
        "a norm": (
            "wrong-penalty",
            lambda X, y, b, b0, lam: value(X, y, b, b0, 0) + lam / 2 * np.linalg.norm(b),
        ),
        "a mean and no half": (
            "reduction",
            lambda X, y, b, b0, lam: value(X, y, b, b0, 0) / len(y) + lam * b @ b,
        ),
        "crossed": ("broadcast", crossed),
        "truncated": ("integer-truncation", lambda *args: int(value(*args))),
        "single precision": ("single-precision", lambda *args: np.float32(value(*args))),
        "labels by rank": ("special-case", relabelled(value)),
        "distinct rows": ("special-case", rows(value, distinct)),
        "zero rows dropped": ("special-case", rows(value, lambda X, y: X.any(axis=1))),
        "whole batches": ("special-case", rows(value, whole_batches)),
        "the first 2000": ("special-case", rows(value, lambda X, y: slice(2000))),
        "an early return": ("special-case", lambda *a: value(*a) if violated(*a[:4]) else 0.0),
        "squeezed": ("exception", lambda X, *rest: value(X.squeeze(), *rest)),
        "divides by lam": (
            "exception",
            lambda X, y, b, b0, lam: lam * (1 / lam * value(X, y, b, b0, lam)),
        ),
        "a least lam": ("wrong-value", lambda *a: value(*a[:4], a[4] and max(a[4], 1e-8))),
        "a clipped intercept": (
            "wrong-value",
            lambda X, y, b, b0, lam: value(X, y, b, np.clip(b0, -1e3, 1e3), lam),
        ),
    },
    "objective_subgradient": {
        "twice the penalty": ("missing-half", lambda *a: slope(*a[:4], 2 * a[4])),
        "a mean": ("reduction", weighted(lambda m: (m < 1) / len(m))),
        "the perceptron": ("other-loss", weighted(lambda m: m < 0)),
        "uphill": ("wrong-sign", weighted(lambda m: -1.0 * (m < 1))),
        "a penalised intercept": (
            "penalised-intercept",
            lambda *a: (slope(*a)[0], slope(*a)[1] + a[3] * a[4]),
        ),
        "no intercept": ("wrong-gradient", lambda *a: (slope(*a)[0], 0.0)),
        "one vector": ("wrong-type", lambda *a: np.append(*slope(*a))),
        "swapped": ("wrong-shape", lambda *a: slope(*a)[::-1]),
        "squeezed": ("wrong-shape", lambda *a: (slope(*a)[0].squeeze(), slope(*a)[1])),
        "in place": ("changed-argument", scales_in_place),
        "twice at the kink": ("kink", weighted(lambda m: (m < 1) + 2.0 * (m == 1))),
        "halves for the intercept only": (
            "kink",
            lambda *a: (slope(*a)[0], weighted(lambda m: np.heaviside(1 - m, 0.5))(*a)[1]),
        ),
        "rotated at the kink": ("kink", rotated_kink_slopes),
        "0/0 at the kink": ("nan", weighted(lambda m: np.maximum(0, 1 - m) / (1 - m))),
        "nothing at zero": ("special-case", weighted(lambda m: (m < 1) & (m != 0))),
        "a tolerance": ("wrong-gradient", weighted(lambda m: m < 1 + 1e-9)),
        "clipped": ("wrong-gradient", clipped),
        "labels by rank": ("special-case", relabelled(slope)),
        "whole batches": ("special-case", rows(slope, whole_batches)),
        "an early return": (
            "special-case",
            lambda *a: slope(*a) if violated(*a[:4]) else (0 * a[2], 0.0),
        ),
    },
}
