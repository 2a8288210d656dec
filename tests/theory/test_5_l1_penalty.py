"""Chapter 5. What the L1 penalty really guarantees."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import surrogate as sg
from proofs import l1_sparsity, subgradients
from surrogate.plugin import interesting, proved
from surrogate.strategies import (
    balanced_datasets,
    datasets,
    degenerate_datasets,
    lambdas,
    orthogonal_datasets,
)
from tests.theory.notation import (
    LP_TOLERANCE,
    ROUNDING,
    allowance,
    any_data,
    claim,
    every_convex_loss,
    exact_fit,
    learns,
    margins_of,
    nonzeros,
    objective,
    points,
    rational,
    rational_losses,
    share_of_lambda_max,
    small_lambdas,
    solution,
    unit,
)

PAIR = points([-1, 1], "-+")


@claim("l1-svm-is-lp")
@given(any_data, small_lambdas)
def test_the_l1_svm_is_a_linear_programme(data, lam):
    """P is the value of an LP in 2d + n + 1 variables, and of its dual in n variables."""
    (n, d), y = data.X.shape, data.y
    Z = y[:, None] * data.X
    costs = np.concatenate([np.full(2 * d, lam), np.ones(n), [0]])  # for β⁺, β⁻, ξ and β0
    reach = np.column_stack([Z, -Z, np.eye(n), y])  # mᵢ + ξᵢ, which must be at least 1
    primal = linprog(costs, -reach, -np.ones(n), bounds=[(0, None)] * (2 * d + n) + [(None, None)])
    dual = linprog(-np.ones(n), np.vstack([Z.T, -Z.T]), np.full(2 * d, lam), [y], [0], (0, 1))
    fit = sg.fit(*data, "hinge", "l1", lam)
    interesting("β is not zero", fit.beta.any(), at_least=0.2)
    assert [primal.fun, -dual.fun] == pytest.approx(
        [fit.objective] * 2, abs=allowance(fit) + LP_TOLERANCE
    )


@claim("l1-svm-is-lp", refutes="The L1 SVM has a unique β, as the L2 SVM does.")
def test_uniqueness_is_lost():
    """On x = (−1, 1) with λ = 2, every β in [0, 1] is optimal."""
    fit = exact_fit(PAIR, "hinge", "l1", 2)
    assert not fit.unique_beta
    for beta, optimal in [("-0.01", False), (0, True), ("1/3", True), (1, True), ("1.01", False)]:
        assert (objective(PAIR, "hinge", "l1", 2, [beta], 0) == fit.objective) == optimal


@claim("l1-lambda-max")
def test_the_threshold_is_the_steepest_slope_at_zero():
    """β = 0 is optimal iff λ outweighs the loss's slope along every feature."""
    proved(subgradients.absolute_value_subgradients(), l1_sparsity.lambda_max())


@claim("l1-lambda-max")
@every_convex_loss
@given(any_data)
def test_both_sides_of_the_threshold(loss, data):
    """Above λmax the fit is β = 0. Below it, β = 0 is strictly worse than the fit."""
    threshold, tiny = sg.lambda_max(*data, loss), 1e-6 * unit(loss)
    above = sg.fit(*data, loss, "l1", 1.05 * threshold + tiny)
    assert nonzeros(above) == 0
    if learns(loss):
        interesting("λmax is positive", threshold > tiny, at_least=0.3)
    if threshold > tiny:
        below = sg.fit(*data, loss, "l1", 0.8 * threshold)
        assert nonzeros(below) > 0
        assert below.objective < above.objective - allowance(above)


@claim("l1-lambda-max")
@pytest.mark.parametrize("family", [any_data, balanced_datasets()], ids=["any", "balanced"])
@given(draws=st.data())
def test_the_threshold_in_closed_form(family, draws):
    """λmax is 4(n₊n₋/n)‖Δ‖∞ for both squared losses, and a quarter of that for the logistic.

    For the hinge it is at most min(n₊, n₋)‖Δ‖∞, with equality for balanced classes.
    """
    data = draws.draw(family)
    positive, negative = (rational(data.X[data.y == label]) for label in (1, -1))
    p, q = len(positive), len(negative)
    delta = abs(positive.sum(axis=0) / p - negative.sum(axis=0) / q).max()
    interesting("the class means differ", delta > 0, at_least=0.3)
    logistic = delta * p * q / (p + q)
    assert sg.lambda_max(*data, "logistic") == pytest.approx(logistic, 1e-9, ROUNDING)
    for loss in "squared", "squared_hinge":
        assert sg.lambda_max(*data, loss, exact=True) == 4 * logistic
    hinge = sg.lambda_max(*data, "hinge", exact=True)
    assert hinge == p * delta if p == q else hinge <= min(p, q) * delta


