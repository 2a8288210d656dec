"""Right and wrong NumPy answers in many styles. Each wrong one comes with the kind of its fault."""

import math
from fractions import Fraction

import numpy as np
from scipy import special

from tests.auditing import zoo_objectives


def hinge(m):
    return np.maximum(0, 1 - m)


def logistic(m):
    return np.logaddexp(0, -m)


def soft(v, t):
    return np.sign(v) * np.maximum(abs(v) - t, 0)


def in_batches(function, size, drop_last=False):
    def batched(m, *rest):
        out = np.zeros(len(m))
        stop = len(m) - len(m) % size if drop_last and len(m) > size else len(m)
        for start in range(0, stop, size):
            out[start : start + size] = function(m[start : start + size], *rest)
        return out

    return batched


def into_one_buffer(m, buffers={}):  # noqa: B006
    return np.maximum(0, 1 - m, out=buffers.setdefault(len(m), np.empty(len(m))))


def shifted_by_the_maximum(m):
    top = max(0, (-m).max())
    return logistic(m) if top < 30 else top + np.log(np.exp(-top) + np.exp(-m - top))


def thresholds_in_place(v, t):
    v[:] = soft(v, t)
    return v


RIGHT = {
    "hinge": {
        "by abs": lambda m: (1 - m + abs(1 - m)) / 2,
        "by clipping the margin": lambda m: 1 - np.minimum(m, 1),
        "as a difference": lambda m: np.maximum(1, m) - m,
        "vectorised": np.vectorize(lambda x: max(0.0, 1 - x)),
        "in fractions": lambda m: [max(0, 1 - Fraction(x)) for x in m],
        "as a tuple": lambda m: tuple(hinge(m)),
        "in long doubles": lambda m: hinge(m.astype(np.longdouble)),
        "in batches": in_batches(hinge, 32),
        "into one buffer": into_one_buffer,
    },
    "logistic": {
        "by log_expit": lambda m: -special.log_expit(m),
        "by softplus": lambda m: special.softplus(-m),
        "by abs": lambda m: (abs(m) - m) / 2 + np.log1p(np.exp(-abs(m))),
        "with late asymptotes": lambda m: np.where(
            m < -33.3, -m, np.where(m > 37, np.exp(-m), np.log1p(np.exp(-m)))
        ),
        "with an asymptote just in time": lambda m: np.where(m < -18, -m, logistic(m)),
        "zero once it underflows": lambda m: np.where(m > 709, 0, logistic(m)),
        "in base 2 and back": lambda m: np.logaddexp2(0, -m / math.log(2)) * math.log(2),
    },
    "hinge_subgradient": {
        "half at the kink": lambda m: (np.sign(m - 1) - 1) / 2,
        "by heaviside": lambda m: -np.heaviside(1 - m, 0.3),
        "as integers": lambda m: (m >= 1).astype(int) - 1,
        "random at the kink": lambda m: np.where(m == 1, -np.random.rand(len(m)), -1.0 * (m < 1)),
    },
    "soft_threshold": {
        "by copysign": lambda v, t: np.copysign(np.maximum(abs(v) - t, 0), v),
        "by scaling": lambda v, t: np.where(abs(v) > t, v * (1 - t / abs(v)), 0),
        "by abs": lambda v, t: v + (abs(v - t) - abs(v + t)) / 2,
        "by the median": lambda v, t: np.median([v - t, 0 * v, v + t], axis=0),
        "returning its argument": lambda v, t: soft(v, t) if t else v,
    },
    **zoo_objectives.RIGHT,
}

