import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import surrogate as sg
from surrogate.display.plots.fits import plot_fit, plot_paths
from tests.display.drawing import axes, drawn, in_view, legend

pytestmark = pytest.mark.filterwarnings("error")
# The widest street between the classes runs between x₁ + x₂ = 0 and x₁ + x₂ = 4.
X, Y = [[0, 0], [-1, -2], [2, 2], [3, 4]], [-1, -1, 1, 1]


@pytest.mark.parametrize("exact", [False, True])
def test_boundary_margins_and_support_vectors(exact):
    ax = plot_fit(X, Y, sg.hard_margin(X, Y, exact=exact), ax=axes())
    assert_allclose(drawn(ax, "boundary f = 0").sum(axis=1), 2)
    assert_allclose(drawn(ax, "margins f = ±1").sum(axis=1), [0, 0, 4, 4], atol=1e-7)
    assert drawn(ax, "support vector").tolist() == [[0, 0], [2, 2]]
    assert drawn(ax, "y = +1").tolist() == X[2:]
    assert "mistake" not in legend(ax)
    assert in_view(ax, X)


def test_other_data_have_mistakes_but_no_support_vectors():
    fit = sg.fit(X, ["no", "no", "yes", "yes"], lam=0.1)
    ax = plot_fit([[0, 1], [5, 5], [4, 4], [3, 3]], ["yes"] * 4, fit, ax=axes())
    assert drawn(ax, "mistake").tolist() == [[0, 1]]
    assert "support vector" not in legend(ax)
    assert "y = yes" in legend(ax)


def test_one_feature_shows_the_score_and_counts_repeated_rows():
    x, y = [0, 1, 1], [-1, 1, 1]
    ax = plot_fit(x, y, sg.fit(x, y, lam=2, exact=True), ax=axes())
    at, score = drawn(ax, "f(x)").T
    assert_allclose(score, at / 2 + 1 / 2)
    assert drawn(ax, "mistake").tolist() == [[0, -1]]
    assert [text.get_text() for text in ax.texts] == ["2 rows"]


@pytest.mark.parametrize(("beta", "column"), [([2, 0], 0), ([0, 2], 1)])
def test_a_boundary_along_an_axis(beta, column):
    ax = plot_fit(X, Y, (beta, -1), ax=axes())
    assert drawn(ax, "boundary f = 0")[:, column].tolist() == [0.5, 0.5]


def test_a_counterexample_may_be_one_row_with_no_boundary():
    ax = plot_fit([[0.0, 0.0]], [-1.0], ([0, 0], 0), ax=axes())
    assert legend(ax) == ["y = −1", "mistake"]
    assert "β = 0" in ax.get_title()


def test_a_zero_one_minimiser_has_no_margins():
    xor = [[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1]
    ax = plot_fit(*xor, sg.best_zero_one(*xor), ax=axes())
    assert len(drawn(ax, "mistake")) == 1
    assert "margins f = ±1" not in legend(ax)


def test_paths_follow_soft_thresholding_and_shrinkage():
    # For squared loss on x = y = ±1, the objective is 2(1 − β)² plus the penalty.
    lams = np.array([8, 1, 2, 4])
    l1, l2 = plot_paths([-1, 1], [-1, 1], "squared", iter(lams), axes=Figure().subplots(1, 2))
    lam, beta = l1.lines[1].get_data()
    assert lam.tolist() == [1, 2, 4, 8]
    assert_allclose(beta, np.maximum(0, 1 - lam / 4), atol=1e-8)
    assert_allclose(l2.lines[1].get_ydata(), 4 / (4 + lam))
    counts = [[t.get_text() for t in ax.child_axes[0].get_xticklabels()] for ax in (l1, l2)]
    assert counts == [["1", "1", "0", "0"], ["1", "1", "1", "1"]]


def test_paths_name_the_largest_columns_as_plain_text():
    pandas = pytest.importorskip("pandas")
    data = np.random.default_rng(0).normal(size=(60, 9))
    frame = pandas.DataFrame(data, columns=[*"abcdefg", r"$\bad$", "_hidden"])
    figure = Figure()
    _, l2 = plot_paths(frame, data[:, 7] + data[:, 8] > 0, lams=[1, 5], axes=figure.subplots(1, 2))
    figure.draw_without_rendering()
    assert [name.strip() for name in legend(l2)[-3:]] == [r"\$\bad\$", "_hidden", "3 more"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot_fit(np.eye(3), [1, 1, -1]), "3 columns"),
        (lambda: plot_fit(X, Y[:3]), "lengths must match"),
        (lambda: plot_fit(X, Y, ([1], 0)), "1 coefficients"),
        (lambda: plot_fit(X, Y, ([1, np.nan], 0)), "finite pair"),
        (lambda: plot_fit(X, Y, "hinge"), "must be a fit"),
        (lambda: plot_fit(X, list("aabb"), sg.fit(X, Y)), "same labels"),
        (lambda: plot_fit(sg.fit(X, Y), X, Y), "comes last"),
        (lambda: plot_paths(X, Y, lams=[0, 1]), "log scale"),
        (lambda: plot_paths(X, Y, lams=[]), "positive values"),
        (lambda: plot_paths(X, Y, axes=axes()), "a pair"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(sg.SurrogateError, match=message):
        call()
