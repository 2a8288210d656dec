"""Chapter 3. The squared loss charges for being too right. When does that matter?"""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.special import ndtr, stdtr

import surrogate as sg
from proofs import squared_loss
from surrogate.plugin import effect, every_loss, interesting, proved, random_generator
from surrogate.strategies import Dataset, balanced_datasets, datasets, margins
from tests.theory.notation import (
    ROUNDING,
    any_data,
    claim,
    errors,
    exact_fit,
    penalties,
    points,
    rational,
    small_lambdas,
    solution,
)

squared = sg.Loss("squared")


@claim("squared-margin-identity")
def test_the_squared_residual_is_a_margin_loss():
    """(y − f)² − (1 − yf)² = (y² − 1)(1 − f²), which vanishes for all f iff y = ±1."""
    proved(squared_loss.residual_is_a_margin_loss())


@claim(
    "squared-margin-identity", refutes="(y − f)² is (1 − yf)² because correct points have yf = 1."
)
def test_the_identity_is_about_the_labels():
    """It holds at the wrong point y = 1, f = −3, and fails for the label y = 0 at f = 0."""
    for y, f, sides in (1, -3, (16, 16)), (0, 0, (0, 1)):
        assert ((y - f) ** 2, squared(y * f)) == sides


@claim("squared-punishes-far-correct")
def test_the_squared_loss_rises_past_one():
    """It increases for m > 1, and for m > 2 it exceeds its value on the boundary."""
    proved(squared_loss.far_correct_points_pay(), sg.check(squared)["penalizes_correct_far_points"])


@claim("squared-punishes-far-correct")
@given(margins(bound=1e150).map(lambda margin: 1 + abs(margin)))
@example(2.0)
def test_a_farther_point_pays_more(margin):
    """From m = 1 on, doubling a margin raises the squared loss, and the hinge loss stays 0."""
    assert squared(2 * margin) > squared(margin)
    assert sg.Loss("hinge")(margin) == 0
    if interesting("the margin is above 2", margin > 2):
        assert squared(margin) > squared(0)


@claim("squared-punishes-far-correct")
@every_loss("not penalizes_correct_far_points")
@given(draws=st.data())
def test_other_losses_never_charge_for_distance(loss, draws):
    """Where the prover finds no such charge, a larger positive margin never costs more."""
    near, further = (abs(draws.draw(margins(loss, bound=1e100))) or 0.125 for _ in range(2))
    far = near + further
    if interesting("the two margins differ", near < far, at_least=0.2):
        assert loss(far) <= loss(near) + 2 * ROUNDING * abs(loss(near))


def with_point_at(margin, data, fit):
    """The data and one more positive point, placed along β so that it has this margin."""
    x = (margin - fit.beta0) * fit.beta / (fit.beta @ fit.beta)
    return Dataset(np.vstack([rational(data.X), x]), np.append(data.y, 1))


@claim("squared-punishes-far-correct")
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@given(any_data, penalties, small_lambdas, st.sampled_from([1, 2, 100]))
def test_a_hinge_ignores_a_new_far_point(loss, data, penalty, lam, margin):
    """A new point with m ≥ 1 leaves P unchanged and, under L2, β too."""
    fit = exact_fit(data, loss, penalty, lam)
    if interesting("β is not zero", fit.beta.any(), at_least=0.2):
        refit = exact_fit(with_point_at(margin, data, fit), loss, penalty, lam)
        assert refit.objective == fit.objective
        assert penalty == "l1" or list(refit.beta) == list(fit.beta)


@claim("squared-punishes-far-correct")
@given(any_data, penalties, small_lambdas, st.sampled_from([2, 1, 100, Fraction(1, 2)]))
def test_the_squared_fit_moves_for_a_new_far_point(data, penalty, lam, margin):
    """The old optimum stays optimal iff the new point has m = 1 exactly."""
    fit = exact_fit(data, "squared", penalty, lam)
    if interesting("β is not zero", fit.beta.any(), at_least=0.2):
        refit = exact_fit(with_point_at(margin, data, fit), "squared", penalty, lam)
        assert (refit.objective == fit.objective + (1 - margin) ** 2) == (margin == 1)