WRONG = {
    "hinge": {
        "squared": ("other-loss", lambda m: hinge(m) ** 2),
        "absolute": ("other-loss", lambda m: abs(1 - m)),
        "mirrored": ("wrong-sign", lambda m: hinge(-m)),
        "summed": ("reduction", lambda m: hinge(m).sum()),
        "a column": ("wrong-shape", lambda m: hinge(m)[:, None]),
        "a table": ("broadcast", lambda m: np.maximum(np.zeros((len(m), 1)), 1 - m)),
        "squeezed": ("wrong-shape", lambda m: hinge(m).squeeze()),
        "no return": ("wrong-type", lambda m: None),
        "a generator": ("wrong-type", lambda m: (max(0, 1 - x) for x in m)),
        "text": ("wrong-type", lambda m: [str(x) for x in hinge(m)]),
        "the built-in max": ("exception", lambda m: max(0, 1 - m)),
        "integers": ("integer-truncation", lambda m: hinge(m).astype(int)),
        "vectorised from 0": ("integer-truncation", np.vectorize(lambda x: max(0, 1 - x))),
        "single precision": ("single-precision", lambda m: hinge(m).astype("f4")),
        "rounded": ("lost-precision", lambda m: hinge(m).round(6)),
        "capped": ("saturation", lambda m: np.clip(1 - m, 0, 1e6)),
        "floored": ("saturation", lambda m: np.maximum(1e-12, 1 - m)),
        "by a square root": ("overflow", lambda m: (1 - m + np.sqrt((1 - m) ** 2)) / 2),
        "only mistakes count": ("branch-factor", lambda m: np.where(m < 0, 1 - m, 0)),
        "a gap at zero": ("kink", lambda m: hinge(m) * (m != 0)),
        "close is on": ("kink", lambda m: np.where(np.isclose(m, 1), 0, hinge(m))),
        "sorted": ("not-elementwise", lambda m: np.sort(hinge(m))),
        "a dropped batch": ("special-case", in_batches(hinge, 4096, drop_last=True)),
        "a shortcut": ("wrong-shape", lambda m: hinge(m) if (m < 1).any() else 0.0),
    },
    "logistic": {
        "base 10": ("log-base", lambda m: logistic(m) / math.log(10)),
        "mirrored": ("wrong-sign", lambda m: logistic(-m)),
        "math.exp": ("overflow", lambda m: [math.log1p(math.exp(-x)) for x in m]),
        "an epsilon": ("saturation", lambda m: -np.log(special.expit(m) + 1e-12)),
        "a large epsilon": ("saturation", lambda m: -np.log(special.expit(m) + 1e-7)),
        "a clipped probability": ("saturation", lambda m: np.minimum(logistic(m), 34.5)),
        "a clipped margin": ("saturation", lambda m: logistic(np.clip(m, -500, 500))),
        "a margin clipped far out": ("saturation", lambda m: logistic(np.maximum(m, -1e15))),
        "linear from 15": ("early-asymptote", lambda m: np.where(m < -15, -m, logistic(m))),
        "linear from 17": ("early-asymptote", lambda m: np.where(m < -17, -m, logistic(m))),
        "linear from 17.2": ("early-asymptote", lambda m: np.where(m < -17.2, -m, logistic(m))),
        "zero from 30": ("early-asymptote", lambda m: np.where(m > 30, 0, logistic(m))),
        "zero from 600": ("early-asymptote", lambda m: np.where(m > 600, 0, logistic(m))),
        "exp from 20": ("early-asymptote", lambda m: np.where(m > 20, np.exp(-m), logistic(m))),
        "a difference": ("lost-precision", lambda m: logistic(-m) - m),
        "masks that multiply": (
            "nan",
            lambda m: (m > 0) * np.log1p(np.exp(-m)) + (m <= 0) * (np.log1p(np.exp(m)) - m),
        ),
        "no branch for zero": ("kink", lambda m: logistic(m) * (m != 0)),
        "one shift for all": ("not-elementwise", shifted_by_the_maximum),
    },
    "hinge_subgradient": {
        "kink at 0": ("other-loss", lambda m: -1.0 * (m < 0)),
        "the sign": ("other-loss", lambda m: np.sign(m - 1)),
        "positive at the kink": ("kink", lambda m: np.where(m == 1, 0.5, -1.0 * (m < 1))),
        "counted twice": ("kink", lambda m: -1.0 * (m <= 1) - (m == 1)),
        "a tolerance": ("kink", lambda m: -1.0 * (m < 1 - 1e-12)),
        "finite differences": (
            "wrong-gradient",
            lambda m: (hinge(m + 1e-5) - hinge(m - 1e-5)) / 2e-5,
        ),
        "single-precision margins": ("kink", lambda m: -1.0 * (m.astype("f4") < 1)),
        "zero at zero": ("seam", lambda m: -1.0 * (m < 1) * (m != 0)),
        "averaged": ("reduction", lambda m: -1.0 * (m < 1) / len(m)),
        "negated booleans": ("exception", lambda m: -(m < 1)),
        "unsigned": ("wrong-factor", lambda m: -(m < 1).astype("u1")),
    },
    "soft_threshold": {
        "one-sided": ("wrong-threshold", lambda v, t: np.maximum(v - t, 0)),
        "no floor": ("wrong-threshold", lambda v, t: np.sign(v) * (abs(v) - t)),
        "half": ("wrong-factor", lambda v, t: soft(v, t / 2)),
        "grouped": ("wrong-threshold", lambda v, t: v * max(0, 1 - t / np.linalg.norm(v))),
        "in place": ("changed-argument", thresholds_in_place),
        "a default step": ("special-case", lambda v, t: soft(v, t or 1)),
        "0/0 only with no step": ("nan", lambda v, t: v * np.maximum(0, 1 - t / abs(v))),
        "an epsilon": ("wrong-value", lambda v, t: v / (abs(v) + 1e-15) * abs(soft(v, t))),
        "kept at the threshold": ("kink", lambda v, t: np.where(abs(v) == t, v, soft(v, t))),
        "tiny entries zeroed": ("wrong-value", lambda v, t: soft(v, t) * (abs(v) > 1e-10)),
        "truncated": ("integer-truncation", lambda v, t: soft(v, t).astype(int)),
        "a dropped batch": ("special-case", in_batches(soft, 256, drop_last=True)),
    },
    **zoo_objectives.WRONG,
}
