"""Chapter 6. Is L1 sparser than L2, in features or in support vectors?"""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surrogate as sg
from proofs import l1_sparsity
from surrogate.plugin import discovered, effect, interesting, proved, random_generator
from surrogate.strategies import (
    Dataset,
    datasets,
    degenerate_datasets,
    lambdas,
    orthogonal_datasets,
)
from tests.theory.notation import (
    any_data,
    claim,
    discover,
    errors,
    exact_fit,
    noisy_data,
    nonzeros,
    objective,
    penalties,
    points,
    rational,
    rational_losses,
    solution,
    written,
)

FOUR_LOSSES = ["hinge", "squared", "squared_hinge", "logistic"]
LOOSE = "L1 is always at least as sparse as L2."


def samples(n, d, replicates):
    """Balanced classes with x = y·e₁ + standard normal noise."""
    rng, y = random_generator(), np.repeat([-1, 1], n // 2)
    for _ in range(replicates):
        yield Dataset(rng.standard_normal((n, d)) + np.outer(y, np.eye(d)[0]), y)


def mirrored(data):
    """Each point with its mirror image, so that both class means are 0."""
    return Dataset(np.vstack([data.X, -data.X]), np.tile(data.y, 2))


@claim("l2-generically-dense")
@given(any_data, rational_losses, lambdas())
def test_when_the_l2_fit_is_zero(data, loss, lam):
    """Whatever λ is, the L2 β is zero iff λmax is zero, as it is for mirrored data."""
    for version in data, mirrored(data):
        threshold = sg.lambda_max(*version, loss, exact=True)
        interesting("λmax is positive", threshold > 0, at_least=0.3)
        assert (nonzeros(exact_fit(version, loss, "l2", lam)) == 0) == (threshold == 0)
    assert threshold == 0


@claim("l2-generically-dense")
def test_l2_has_no_zeros_on_continuous_data():
    """On draws from a density, with balanced classes, no L2 coefficient is ever zero."""
    fits = [sg.fit(*data, loss, "l2", 1) for data in samples(20, 8, 25) for loss in FOUR_LOSSES]
    assert effect("zeros in the L2 fit", (8 - nonzeros(fit) for fit in fits)).mean == 0


@claim("l2-generically-dense", refutes="L2 gives no zeros.")
def test_an_unbalanced_hinge_fit_is_robustly_zero():
    """On x = (0, 1, 3) with labels (+, −, +) the fit is (0; 1), and stays so as the points move."""
    for move in product([0, Fraction(-1, 5), Fraction(1, 5)], repeat=3):
        assert solution(points(np.add([0, 1, 3], move), "+-+"), "hinge", "l2", 1) == "0; 1"


@claim("l1-sparser-than-l2")
def test_a_zero_of_l2_is_a_zero_of_l1_on_orthogonal_columns():
    """With orthogonal columns and the squared loss, L1 is at least as sparse as L2."""
    proved(l1_sparsity.soft_thresholding())


@claim("l1-soft-thresholds")
@claim("l1-sparser-than-l2")
@given(orthogonal_datasets(), lambdas().map(lambda lam: 8 * lam))
def test_orthogonal_columns_make_l1_the_sparser(data, lam):
    """With orthogonal columns L1 has no more nonzeros than L2, and no more at a larger λ."""
    stronger, lasso, ridge = (
        nonzeros(sg.fit(*data, "squared", penalty, times * lam, exact=True))
        for penalty, times in [("l1", 2), ("l1", 1), ("l2", 1)]
    )
    interesting("L1 is strictly sparser", lasso < ridge)
    assert stronger <= lasso <= ridge


@claim("l1-sparser-than-l2")
@given(datasets(n=(3, 4), d=(4, 6), elements=st.integers(-20, 20)), rational_losses, lambdas())
def test_l1_is_strictly_sparser_on_wide_data(data, loss, lam):
    """If d ≥ n, L1 has a zero. So it is strictly sparser whenever L2 has none."""
    lasso, ridge = (exact_fit(data, loss, penalty, lam) for penalty in ("l1", "l2"))
    interesting("L2 has no zero", ridge.beta.all())
    assert nonzeros(lasso) < len(data.y) <= len(ridge.beta)


@claim("l1-sparser-than-l2")
@given(any_data, rational_losses)
def test_l1_is_strictly_sparser_past_lambda_max(data, loss):
    """If λ > λmax > 0, L1 keeps no feature and L2 keeps some."""
    threshold = sg.lambda_max(*data, loss, exact=True)
    if interesting("λmax is positive", threshold > 0, at_least=0.3):
        lasso, ridge = (exact_fit(data, loss, p, threshold * 9 / 8) for p in ("l1", "l2"))
        assert nonzeros(lasso) == 0 < nonzeros(ridge)


@claim("l1-sparser-than-l2")
def test_l1_is_sparser_on_continuous_data():
    """With 60 noisy points in 30 dimensions and λ = 1, the L1 hinge fit is the sparser."""
    differences = [
        nonzeros(sg.fit(*data, "hinge", "l1", 1)) - nonzeros(sg.fit(*data, "hinge", "l2", 1))
        for data in samples(60, 30, 50)
    ]
    assert max(differences) <= 0
    assert effect("L1 minus L2 nonzeros", differences).high < 0


@claim("l1-sparser-than-l2", refutes=LOOSE)
def test_l2_can_be_the_sparser():
    """For the hinge and for the squared loss, L1 can keep two features where L2 keeps one."""
    data = points([[0, 0], [3, 1], [1, 0], [1, 0]], "--++")
    assert solution(data, "hinge", "l1", "1/4") == "2, -6; -1"
    assert solution(data, "hinge", "l2", "1/4") == "0, -2; 1"
    data = points([[0, 1], [1, 0], [2, 6]], "-++")
    assert solution(data, "squared", "l1", "7/2") == "1/28, 1/28; 3/14"
    assert solution(data, "squared", "l2", "7/2") == "8/15, 0; -1/5"


@claim("l1-sparser-than-l2", refutes=LOOSE)
def test_hypothesis_finds_l2_sparser_by_itself():
    """Hypothesis finds such data unaided, among two features in different units.

    The fits that confirm it are exact and unique.
    """

    def fits(data):
        return [exact_fit(data, "squared", penalty, 1) for penalty in ("l1", "l2")]

    def l2_is_sparser(data):
        lasso, ridge = fits(data)
        return lasso.unique and nonzeros(ridge) < nonzeros(lasso)

    grids = datasets(n=(3, 4), d=2, elements=st.integers(-1, 1))
    data = discover(grids.map(lambda data: Dataset(data.X * [1, 10], data.y)), l2_is_sparser)
    lasso, ridge = fits(data)
    discovered(written(data))
    assert lasso.unique
    assert ridge.unique
    assert (nonzeros(lasso), nonzeros(ridge)) == (2, 1)


@claim("l1-sparser-than-l2", refutes="L1 finds the sparsest classifier that fits.")
def test_l1_does_not_maximise_the_zeros():
    """The L1 fit uses two features, although (2, 0; −1) has no loss either."""
    data = points([[0, 0], [1, 2], [4, 1]], "-++")
    assert solution(data, "hinge", "l1", 1) == "2/7, 6/7; -1"
    assert objective(data, "hinge", "l1", 0, [2, 0], -1) == 0


@claim("l1-sparsity-monotone", refutes="More penalty means more zeros.")
@pytest.mark.parametrize(
    ("loss", "data", "weak", "strong"),
    [
        (
            "hinge",
            ([[0, 1], [1, 0], [2, 0], [2, 5]], "--++"),
            ("1/2", "2, 0; -3"),
            ("5/2", "1/3, 1/3; -4/3"),
        ),
        (
            "squared",
            ([[0, 0], [1, 1], [2, 3]], "-++"),
            ("1", "3/4, 0; -5/12"),
            ("3/2", "1/4, 1/4; -1/4"),
        ),
    ],
    ids=["hinge", "squared"],
)
def test_more_penalty_can_bring_a_feature_in(loss, data, weak, strong):
    """A larger λ lowers ‖β‖₁, but can raise the number of nonzeros from one to two."""
    for lam, expected in weak, strong:
        assert solution(points(*data), loss, "l1", lam) == expected


@claim("l1-support-vectors")
@given(noisy_data | degenerate_datasets(n=(6, 8)), penalties, lambdas())
def test_support_vectors_bound_the_errors(data, penalty, lam):
    """For the hinge under either penalty, errors ≤ P ≤ #{αᵢ > 0} ≤ #{mᵢ ≤ 1}."""
    fit = exact_fit(data, "hinge", penalty, lam)
    interesting("the fit makes an error", errors(fit.margins) > 0, at_least=0.2)
    assert errors(fit.margins) <= fit.objective <= sum(fit.alpha > 0) <= sum(fit.margins <= 1)


@claim("l1-support-vectors")
@given(any_data)
def test_the_sparsest_model_has_the_most_support(data):
    """Above λmax no feature is used, and every point has m ≤ 1."""
    fit = exact_fit(data, "hinge", "l1", sg.lambda_max(*data, "hinge", exact=True) + 1)
    interesting("the classes are unbalanced", data.y.sum() != 0)
    assert nonzeros(fit) == 0
    assert all(fit.margins <= 1)


@claim("l1-support-vectors", refutes="L1 reduces the number of support vectors.")
def test_l1_can_have_more_support_vectors_or_fewer():
    """On one set of three points L1 has three to L2's two. On another it has two to L2's three."""
    more, fewer = points([[0, 0], [1, 2], [4, 1]], "-++"), points([[1, 3], [0, 1], [3, 0]], "-++")
    for data, penalty, expected, support in [
        (more, "l1", "2/7, 6/7; -1", 3),
        (more, "l2", "2/5, 4/5; -1", 2),
        (fewer, "l1", "0, -1; 2", 2),
        (fewer, "l2", "-2/7, -6/7; 13/7", 3),
    ]:
        fit = exact_fit(data, "hinge", penalty, 1)
        assert solution(data, "hinge", penalty, 1) == expected
        assert sum(fit.margins <= 1) == sum(fit.alpha > 0) == support


@claim("l1-support-vectors")
@pytest.mark.parametrize(
    ("n", "d", "lam", "sign"),
    [(40, 100, 1, -1), (60, 30, 0.1, -1), (60, 30, 1, -1), (60, 30, 15, +1), (100, 10, 10, None)],
)
def test_the_difference_in_support_takes_either_sign(n, d, lam, sign):
    """L1 has fewer support vectors at a small λ, more at a large one, and sometimes as many."""

    def support(data, penalty):
        fit = sg.fit(*data, "hinge", penalty, lam)
        return np.sum(fit.margins <= 1 + 1e-6)

    differences = (support(data, "l1") - support(data, "l2") for data in samples(n, d, 200))
    found = effect(f"L1 minus L2 support, n={n} d={d} lam={lam}", differences)
    if sign is None:  # Too close to call, so only its size is asserted.
        assert -2 < found.low < found.high < 2
    else:
        assert sign * found.low > 0
        assert sign * found.high > 0


@claim("l1-support-vectors")
@given(any_data, lambdas(), st.sampled_from([2, 3, Fraction(1, 2)]))
def test_equal_lambda_is_only_a_convention(data, lam, c):
    """Multiplying X by c acts as λ/c under L1, but as λ/c² under L2."""
    scaled = Dataset(c * rational(data.X), data.y)
    for penalty, power in ("l1", 1), ("l2", 2):
        fit = exact_fit(data, "hinge", penalty, Fraction(lam) / c**power)
        interesting("β is not zero", fit.beta.any(), at_least=0.2)
        assert exact_fit(scaled, "hinge", penalty, lam).objective == fit.objective
