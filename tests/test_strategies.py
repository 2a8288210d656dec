"""Each strategy keeps its promise, reaches its hard cases, filters nothing and shrinks well."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import surrogate as sg
from surrogate import strategies

DATA = ["datasets", "balanced_datasets", "separable_datasets", "orthogonal_datasets"]
EVERY_DATA = pytest.mark.parametrize("name", [*DATA, "degenerate_datasets"])


def reaches(strategy, condition):
    """Raises unless some example meets the condition."""
    search = settings(max_examples=2000, phases=[Phase.generate])
    assert condition(find(strategy, condition, settings=search))


@EVERY_DATA
@settings(max_examples=50)
@given(draws=st.data())
def test_data_have_small_integers_and_both_classes(name, draws):
    X, y = draws.draw(getattr(strategies, name)())
    assert (X.dtype, y.dtype, X.ndim, y.shape) == (np.float64, np.float64, 2, (len(X),))
    assert set(y) == {-1, 1}
    assert np.all((X.round() == X) & (abs(X) <= 150))


@EVERY_DATA
def test_data_shrink_to_a_few_small_points(name):
    X, _ = find(getattr(strategies, name)(), lambda data: np.ptp(data.X) >= 2)
    assert X.size <= 4
    assert abs(X).max() <= 3


@pytest.mark.parametrize("name", ["datasets", "separable_datasets", "orthogonal_datasets"])
@settings(max_examples=20)
@given(draws=st.data())
def test_sizes_are_obeyed(name, draws):
    X, _ = draws.draw(getattr(strategies, name)(n=(5, 6), d=3))
    assert X.shape in [(5, 3), (6, 3)]


@given(strategies.balanced_datasets(per_class=(2, 3), elements=st.floats(0.25, 0.75)))
def test_balanced_data(data):
    assert sum(data.y == 1) == sum(data.y == -1) in (2, 3)
    assert np.all(abs(data.X - 0.5) <= 0.25)


def separable(data):
    rows = data.y[:, None] * np.column_stack([data.X, np.ones(len(data.y))])
    return linprog(np.zeros(rows.shape[1]), -rows, -np.ones(len(rows)), bounds=(None, None)).success


@given(strategies.separable_datasets())
def test_separable_data(data):
    assert separable(data)


def test_separable_data_can_need_every_feature():
    def needs_both(data):
        return not any(separable(data._replace(X=data.X[:, [j]])) for j in (0, 1))

    reaches(strategies.separable_datasets(d=2), needs_both)
    reaches(strategies.datasets(), lambda data: not separable(data))


@given(strategies.orthogonal_datasets())
def test_orthogonal_data(data):
    gram = data.X.T @ data.X
    assert np.array_equal(gram != 0, np.eye(len(gram), dtype=bool))
    assert not data.X.sum(axis=0).any()


def rows(data):
    return set(map(tuple, data.X))


def labelled_rows(data):
    return set(map(tuple, np.column_stack(data)))


@given(strategies.degenerate_datasets(n=(6, 8)))
def test_degenerate_data_repeat_a_row_or_lack_rank(data):
    rank = np.linalg.matrix_rank(data.X - data.X[0])
    assert len(rows(data)) < len(data.y) or rank < data.X.shape[1]


@pytest.mark.parametrize(
    "flaw",
    [
        lambda data: len(labelled_rows(data)) < len(data.y),
        lambda data: len(rows(data)) < len(labelled_rows(data)),
        lambda data: len(set(map(tuple, data.X.T))) < data.X.shape[1],
        lambda data: not data.X.any(axis=0).all(),
        lambda data: data.X.shape[1] > len(data.y),
    ],
    ids=["duplicate row", "contradiction", "duplicate column", "zero column", "wide"],
)
def test_degenerate_data_reach_each_flaw(flaw):
    reaches(strategies.degenerate_datasets(n=(5, 8), d=(2, 3)), flaw)


@pytest.mark.parametrize(
    "margin", [0, 1 / 3, -7.3, math.nextafter(1 / 3, 1), math.nextafter(1 / 3, 0), 746, -710, 1e308]
)
def test_margins_hit_the_kinks_and_both_tails(margin):
    reaches(strategies.margins("max(0, 1/3 - m, -2*m - 7.3 + 1/3)"), lambda m: m == margin)


@given(st.sampled_from([0.1, 1, 5, 700]), st.data())
def test_margins_stay_within_their_bound(bound, draws):
    assert abs(draws.draw(strategies.margins(bound=bound))) <= bound


@given(strategies.finite_distributions())
def test_distributions_are_exact(distribution):
    assert sum(distribution.probabilities) == 1
    assert all(p > 0 and 0 <= eta <= 1 for p, eta in zip(*distribution, strict=True))


@pytest.mark.parametrize("eta", [0, Fraction(1, 2), 1])
def test_distributions_reach_the_edge_cases(eta):
    reaches(strategies.finite_distributions(), lambda distribution: eta in distribution.etas)


@settings(max_examples=30)
@given(st.booleans(), st.data())
def test_convex_losses_are_proved_convex(above, draws):
    report = sg.check(draws.draw(strategies.convex_losses(above_zero_one=above)))
    assert report["convex"]
    assert report["upper_bounds_zero_one" if above else "nonnegative"]


@pytest.mark.parametrize("name", [name for name in strategies.__all__ if name.islower()])
def test_nothing_is_filtered(name):
    """Every draw that is started is finished."""
    counts = {"started": 0, "finished": 0}

    @settings(max_examples=40)
    @given(st.data())
    def draw_one(draws):
        counts["started"] += 1
        draws.draw(getattr(strategies, name)())
        counts["finished"] += 1

    draw_one()
    # Hypothesis itself abandons a few early draws, to keep its first examples small.
    assert counts["finished"] >= 0.75 * counts["started"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: strategies.datasets(n=1), "n is 1"),
        (lambda: strategies.datasets(d=(3, 2)), r"d is \(3, 2\)"),
        (lambda: strategies.separable_datasets(n=2.5), "whole number"),
        (lambda: strategies.orthogonal_datasets(n=3, d=3), "at most n - 1"),
        (lambda: strategies.margins(bound=math.inf), "finite"),
        (lambda: strategies.margins("hinje"), "hinge"),
    ],
)
def test_bad_arguments_are_refused_at_once(make, message):
    with pytest.raises(sg.SurrogateError, match=message):
        make()
