"""The notation that the chapters share.

The margin is m = y·f(x), with f(x) = x·β + β0 and y = ±1. The objective P is Σφ(mᵢ) + λR, where R
is ½‖β‖₂² (L2) or ‖β‖₁ (L1). Unless a test says otherwise, λ > 0 and both classes occur.
"""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from hypothesis import find, settings
from hypothesis import strategies as st

import surrogate as sg
from surrogate.plugin import every_loss, random_generator
from surrogate.strategies import Dataset, datasets, degenerate_datasets, lambdas, separable_datasets

claim = pytest.mark.claim
every_convex_loss = every_loss("convex", "bounded_below")

any_data = datasets(n=(4, 10)) | degenerate_datasets() | separable_datasets(n=(3, 10), d=(1, 3))
noisy_data = datasets(n=(6, 10), d=(1, 3))  # on which most fits make errors
small_lambdas = lambdas().map(lambda lam: lam / 8)  # at which most L1 fits keep a feature
penalties = st.sampled_from(["l2", "l1"])
# The losses whose fits are rational, and so can be checked with no tolerance at all.
rational_losses = st.sampled_from(["hinge", "squared", "squared_hinge"])

ROUNDING = 1e-12  # relative, for a sum of a few dozen floats
LP_TOLERANCE = 1e-7  # of scipy.optimize.linprog, the independent solver


def points(X, signs):
    """A small data set as it is written on paper: points([0, 2, 3], "-++")."""
    y = np.array([{"-": -1, "+": 1}[sign] for sign in signs])
    return Dataset(np.array(X).reshape(len(y), -1), y)


def rational(values):
    """Exact copies of some floats."""
    return np.vectorize(Fraction, otypes=[object])(np.asarray(values).astype(object))


def exact_fit(data, loss, penalty, lam):
    """The fit in rational numbers, verified by its optimality conditions."""
    return sg.fit(*data, loss, penalty, Fraction(lam), exact=True)


def solution(data, loss, penalty, lam):
    """The one and only minimiser, written "β; β0"."""
    fit = exact_fit(data, loss, penalty, lam)
    assert fit.unique
    return f"{', '.join(map(str, fit.beta))}; {fit.beta0}"


def size(beta, penalty):
    """R: what the penalty multiplies by λ."""
    return sum(abs(b) for b in beta) if penalty == "l1" else sum(b * b for b in beta) / 2


def margins_of(data, beta, beta0):
    """The exact margins of any classifier with rational coefficients."""
    return rational(data.y) * (rational(data.X) @ rational(beta) + Fraction(beta0))


def objective(data, loss, penalty, lam, beta, beta0):
    """P, exactly, at any classifier with rational coefficients."""
    total = sum(sg.Loss(loss).expr.subs(sg.m, m) for m in margins_of(data, beta, beta0))
    return Fraction(str(total)) + Fraction(lam) * size(rational(beta), penalty)


def errors(margins):
    """The total 0/1 loss. A point on the boundary counts as wrong."""
    return int(np.sum(margins <= 0))


def nonzeros(fit):
    return int(np.count_nonzero(fit.beta))


def allowance(*fits):
    """How far above their optima these float fits may be, in all: their certified gaps.

    A wide gap would let any property pass, so it is refused.
    """
    for fit in fits:
        assert 0 <= fit.gap <= 1e-8 * abs(fit.objective) + ROUNDING
    return sum(fit.gap + ROUNDING * (1 + abs(fit.objective)) for fit in fits)


def radius(fit, lam):
    """How far an L2 fit's β may be from the true one: (λ/2)‖β − β*‖² ≤ gap."""
    return np.sqrt(2 * allowance(fit) / lam)


def learns(loss):
    """Whether to expect nonzero fits. An uncalibrated loss, like the perceptron, may have none."""
    return sg.check(loss)["calibrated"].status == "proved"


def unit(loss):
    """The scale of a loss. Multiplying a loss by c acts as λ/c, so λ is chosen in this unit."""
    return abs(loss(-1) - loss(1)) or 1


def share_of_lambda_max(share, data, loss):
    """A λ that is this share of λmax, but positive even where λmax is 0."""
    return share * max(sg.lambda_max(*data, loss), unit(loss) / 100)


def written(data):
    """A data set of whole numbers as it is written on paper."""
    rows = (",".join(str(int(x)) for x in row) for row in data.X)
    X = ", ".join(rows if data.X.shape[1] == 1 else map("({})".format, rows))
    return f"X = ({X}), labels {''.join('+' if y > 0 else '-' for y in data.y)}"


def discover(strategy, is_counterexample):
    """Let Hypothesis search for a counterexample, and shrink the first that it finds."""
    search = settings(max_examples=20_000, deadline=None, database=None, derandomize=False)
    random = Random(int(random_generator().integers(2**32)))
    return find(strategy, is_counterexample, settings=search, random=random)
