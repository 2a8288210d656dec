"""What a fit returns: optima, multipliers, exact zeros, vertices and the middle intercept."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import surrogate as sg
from surrogate.fitting.result import NoMinimizerError
from tests.fitting.problems import LOSSES, degenerate, noisy, objective

DATA = Path(__file__).parents[1] / "data"


def records(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


CONVEX = [
    each["expr"]
    for each in records("losses.jsonl")
    if each["properties"].get("convex") and each["properties"].get("calibrated") is not None
]
AWKWARD = [
    "exp(-100*m)",
    "max(0, 1000 - m)",
    "max(0, pi - m) - 5",
    "exp(m)",
    "abs(1 - m)^1.1",
    "max(0, exp(-m) - 1/2)",
    "log(1 + exp(1000 - 1000*m))/1000",
    "sqrt(1e-6 + (1 - m)^2) + 1 - m",
]
PENALTIES = [("l1", 0.5), ("l2", 0.5), ("l1+l2", (0.5, 2)), ("l2", 0)]


@pytest.mark.parametrize("case", records("fits.jsonl"))
def test_reference_problems(case):
    fit = sg.fit(case["X"], case["y"], case["loss"], case["penalty"], case["lam"])
    assert fit.objective == pytest.approx(case["objective"], rel=1e-9)
    assert 0 <= fit.gap <= 1e-8 * fit.objective
    if case["beta"] is not None:
        assert fit.beta == pytest.approx(case["beta"], rel=1e-6, abs=1e-12)
        assert ((fit.beta == 0) == (np.array(case["beta"]) == 0)).all()


@pytest.mark.parametrize("loss", CONVEX + AWKWARD)
def test_any_convex_loss_meets_the_optimality_conditions(loss):
    X, y = noisy(40, 4)
    phi = sg.Loss(loss)
    for penalty, lam in PENALTIES:
        fit = sg.fit(X, y, loss, penalty, lam)
        margins = y * (X @ fit.beta + fit.beta0)
        assert fit.margins == pytest.approx(margins, abs=1e-9)
        size = fit.l1 * abs(fit.beta).sum() + fit.l2 / 2 * fit.beta @ fit.beta
        assert fit.objective == pytest.approx(phi(margins).sum() + size, rel=1e-12, abs=1e-12)
        slack = 1e-5 * abs(fit.alpha).sum() + 1e-12
        assert (-fit.alpha >= phi.subgradient(margins - 1e-5) - slack).all()
        assert (-fit.alpha <= phi.subgradient(margins + 1e-5) + slack).all()
        assert abs(fit.alpha @ y) <= slack
        pull, used = (fit.alpha * y) @ X - fit.l2 * fit.beta, fit.beta != 0
        assert (abs(pull) <= fit.l1 + slack).all()
        assert pull[used] == pytest.approx(fit.l1 * np.sign(fit.beta[used]), abs=slack)


def test_a_loss_is_fitted_by_its_shape_and_not_its_spelling():
    X, y = noisy(30, 3)
    named, spelt = sg.fit(X, y, "hinge"), sg.fit(X, y, "(abs(1 - z) + 1 - z)/2")
    assert spelt.beta.tolist() == named.beta.tolist()


def test_ridge_regression_has_its_closed_form():
    X, y = noisy(20, 60)
    centred = X - X.mean(axis=0)
    beta = np.linalg.solve(centred.T @ centred + 1.5 * np.eye(60), centred.T @ y)
    fit = sg.fit(X, y, "squared", "l2", 3)
    assert fit.beta == pytest.approx(beta, abs=1e-10)
    assert fit.beta0 == pytest.approx(y.mean() - X.mean(axis=0) @ beta)


def test_the_elastic_net_shrinks_and_then_scales():
    # The objective is 2(1 - β)² + |β| + β², which is least at 1/2.
    fit = sg.fit([-1, 1], [-1, 1], "squared", "l1+l2", (1, 2))
    assert (*fit.beta, fit.objective, *fit.lam) == pytest.approx((0.5, 1.25, 1, 2))


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "squared", "Abs(1 - m)"])
@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize("seed", range(8))
def test_zeros_and_support_vectors_are_those_of_the_exact_fit(loss, penalty, seed):
    X, y = noisy(12, 5, seed)
    fit, exact = (sg.fit(X, y, loss, penalty, 1.3, exact=each) for each in (False, True))
    assert fit.beta == pytest.approx(exact.beta.astype(float), abs=1e-9)
    assert fit.beta0 == pytest.approx(float(exact.beta0), abs=1e-9)
    assert fit.beta.nonzero()[0].tolist() == exact.beta.nonzero()[0].tolist()
    if fit.beta.any():  # Otherwise a whole class may share the kink, and α is not unique.
        assert fit.support.tolist() == exact.support.tolist()


@pytest.mark.parametrize("seed", range(160))
def test_l1_uses_no_more_features_than_the_rank(seed):
    X, y, weight, _, _ = degenerate(seed)
    X = X / np.maximum(abs(X).max(axis=0), 1e-300)  # Duplicate columns now tie.
    loss = list(LOSSES)[seed % len(LOSSES)]
    fit = sg.fit(X, y, loss, "l1", 0.01, sample_weight=weight)
    used = (X - X.mean(axis=0))[:, fit.beta != 0]
    assert not used.size or np.linalg.matrix_rank(used) == used.shape[1]
    if loss == "hinge" and used.size:
        assert used.shape[1] <= np.isclose(fit.margins, 1).sum() - 1


@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared_hinge"])
def test_of_two_equal_columns_l1_takes_one(loss):
    assert np.count_nonzero(sg.fit([[-1, -1], [1, 1]], [-1, 1], loss, "l1", 0.5).beta) == 1


@pytest.mark.parametrize(
    ("X", "penalty", "lam", "beta", "beta0"),
    [
        ([-1, 1], "l2", 4, 0.5, 0),  # Any β0 from -1/2 to 1/2 is optimal.
        ([2, 4], "l2", 4, 0.5, -1.5),  # From -2 to -1.
        ([2, 4], "l1", 5, 0, 0),  # From -1 to 1.
    ],
)
@pytest.mark.parametrize("copies", [1, 500])
def test_a_free_intercept_is_the_midpoint(X, penalty, lam, beta, beta0, copies):
    fit = sg.fit(X * copies, [-1, 1] * copies, "hinge", penalty, lam * copies)
    assert (*fit.beta, fit.beta0) == pytest.approx((beta, beta0), abs=1e-9)


@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared_hinge"])
@pytest.mark.parametrize(("penalty", "lam"), PENALTIES)
def test_a_weight_counts_as_that_many_copies(loss, penalty, lam):
    X, y = noisy(60, 3)
    counts = np.arange(60) % 4
    weighted = sg.fit(X, y, loss, penalty, lam, sample_weight=counts)
    copied = sg.fit(X.repeat(counts, axis=0), y.repeat(counts), loss, penalty, lam)
    assert weighted.objective == pytest.approx(copied.objective, rel=1e-8)
    assert weighted.beta == pytest.approx(copied.beta, abs=1e-6)
    assert not weighted.alpha[counts == 0].any()
    assert weighted.margins == pytest.approx(y * weighted.decision_function(X))


@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared_hinge"])
@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize("shape", [(30, 4), (20, 80), (900, 5)])
def test_a_path_agrees_with_separate_fits(loss, penalty, shape):
    X, y = noisy(*shape)
    lams = [0.1, 30, 1, 1.1, 1, 0.01]
    for lam, fit in zip(lams, sg.path(X, y, loss, penalty, lams), strict=True):
        assert fit.lam == lam
        assert fit.gap <= 1e-8 * fit.objective
        alone = sg.fit(X, y, loss, penalty, lam)
        assert fit.objective == pytest.approx(alone.objective, rel=2e-8)


@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared"])
def test_the_default_l1_path_starts_with_no_features(loss):
    X, y = noisy(50, 6)
    fits = sg.path(X, y, loss)
    assert len(fits) == 30
    assert not fits[0].beta.any()
    assert fits[1].beta.any()


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_a_perfect_unpenalised_fit_has_no_support_vectors(loss):
    fit = sg.fit([[0, 0.3], [0.1, 1], [2, 0.7], [3, 0]], [0, 0, 1, 1], loss, lam=0)
    assert fit.objective <= 1e-14
    assert not fit.support.size


def test_noise_makes_no_support_vector():
    # The first two rows contradict each other, and the others can be put beyond the margin.
    fit = sg.fit([0.3, 0.3, 1.7, -2.9], [1, -1, 1, -1], "squared_hinge", lam=0)
    assert fit.support.tolist() == [0, 1]


@pytest.mark.parametrize("loss", ["logistic", "exp(-m)", "exp(m)"])
@pytest.mark.parametrize("X", [[-2, -1, 1, 2], [-1, 0, 0, 1]], ids=["strictly", "weakly"])
def test_separable_data_have_no_unpenalised_minimiser(loss, X):
    with pytest.raises(NoMinimizerError, match=r"no minimiser.*separable.*lam > 0"):
        sg.fit(X, [-1, -1, 1, 1], loss, lam=0)


def test_a_tiny_penalty_on_separable_data_gives_the_hard_margin():
    X = np.random.default_rng(0).normal(size=(3000, 10))
    y = np.sign(X.sum(axis=1))
    assert sg.fit(X, y, lam=1e-9).beta == pytest.approx(sg.hard_margin(X, y).beta, rel=1e-6)


def test_a_fit_that_cannot_be_certified_is_attached_to_the_error():
    X, y = noisy(30, 3)
    with pytest.raises(sg.NotCertifiedError, match="could not be certified") as caught:
        sg.fit(X + 1e12, y)  # Rounding the intercept moves every margin by 1e-4.
    best = pickle.loads(pickle.dumps(caught.value)).fit
    assert best.gap > 1e-8 * best.objective
    reached = objective("hinge", X + 1e12, y, np.ones(30), 0, 1, best.beta, best.beta0)
    assert reached - best.gap <= sg.fit(X + 1e12 - 1e12, y).objective
    assert sg.fit(X + 1e12, y, tol=0.1).gap <= 0.1 * best.objective


@pytest.mark.parametrize("exact", [False, True])
def test_a_fit_prints_as_one_short_line(exact):
    assert len(repr(sg.fit(*noisy(40, 12), exact=exact))) < 200


def test_a_whole_class_may_sit_on_a_kink_between_curves():
    X = [[-4, 0, 3], [-3, -4, 0], [0, -4, 2], [4, -3, -2], [-1, 5, 1]]
    X += [[-4, -4, -5], [4, -2, 3], [4, -5, -5], [0, -5, 5], [1, -2, -2]]
    fit = sg.fit(X, [-1, 1, -1, -1, -1, -1, 1, -1, -1, -1], "logistic + hinge", "l1", 1.1077)
    assert (*fit.beta, fit.beta0) == pytest.approx((0, 0, 0, -1))
    assert fit.objective == pytest.approx(8 * np.log1p(1 / np.e) + 2 * (np.log1p(np.e) + 2))


@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared_hinge"])
@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize("lam", [1e-10, 1e-14, 1e-30])
def test_a_faint_penalty_is_as_good_as_none(loss, penalty, lam):
    X, y = noisy(300, 5)
    bare = sg.fit(X, y, loss, None)
    assert sg.fit(X, y, loss, penalty, lam).objective == pytest.approx(bare.objective, rel=1e-8)


@pytest.mark.parametrize("seed", range(120))
def test_ties_in_small_integers_leave_no_noise_under_l2(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-2, 3, (5, 2)), [1, -1, *rng.choice([-1, 1], 3)]
    loss = ["hinge", "squared_hinge", "Abs(1 - m)"][seed % 3]
    fit, exact = (sg.fit(X, y, loss, "l2", 2, exact=each) for each in (False, True))
    assert fit.beta.nonzero()[0].tolist() == exact.beta.nonzero()[0].tolist()
    assert fit.beta0 == pytest.approx(float(exact.beta0), abs=1e-12)
    assert (abs(fit.alpha[fit.support]) > 1e-12).all()


@pytest.mark.parametrize("seed", range(4))
def test_tied_rows_leave_no_noise_in_the_multipliers(seed):
    rng = np.random.default_rng(seed)
    tied = [(rng.integers(-2, 3, 6), [-1, 1, *rng.choice([-1, 1], 4)]) for _ in range(200)]
    for x, y in [([-2, 0, 0, 2, 2, -2], [-1, 1, -1, 1, 1, 1]), *tied]:
        fit = sg.fit(x, y, "hinge", "l2", 1)
        assert abs(fit.alpha @ y) <= 1e-14
        assert fit.alpha[fit.support].min() > 1e-9
