"""Chapter 1. From constraints to loss plus penalty, and what the penalty does."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surrogate as sg
from proofs import lagrangian_dual, margin_geometry, slack_variables, squared_loss
from surrogate.plugin import interesting, proved
from surrogate.strategies import Dataset, degenerate_datasets, lambdas, separable_datasets
from tests.theory.notation import (
    ROUNDING,
    allowance,
    any_data,
    claim,
    errors,
    every_convex_loss,
    exact_fit,
    learns,
    margins_of,
    noisy_data,
    objective,
    penalties,
    points,
    radius,
    rational,
    share_of_lambda_max,
    size,
    solution,
)

OUTVOTED = points([0, 1, 1], "-++")  # separable, yet λ = 2 gives up the lone negative point


@claim("slack-equals-hinge")
def test_the_best_slack_is_the_hinge_loss():
    """The least slack with ξ ≥ 0 and ξ ≥ 1 − m is the hinge loss, so the programme is C·P."""
    proved(slack_variables.best_slack_is_hinge())


@claim("slack-equals-hinge")
@given(noisy_data | degenerate_datasets(n=(4, 8)), lambdas())
def test_the_hinge_fit_solves_the_slack_programme(data, lam):
    """With C = 1/λ, the hinge fit meets the slack programme's KKT conditions, at the value C·P."""
    X, y, C = rational(data.X), rational(data.y), 1 / Fraction(lam)
    fit = exact_fit(data, "hinge", "l2", lam)
    m = margins_of(data, fit.beta, fit.beta0)
    slack, a = np.maximum(0, 1 - m), C * fit.alpha
    interesting("some slack is used", slack.any(), at_least=0.2)
    assert all(a >= 0)
    assert all(a <= C)
    assert list(fit.beta) == list((a * y) @ X)
    assert a @ y == 0
    assert a @ (slack - (1 - m)) == 0
    assert (C - a) @ slack == 0
    assert fit.beta @ fit.beta / 2 + C * slack.sum() == C * fit.objective


@claim("slack-equals-hinge")
@every_convex_loss
@given(any_data, lambdas())
def test_beta_is_unique_under_l2(loss, data, lam):
    """Under L2, β is unique for every convex loss: reordering and shifting the data keeps it."""
    fit = sg.fit(*data, loss, "l2", lam)
    again = sg.fit(data.X[::-1] + 3, data.y[::-1], loss, "l2", lam)
    if learns(loss):
        interesting("β is not zero", fit.beta.any(), at_least=0.3)
    assert np.linalg.norm(fit.beta - again.beta) <= radius(fit, lam) + radius(again, lam)


@claim("slack-equals-hinge", refutes="The SVM has exactly one solution.")
def test_the_intercept_need_not_be_unique():
    """On x = (−1, 1) with λ = 4, β is 1/2, and every β0 in [−1/2, 1/2] is optimal."""
    data = points([-1, 1], "-+")
    fit = exact_fit(data, "hinge", "l2", 4)
    assert list(fit.beta) == [Fraction(1, 2)]
    assert not fit.unique
    for beta0, optimal in [("-0.51", False), ("-0.5", True), ("0.5", True), ("0.51", False)]:
        assert (objective(data, "hinge", "l2", 4, fit.beta, beta0) == fit.objective) == optimal


@claim("alpha-is-not-lambda")
def test_capped_multipliers_give_the_hinge_and_its_dual():
    """Capping the multipliers at 1/λ turns the Lagrangian into P/λ. Minimising gives the dual."""
    proved(lagrangian_dual.multipliers_give_the_hinge(), lagrangian_dual.the_dual())


@claim("alpha-is-not-lambda")
@given(any_data, lambdas())
def test_the_dual_value_is_the_objective(data, lam):
    """α is feasible for the dual, whose value there is P, and λβ = Σαᵢyᵢxᵢ."""
    fit = sg.fit(*data, "hinge", "l2", lam)
    pull = (fit.alpha * data.y) @ data.X
    interesting("the multipliers differ", np.ptp(fit.alpha) > 0.01, at_least=0.2)
    assert all(fit.alpha >= 0)
    assert all(fit.alpha <= 1)
    assert abs(fit.alpha @ data.y) <= ROUNDING
    assert abs(fit.alpha.sum() - pull @ pull / (2 * lam) - fit.objective) <= allowance(fit)
    assert np.linalg.norm(pull / lam - fit.beta) <= radius(fit, lam)


@claim("alpha-is-not-lambda")
@given(any_data, lambdas())
def test_complementary_slackness(data, lam):
    """αᵢ is 1 where mᵢ < 1, and 0 where mᵢ > 1."""
    fit = exact_fit(data, "hinge", "l2", lam)
    m = margins_of(data, fit.beta, fit.beta0)
    interesting("a point is off the margin", any(m != 1), at_least=0.3)
    assert all(fit.alpha[m < 1] == 1)
    assert all(fit.alpha[m > 1] == 0)


