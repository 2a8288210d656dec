"""Every kind of input gives the same fit, and bad input names its cause."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
import sympy

import surrogate as sg

X = [[1, 2], [2, 0], [-1, 1], [0, -2], [3, 1], [-2, -1], [1, -1], [0, 1]]
Y = [1, 1, -1, -1, 1, -1, -1, 1]
BETA = pytest.approx([1, 1])  # From tests/data/fits.jsonl, for the default loss and penalty.


@pytest.mark.parametrize(
    "table",
    [
        tuple(map(tuple, X)),
        np.array(X, dtype=np.int8),
        np.array(X, dtype=np.float32),
        np.array(X, dtype=object),
        np.asfortranarray(X, dtype=float),
        np.array(X, dtype=float).repeat(2, axis=1)[:, ::2],
        np.ma.array(X),
        [list(map(Fraction, row)) for row in X],
        sympy.Matrix(X),
    ],
)
def test_any_table_of_numbers_will_do(table):
    assert sg.fit(table, Y).beta == BETA


@pytest.mark.parametrize("names", [(-1, 1), (0, 1), (False, True), ("no", "yes"), (2.5, 7.0)])
@pytest.mark.parametrize("form", [list, np.array, lambda labels: [[each] for each in labels]])
def test_the_larger_label_is_positive(names, form):
    fit = sg.fit(X, form([names[each > 0] for each in Y]))
    assert fit.beta == BETA
    assert fit.predict([[-9, -9], [9, 9]]).tolist() == list(names)


@pytest.mark.parametrize("lam", [1, np.float32(1), Fraction(1), Decimal(1), sympy.Integer(1)])
@pytest.mark.parametrize("penalty", ["l2", "L2", sg.L2])
def test_any_spelling_of_the_penalty_will_do(penalty, lam):
    assert sg.fit(X, Y, sympy.Max(0, 1 - sg.m), penalty, lam).beta == BETA


def test_data_frames_keep_their_column_names():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(X, columns=["a", "b"]).astype({"a": "Int64"})
    labels = pandas.Series(Y).map({-1: "cat", 1: "dog"})
    for y in (labels, labels.astype("category"), labels.to_frame()):
        fit = sg.fit(frame, y)
        assert fit.beta == BETA
    with pytest.raises(sg.SurrogateError, match="same columns in the same order"):
        fit.predict(frame[["b", "a"]])
    frame.loc[3, "a"] = pandas.NA
    with pytest.raises(sg.SurrogateError, match=r"X\[3, 0\] is"):
        sg.fit(frame, labels)


@pytest.mark.parametrize("loss", ["hinge", "squared"])
@pytest.mark.parametrize("lam", [0, 1])
def test_the_input_is_never_modified(loss, lam):
    given = np.array([*X, [1, 2]], dtype=float), np.array([*Y, -1.0]), np.arange(1.0, 10)
    copies = [each.copy() for each in given]
    sg.fit(given[0], given[1], loss, "l1", lam, sample_weight=given[2])
    for array, copy in zip(given, copies, strict=True):
        assert array.flags.writeable
        assert (array == copy).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [*X[:-1], [0, np.nan]]}, r"X\[7, 1\] is NaN.*drop or impute"),
        ({"X": [*X[:-1], [np.inf, 0]]}, r"X\[7, 0\] is inf"),
        ({"X": [*X[:-1], [1e200, 0]]}, "rescale X"),
        ({"X": [*X[:-1], [0, "red"]]}, r"X\[7, 1\] is 'red'.*only numbers"),
        ({"X": [*X[:-1], [0]]}, "different lengths"),
        ({"X": np.ma.masked_equal(X, 3)}, r"X\[4, 0\] is NaN"),
        ({"X": np.array(X) * 1j}, "complex"),
        ({"X": scipy.sparse.csr_array(X)}, "sparse.*toarray"),
        ({"X": [], "y": []}, "at least one row"),
        ({"y": Y[1:]}, "8 rows but y has 7"),
        ({"y": [1] * 8}, "only one class"),
        ({"y": [0, *Y[1:]]}, "3 classes"),
        ({"y": [np.nan, *Y[1:]]}, r"y\[0\] is NaN"),
        ({"y": [None, *"abababa"]}, r"y\[0\] is None"),
        ({"y": [1, *"aaaaaaa"]}, "text and numbers"),
        ({"y": X}, "single column"),
        ({"lam": -1}, "negative λ"),
        ({"lam": np.nan}, "must be a number"),
        ({"lam": [1, 2]}, r"use path\(\)"),
        ({"penalty": "l3"}, "'l1', 'l2'"),
        ({"tol": 0}, "positive number"),
        ({"sample_weight": [-1] + [1] * 7}, r"sample_weight\[0\] is -1"),
        ({"sample_weight": np.equal(Y, 1)}, "zero on every row of class -1"),
        ({"sample_weight": [1]}, "lengths must match"),
        ({"loss": "ramp"}, r"is not convex.*Witness: m = \S+, \S+, \S+\."),
        ({"loss": "1 - m"}, "not bounded below"),
        ({"loss": sg.Loss("max(0, a - m)", assume="a > 0")}, "free parameters"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(sg.SurrogateError, match=message):
        sg.fit(**{"X": X, "y": Y, **change})


def test_a_path_needs_a_list():
    with pytest.raises(sg.SurrogateError, match="list of values"):
        sg.path(X, Y, lams=1)


def test_predictions_need_the_same_features():
    fit = sg.fit(X, Y)
    assert fit.predict([9, 9]).tolist() == [1]
    with pytest.raises(sg.SurrogateError, match="3 columns, but the fit was made with 2"):
        fit.predict([[1, 2, 3]])
