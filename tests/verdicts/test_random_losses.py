"""Every verdict on randomly composed losses, held against an independent evaluator."""

import pytest
from hypothesis import given, settings

import surrogate as sg
from tests.verdicts.compositions import formulas
from tests.verdicts.oracle import contradictions


def test_no_verdict_on_a_random_loss_is_contradicted():
    statuses = []

    @settings(derandomize=True, database=None, deadline=None, max_examples=80)
    @given(formulas())
    def hold(formula):
        report = sg.check(formula)
        statuses.extend(verdict.status for verdict in report.values())
        assert contradictions(report.loss.expr, report.to_dict()) == []

    hold()
    assert statuses.count("unknown") <= 0.02 * len(statuses)


@pytest.mark.parametrize(
    ("loss", "name", "status", "witness"),
    [
        ("ramp", "convex", "proved", None),
        ("hinge", "convex", "refuted", ["0", "1", "2"]),
        ("hinge", "differentiable", "proved", None),
        ("hinge", "differentiable", "refuted", ["0"]),
        ("zero_one", "continuous", "proved", None),
        ("squared", "nonincreasing", "proved", None),
        ("squared", "penalizes_correct_far_points", "refuted", None),
        ("logistic", "upper_bounds_zero_one", "proved", None),
        ("logistic", "nonnegative", "refuted", ["3"]),
        ("hinge", "reaches_zero", "refuted", None),
        ("(1 + m)^2", "calibrated", "proved", None),
    ],
)
def test_the_evaluator_rejects_a_false_verdict(loss, name, status, witness):
    report = sg.check(loss)
    data = report.to_dict()
    data["properties"][name] = {"status": status, "witness": witness}
    (found,) = contradictions(report.loss.expr, data)
    assert name in found


def test_the_evaluator_rejects_false_values():
    report = sg.check("hinge")
    data = report.to_dict()
    data["values"] |= {"lipschitz_constant": 0.99, "kinks": [{"at": 1, "left": -2.0, "right": 0.0}]}
    assert len(contradictions(report.loss.expr, data)) == 2
