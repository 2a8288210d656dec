import numpy as np
import pytest

import surrogate as sg

X, Y = [0, 1, 2, 3], [-1, 1, -1, 1]


def test_every_surrogate_makes_two_errors_where_one_is_possible():
    table = sg.compare(X, Y, penalties=None)
    assert [row.loss for row in table.rows] == ["hinge", "squared_hinge", "logistic", "squared"]
    assert [row.errors for row in table.rows] == [2, 2, 2, 2]
    assert table.best.errors == 1


def test_counts_of_nonzeros_and_support_vectors():
    table = sg.compare([[1, 3], [0, 1], [3, 0]], [-1, 1, 1], "hinge")
    counts = [(row.penalty, row.nonzeros, row.support_vectors) for row in table.rows]
    assert counts == [("l1", 1, 2), ("l2", 2, 3)]


def test_several_strengths_and_a_formula():
    table = sg.compare([-1, 1], ["a", "b"], ["max(0, 1 - m)"], ["l1", None], np.array([1, 3]))
    assert [(row.penalty, row.lam) for row in table.rows] == [("l1", 1), ("l1", 3), ("none", 0)]
    assert [row.errors for row in table.rows] == [0, 2, 0]  # A score of 0 is an error.


def test_a_fit_with_no_minimiser_is_a_note_and_the_others_stand():
    table = sg.compare([-1, 1], [-1, 1], ["logistic", "hinge"], "l2", 0)
    assert [row.errors for row in table.rows] == [None, 0]
    assert "logistic, l2, lam 0: " in str(table)
    assert "separa" in table.rows[0].note


def test_large_data_go_without_the_best_count():
    rng = np.random.default_rng(0)
    table = sg.compare(rng.normal(size=(200, 10)), rng.choice([0, 1], 200), "squared")
    assert table.best is None
    assert "left out" in str(table)
    assert "0/1" not in str(sg.compare(X, Y, "squared", zero_one=False))


def test_text_stays_text_in_html():
    table = sg.compare(X, Y, "hinge", "l2")
    table = type(table)((table.rows[0]._replace(loss="m<b>1", note="<i>"),), (4, 1), table.best)
    page = table._repr_html_()
    assert "m&lt;b&gt;1" in page
    assert "<i>" not in page
    assert page.count("<tr>") == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"losses": []}, "losses is empty"),
        ({"losses": ["hinge", "min(1, max(0, 1 - m))"]}, "convex"),
        ({"penalties": ["l3"]}, "l3"),
        ({"lam": [1, -1]}, "negative"),
    ],
)
def test_refusals_name_the_cause(arguments, cause):
    with pytest.raises(sg.SurrogateError, match=cause):
        sg.compare(X, Y, **arguments)