@claim("squared-punishes-far-correct")
def test_an_easy_point_causes_a_mistake():
    """Adding the easy point x = 7 leaves the hinge alone, and makes least squares miss x = 2."""
    before, after = points([0, 0, 2], "--+"), points([0, 0, 2, 7], "--++")
    assert solution(before, "hinge", "l2", 1) == solution(after, "hinge", "l2", 1) == "1; -1"
    assert solution(before, "squared", "l2", 1) == "16/19; -17/19"
    assert errors(exact_fit(before, "squared", "l2", 1).margins) == 0
    assert solution(after, "squared", "l2", 1) == "36/133; -81/133"
    assert exact_fit(after, "squared", "l2", 1).margins[2] == Fraction(-9, 133)


@claim("hinge-beats-squared")
@given(datasets(n=(6, 10), d=(2, 3)))
def test_least_squares_is_linear_discriminant_analysis(data):
    """Unpenalised, β has LDA's direction S⁻¹Δ, where S is the within-class scatter."""
    fit = exact_fit(data, "squared", "l2", 0)
    classes = [rational(data.X[data.y == label]) for label in (-1, 1)]
    means = [rows.sum(axis=0) / len(rows) for rows in classes]
    scatter = sum(
        (rows - mean).T @ (rows - mean) for rows, mean in zip(classes, means, strict=True)
    )
    delta, image = means[1] - means[0], scatter @ fit.beta
    invertible = np.linalg.matrix_rank(scatter.astype(float)) == len(delta)
    if interesting("S is invertible and Δ is not zero", invertible and delta.any(), at_least=0.3):
        assert image @ delta > 0
        assert list(image * (delta @ delta)) == list(delta * (image @ delta))


@claim("hinge-beats-squared")
@given(balanced_datasets(per_class=(2, 5)))
def test_least_squares_cuts_halfway_between_balanced_classes(data):
    """With balanced classes it has LDA's threshold too: f is 0 midway between the class means."""
    fit = exact_fit(data, "squared", "l2", 0)
    interesting("β is not zero", fit.beta.any(), at_least=0.3)
    means = [rational(data.X[data.y == y]).sum(axis=0) / (len(data.y) // 2) for y in (-1, 1)]
    assert (means[0] + means[1]) / 2 @ fit.beta + fit.beta0 == 0


def extra_error_of_hinge(*, far=0.0, freedom=None):
    """Hinge minus squared population error, in points of percent, for 200 samples.

    Each has 50 points a class, x = y·e₁ + noise in 5 dimensions, and L2 fits at λ = 1. A share
    `far` of the positive points sits at 20e₁. The noise is normal, or Student with this `freedom`.
    """
    rng, y = random_generator(), np.repeat([-1, 1], 50)

    def population_error(fit):
        scores = np.array([fit.beta[0] - fit.beta0, *(fit.beta[0] * np.array([1, 20]) + fit.beta0)])
        z = -scores / np.linalg.norm(fit.beta)
        return 50 * np.dot([1, 1 - far, far], stdtr(freedom, z) if freedom else ndtr(z))

    for _ in range(200):
        X = rng.standard_normal((100, 5))
        if freedom:
            X /= np.sqrt(rng.chisquare(freedom, (100, 1)) / freedom)
        X[:, 0] += np.where((y == 1) & (rng.random(100) < far), 20, y)
        hinge_fit, squared_fit = (sg.fit(X, y, loss, "l2", 1) for loss in ("hinge", "squared"))
        yield population_error(hinge_fit) - population_error(squared_fit)


@claim("hinge-beats-squared", refutes="The hinge loss classifies better than the squared loss.")
def test_squared_wins_on_gaussian_classes():
    """On Gaussian classes at λ = 1 the squared loss has the lower error."""
    assert effect("hinge minus squared error %, Gaussian", extra_error_of_hinge()).low > 0


@claim("hinge-beats-squared")
def test_hinge_wins_when_some_points_are_far():
    """When a tenth of the positive points are far on the correct side, the hinge wins."""
    assert effect("hinge minus squared error %, far", extra_error_of_hinge(far=0.1)).high < 0


@claim("hinge-beats-squared")
@pytest.mark.parametrize("freedom", [2, 1])
def test_hinge_wins_on_heavy_tails(freedom):
    """The hinge also wins under Student noise."""
    label = f"hinge minus squared error %, Student-{freedom}"
    assert effect(label, extra_error_of_hinge(freedom=freedom)).high < 0
