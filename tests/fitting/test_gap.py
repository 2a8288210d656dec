"""The gap is never contradicted: not by CVXPY, an exact fit, or a poor candidate's certificate."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import surrogate as sg
from surrogate.fitting.certificate import certify
from surrogate.fitting.problem import Problem, Solution, pose
from surrogate.fitting.result import NoMinimizerError
from surrogate.fitting.structure import analyse
from tests.fitting.problems import LOSSES, degenerate, noisy, objective, rival_objective

SPLINES = ["hinge", "squared_hinge", "squared", "Abs(1 - m)", "Max(0, Abs(1 - m) - 1/10)"]
seeds = st.integers(0, 10**6)


def best_fit(*arguments, **options):
    """The fit, certified or not. Its gap must be valid either way."""
    try:
        return sg.fit(*arguments, **options)
    except sg.NotCertifiedError as error:
        return error.fit


def check_against_cvxpy(loss, X, y, weight, l1, l2):
    pytest.importorskip("cvxpy")
    try:
        fit = best_fit(X, y, loss, "l1+l2", (l1, l2), sample_weight=weight)
    except NoMinimizerError:
        assert l1 == l2 == 0
        return
    reached = objective(loss, X, y, weight, l1, l2, fit.beta, fit.beta0)
    assert max(reached, fit.objective) - fit.gap <= rival_objective(loss, X, y, weight, l1, l2)


def check_against_rationals(loss, X, y, l1, l2):
    fit = best_fit(X, y, loss, "l1+l2", (l1, l2))
    table = [list(map(Fraction, row)) for row in X]
    exact = sg.fit(table, y, loss, "l1+l2", (Fraction(l1), Fraction(l2)), exact=True)
    assert Fraction(fit.objective) - Fraction(fit.gap) <= exact.objective


@pytest.mark.parametrize("loss", LOSSES)
@settings(max_examples=20)
@given(seed=seeds)
def test_cvxpy_does_no_better_on_degenerate_data(loss, seed):
    check_against_cvxpy(loss, *degenerate(seed))


@pytest.mark.parametrize("seed", range(32))
def test_cvxpy_does_no_better_on_tall_or_wide_data(seed):
    shape = [(2500, 3), (25, 120), (500, 8)][seed % 3]
    check_against_cvxpy(list(LOSSES)[seed % len(LOSSES)], *degenerate(seed, shape))


@pytest.mark.parametrize("loss", SPLINES)
@settings(max_examples=25)
@given(seed=seeds)
def test_the_exact_optimum_is_within_the_gap(loss, seed):
    X, y, _, l1, l2 = degenerate(seed, (8, 3))
    check_against_rationals(loss, X, y, l1 if l1 or l2 else 1e-12, l2)


@pytest.mark.parametrize("loss", SPLINES)
@pytest.mark.parametrize("size", [1e-4, 1e-10, 1e-12, 1e-13])
@pytest.mark.parametrize("seed", range(3))
def test_with_no_penalty_a_faint_signal_still_counts(loss, size, seed):
    X, y = noisy(14, 3, seed)
    nearly_equal_columns = np.column_stack([X[:, :2], X[:, 0] + size * X[:, 2]])
    check_against_rationals(loss, nearly_equal_columns, y, 0, 0)
    check_against_rationals(loss, np.array([[-1], [0], [size], [1]]), [-1, -1, 1, 1], 0, 0)


def test_nearly_every_degenerate_problem_is_certified():
    failures = []
    for seed in range(1000):
        X, y, weight, l1, l2 = degenerate(seed)
        loss = list(LOSSES)[seed % len(LOSSES)]
        try:
            fit = sg.fit(X, y, loss, "l1+l2", (l1, l2), sample_weight=weight)
        except sg.NotCertifiedError:
            failures.append(seed)
        except NoMinimizerError:
            assert l1 == l2 == 0
        else:
            null = weight.sum() * LOSSES[loss][0](0.0)
            assert fit.gap <= max(1e-8 * fit.objective, 2e-11 * null)
    assert len(failures) <= 1


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("l1", "l2"), [(1, 0), (0, 1), (1, 1), (0, 0)])
def test_a_wrong_candidate_gets_true_bounds_and_no_certificate(loss, l1, l2):
    (X, y), rng = noisy(30, 3), np.random.default_rng(0)
    fit, centre, free = sg.fit(X, y, loss, "l1+l2", (l1, l2)), np.zeros(3), np.arange(4.0) > 0
    curve = analyse(sg.Loss(loss))
    problem = Problem(pose(X, centre, y), np.ones(30), curve, 1.0 * l1 * free, 1.0 * l2 * free)
    for error in (1e-12, 1e-8, 1e-4, 0.1, 10):
        theta = np.append(fit.beta0, fit.beta) + error * rng.normal(size=4)
        reached = objective(loss, X, y, np.ones(30), l1, l2, theta[1:], theta[0])
        for rates in (None, fit.alpha, fit.alpha * (1 + error), fit.alpha + error * y):
            with np.errstate(all="ignore"):
                found = certify(problem, Solution(theta, rates), centre)
            assert found.lower <= fit.objective
            assert found.upper >= reached
            assert error < 0.1 or found.upper - found.lower > 1e-6