@claim("alpha-is-not-lambda", refutes="Dividing the Lagrangian by its multiplier α produces λ.")
def test_each_point_has_its_own_multiplier():
    """On x = (0, 2, 3) with λ = 1, α is (1/2, 1/2, 0): one for each point, and none is 1/λ."""
    data = points([0, 2, 3], "-++")
    assert solution(data, "hinge", "l2", 1) == "1; -1"
    assert list(exact_fit(data, "hinge", "l2", 1).alpha) == [0.5, 0.5, 0]


@claim("alpha-is-not-lambda")
def test_duplicate_rows_share_their_multiplier_freely():
    """With x = 2 repeated, each way of splitting its 1/2 between the copies attains P."""
    data = points([0, 2, 2], "-++")
    for alpha in rational([[0.5, 0.5, 0], [0.5, 0.25, 0.25], [0.5, 0, 0.5]]):
        pull = (alpha * data.y) @ data.X
        assert alpha @ data.y == 0
        assert alpha.sum() - pull @ pull / 2 == exact_fit(data, "hinge", "l2", 1).objective


@claim("hard-margin-limit")
@pytest.mark.parametrize("share", [1, Fraction(9, 10)], ids=str)
@given(separable_datasets())
def test_a_small_penalty_gives_the_hard_margin(share, data):
    """The hard-margin solution b minimises P for λ ≤ 2/‖b‖², uniquely if λ is below that."""
    hard = sg.hard_margin(*data, exact=True)
    lam = share * 2 / (hard.beta @ hard.beta)
    fit = exact_fit(data, "hinge", "l2", lam)
    assert objective(data, "hinge", "l2", lam, hard.beta, hard.beta0) == fit.objective
    if share < 1:
        assert fit.unique
        assert [*fit.beta, fit.beta0] == [*hard.beta, hard.beta0]


@claim("hard-margin-limit")
def test_the_bound_on_lambda_is_not_necessary():
    """Repeat each point, and the hard-margin solution lasts beyond 2/‖b‖² = 1/2."""
    assert solution(points([0, 0, 1, 1], "--++"), "hinge", "l2", "3/4") == "2; -1"


@claim("hard-margin-limit", refutes="The hinge form solves the hard-margin problem.")
def test_a_large_penalty_gives_up_a_separable_point():
    """On x = (0, 1, 1) the hard margin is (2; −1), but λ = 2 gets the first point wrong."""
    hard = sg.hard_margin(*OUTVOTED, exact=True)
    assert (list(hard.beta), hard.beta0) == ([2], -1)
    assert solution(OUTVOTED, "hinge", "l2", 2) == "1/2; 1/2"
    assert errors(exact_fit(OUTVOTED, "hinge", "l2", 2).margins) == 1


@claim("ridge-analogy")
def test_the_normal_equations_and_the_effect_of_lambda():
    """The squared loss gives ridge's normal equations. For any loss, more λ means less R."""
    proved(squared_loss.squared_loss_is_ridge(), squared_loss.more_penalty_smaller_norm())


@claim("ridge-analogy")
@given(any_data, lambdas())
def test_squared_loss_with_l2_is_ridge(data, lam):
    """For centred X, β = (XᵀX + (λ/2)I)⁻¹Xᵀy. Note the λ/2."""
    X = data.X - data.X.mean(axis=0)
    ridge = np.linalg.solve(X.T @ X + lam / 2 * np.eye(X.shape[1]), X.T @ data.y)
    fit = sg.fit(*data, "squared", "l2", lam)
    interesting("β is not zero", np.linalg.norm(ridge) > 0.01, at_least=0.3)
    assert np.linalg.norm(fit.beta - ridge) <= radius(fit, lam)


@claim("ridge-analogy")
@every_convex_loss
@given(any_data, penalties, st.sampled_from([0.5, 0.25, 0.05]))
def test_more_penalty_means_a_smaller_fit_and_more_loss(loss, data, penalty, share):
    """Tripling λ never raises R, and never lowers the total loss or P."""
    lam = share_of_lambda_max(share, data, loss)
    weak, strong = (sg.fit(*data, loss, penalty, times * lam) for times in (1, 3))
    if learns(loss):
        interesting("the weaker penalty leaves β nonzero", weak.beta.any(), at_least=0.3)
    slack = allowance(weak, strong)
    assert 2 * lam * size(strong.beta, penalty) <= 2 * lam * size(weak.beta, penalty) + slack
    assert loss(strong.margins).sum() >= loss(weak.margins).sum() - 1.5 * slack
    assert strong.objective >= weak.objective - slack