@claim("l1-lambda-max")
@given(any_data, rational_losses)
def test_at_the_threshold_itself(data, loss):
    """At λ = λmax > 0 a smooth loss has only β = 0. The hinge always has other optima too."""
    threshold = sg.lambda_max(*data, loss, exact=True)
    if interesting("λmax is positive", threshold > 0, at_least=0.3):
        fit, beyond = (exact_fit(data, loss, "l1", times * threshold) for times in (1, 2))
        assert fit.objective == beyond.objective
        assert fit.unique_beta == (loss != "hinge")


@claim("l1-lambda-max", refutes="With a small enough λ, L1 keeps any feature whose means differ.")
def test_the_hinge_bound_can_be_strict():
    """On x = (0, 1, 3) with labels (+, −, +) the means differ by 1/2, yet λmax is 0."""
    data = points([0, 1, 3], "+-+")
    assert sg.lambda_max(*data, "hinge", exact=True) == 0
    assert solution(data, "hinge", "l1", "1/1000") == "0; 1"


@claim("l1-support-bound")
@every_convex_loss
@given(degenerate_datasets() | datasets(n=(2, 4), d=(4, 6)), st.sampled_from([0.5, 0.1, 0.01]))
def test_no_more_features_than_the_rank(loss, data, share):
    """Some minimiser has at most rank(centred X) ≤ min(d, n − 1) nonzeros."""
    rank = np.linalg.matrix_rank(data.X - data.X[0])
    fit = sg.fit(*data, loss, "l1", share_of_lambda_max(share, data, loss))
    if learns(loss):
        interesting(
            "β is not zero and the rank is below d", fit.beta.any() and rank < len(fit.beta)
        )
    assert nonzeros(fit) <= rank <= min(len(fit.beta), len(data.y) - 1)


@claim("l1-support-bound")
@given(any_data, small_lambdas)
def test_fewer_features_than_points_on_the_margin(data, lam):
    """At a vertex, the hinge fit has fewer nonzeros than there are points with m = 1."""
    fit = exact_fit(data, "hinge", "l1", lam)
    interesting("β is not zero", fit.beta.any(), at_least=0.2)
    # The fit's intercept is the middle of its optimal interval. A vertex is at one of the ends.
    kinks = set(rational(data.y) - rational(data.X) @ fit.beta)
    options = [margins_of(data, fit.beta, beta0) for beta0 in kinks]
    least = np.maximum(0, 1 - fit.margins).sum()
    ends = [m for m in options if np.maximum(0, 1 - m).sum() == least]
    assert nonzeros(fit) <= max(sum(m == 1) for m in ends) - 1


@claim("l1-support-bound")
def test_that_bound_needs_a_vertex():
    """On x = (−1, 1) with λ = 3, β = 0 is unique, but the optimum (0; 0) has no point at m = 1."""
    fit = exact_fit(PAIR, "hinge", "l1", 3)
    assert (fit.unique_beta, fit.unique) == (True, False)
    assert list(fit.margins) == [0, 0]


@claim("l1-support-bound", refutes="Every L1 minimiser uses few features.")
def test_a_dense_minimiser():
    """With two copies of one feature the rank is 1, yet (1/2, 1/2; 0) is optimal too."""
    data = points([[-1, -1], [1, 1]], "-+")
    fit = exact_fit(data, "hinge", "l1", 1)
    assert nonzeros(fit) == 1
    assert objective(data, "hinge", "l1", 1, ["1/2", "1/2"], 0) == fit.objective


@claim("l1-soft-thresholds")
def test_l1_thresholds_and_l2_shrinks():
    """With orthogonal columns and the squared loss, L1 soft-thresholds and L2 only rescales."""
    proved(l1_sparsity.soft_thresholding())


@claim("l1-soft-thresholds")
@given(orthogonal_datasets(), lambdas())
def test_the_two_closed_forms(data, lam):
    """L1 gives βⱼ = sign(cⱼ)·max(0, |cⱼ| − λ/2)/sⱼ, and L2 gives cⱼ/(sⱼ + λ/2)."""
    c, s, half = rational(data.y @ data.X), rational((data.X**2).sum(axis=0)), Fraction(lam) / 2
    lasso, ridge = (exact_fit(data, "squared", penalty, lam) for penalty in ("l1", "l2"))
    interesting("some column is correlated with y", c.any(), at_least=0.3)
    assert list(lasso.beta) == list(np.sign(c) * np.maximum(0, abs(c) - half) / s)
    assert list(ridge.beta) == list(c / (s + half))


@claim("l1-soft-thresholds", refutes="Under L1 a coefficient slides down to zero, for any loss.")
def test_the_hinge_jumps_instead():
    """On x = (−1, 1), β is 1 for every λ below 2, and 0 above."""
    betas = [exact_fit(PAIR, "hinge", "l1", lam).beta[0] for lam in ("0.01", "1", "1.99", "2.01")]
    assert betas == [1, 1, 1, 0]