@claim("ridge-analogy", refutes="More penalty shrinks every coefficient.")
def test_a_single_coefficient_can_grow():
    """Doubling λ raises the first coefficient from 0 to 1/5."""
    data = points([[0, 0], [0, 0], [0, 1], [1, 2]], "--++")
    assert solution(data, "hinge", "l2", 1) == "0, 1; -1"
    assert solution(data, "hinge", "l2", 2) == "1/5, 9/10; -1"


@claim("loss-enforces-correctness")
@pytest.mark.parametrize("scale", [Fraction(19, 20), 1, 2], ids=str)
@given(separable_datasets())
def test_zero_loss_means_correct_and_distant(scale, data):
    """The total hinge loss is 0 iff all mᵢ ≥ 1. Each point is then 1/‖β‖₂ from the boundary."""
    hard = sg.hard_margin(*data, exact=True)
    beta, beta0 = scale * hard.beta, scale * hard.beta0
    m = margins_of(data, beta, beta0)
    lossless = objective(data, "hinge", "l2", 0, beta, beta0) == 0
    assert lossless == all(m >= 1) == (scale >= 1)
    to_boundary = np.outer(m, beta) / (beta @ beta)
    assert lossless == all((to_boundary**2).sum(axis=1) >= 1 / (beta @ beta))


@claim("loss-enforces-correctness")
@given(
    separable_datasets(n=(4, 10)), penalties, st.sampled_from([Fraction(99, 100), Fraction(1, 2)])
)
def test_a_cheap_separator_rules_out_errors(data, penalty, cost):
    """If some b has all margins ≥ 1 and λR(b) < 1, the hinge fit makes no training error."""
    lam = cost / size(sg.hard_margin(*data, exact=True).beta, penalty)
    fit = exact_fit(data, "hinge", penalty, lam)
    interesting("the points do not all have one margin", np.ptp(fit.margins) > 0, at_least=0.2)
    assert errors(margins_of(data, fit.beta, fit.beta0)) == 0


@claim("loss-enforces-correctness", refutes="The loss makes every point correct and distant.")
def test_separable_data_are_not_enough():
    """The data x = (0, 1, 1) are separable, yet the fit at λ = 2 gives a point the margin −1/2."""
    assert sg.best_zero_one(*OUTVOTED).errors == 0
    assert list(exact_fit(OUTVOTED, "hinge", "l2", 2).margins) == [-0.5, 1, 1]


@claim("small-norm-wide-margin")
def test_the_norm_is_the_price_of_a_perturbation():
    """The planes f = ±1 are 2/‖β‖₂ apart. A move of r costs r‖β‖₂, or r‖β‖₁ per coordinate."""
    proved(margin_geometry.euclidean_robustness(), margin_geometry.coordinate_robustness())


@claim("small-norm-wide-margin")
@given(any_data, st.data())
def test_the_worst_perturbation(data, draws):
    """No move u loses more margin than ‖u‖₂‖β‖₂ or ‖u‖∞‖β‖₁, and a sign vector attains the last."""
    vectors = st.tuples(*[st.integers(-3, 3)] * data.X.shape[1]).map(np.array)
    beta, move = draws.draw(vectors), draws.draw(vectors)
    r = abs(move).max()

    def lost(u):
        return margins_of(data, beta, 0) - margins_of(Dataset(data.X + u, data.y), beta, 0)

    interesting("the move changes the margins", beta @ move != 0, at_least=0.2)
    assert all(lost(move) ** 2 <= (move @ move) * (beta @ beta))
    assert all(lost(move) <= r * abs(beta).sum())
    assert all(lost(-r * np.outer(data.y, np.sign(beta))) == r * abs(beta).sum())


@claim("small-norm-wide-margin")
@given(separable_datasets(d=(2, 3)), st.sampled_from(["hinge", "squared_hinge"]), penalties)
def test_the_hard_margin_is_the_widest(data, loss, penalty):
    """No other separator has a larger smallest distance min mᵢ/‖β‖₂ than the hard margin."""
    hard, rival = sg.hard_margin(*data, exact=True), exact_fit(data, loss, penalty, "1/16")
    if interesting("the rival separates the data", errors(rival.margins) == 0, at_least=0.3):
        assert min(hard.margins) == 1
        assert min(rival.margins) ** 2 / (rival.beta @ rival.beta) <= 1 / (hard.beta @ hard.beta)


@claim("small-norm-wide-margin", refutes="A smaller norm means a wider margin.")
def test_a_smaller_norm_with_a_worse_margin():
    """As ‖β‖ falls from 2 to 1/2, the smallest signed distance falls from 1/2 to −1."""
    fits = sg.hard_margin(*OUTVOTED, exact=True), exact_fit(OUTVOTED, "hinge", "l2", 2)
    assert [fit.beta[0] for fit in fits] == [2, 0.5]
    assert [min(fit.margins) / fit.beta[0] for fit in fits] == [0.5, -1]
