"""Objectives beyond the L2 hinge in double precision, which test_answers.py covers."""

import numpy as np
import pytest
from scipy import special

import surrogate as sg
from surrogate.auditing.zonotope import is_outside
from tests.auditing import zoo_objectives
from tests.auditing.zoo_objectives import margins, slope, value


def lasso_slope(at_zero):
    def gradient(X, y, b, b0, lam):
        g, g0 = slope(X, y, b, b0, 0)
        return g + lam * np.where(b == 0, at_zero, np.sign(b)), g0

    return gradient


@pytest.mark.parametrize(("at_zero", "ok"), [(0, True), (1, True), (-0.4, True), (1.001, False)])
def test_the_l1_penalty_may_take_any_slope_from_minus_one_to_one_at_zero(at_zero, ok):
    def objective(X, y, b, b0, lam):
        return value(X, y, b, b0, 0) + lam * abs(b).sum()

    assert sg.audit_objective(objective, penalty=sg.L1, gradient=lasso_slope(at_zero)).ok == ok


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_smooth_loss_may_be_written_as_a_cross_entropy(dtype):
    def objective(X, y, b, b0, lam):
        s = X @ b + b0
        return np.logaddexp(0, s).sum() - (y + 1) / 2 @ s + lam / 2 * b @ b

    def gradient(X, y, b, b0, lam):
        residual = special.expit(X @ b + b0) - (y + 1) / 2
        return residual @ X + lam * b, residual.sum()

    assert sg.audit_objective(objective, "logistic", gradient=gradient, dtype=dtype).findings == []


def test_overflow_inside_an_objective_is_found():
    def objective(X, y, b, b0, lam):
        return np.log1p(np.exp(-margins(X, y, b, b0))).sum() + lam / 2 * b @ b

    [finding] = sg.audit_objective(objective, "logistic").findings
    assert (finding.kind, finding.extreme) == ("overflow", True)


@pytest.mark.parametrize("name", zoo_objectives.RIGHT["objective_subgradient"])
def test_right_code_passes_in_single_precision(name):
    gradient = zoo_objectives.RIGHT["objective_subgradient"][name]
    assert sg.audit_objective(value, gradient=gradient, dtype="float32").findings == []


def test_integer_data_is_tried_on_request():
    def gradient(X, y, b, b0, lam):
        g, g0 = slope(X, y, b, b0, lam)
        return g.astype(X.dtype), g0

    assert sg.audit_objective(None, gradient=gradient).ok
    [finding] = sg.audit_objective(None, gradient=gradient, integers=True).findings
    assert "integers" in finding.summary


def test_an_unknown_penalty_is_refused():
    with pytest.raises(sg.SurrogateError, match="penalty is 'elastic'"):
        sg.audit_objective(value, penalty="elastic")


@pytest.mark.parametrize("seed", range(30))
def test_a_zonotope_holds_its_points_and_none_past_a_vertex(seed):
    rng = np.random.default_rng(seed)
    generators = rng.integers(-2, 3, (rng.integers(1, 7), 4)).astype(float)
    tolerance = np.full(4, 1e-9)
    inside = np.clip(rng.uniform(-2, 2, len(generators)), -1, 1) @ generators
    assert not is_outside(inside, generators, tolerance)
    direction = rng.normal(size=4)
    vertex = np.sign(generators @ direction) @ generators
    assert is_outside(vertex + 1e-5 * direction, generators, tolerance)


def test_arguments_in_another_order_are_refused():
    with pytest.raises(sg.SurrogateError, match="in that order"):
        sg.audit_objective(lambda w, b, X, y, lam: 0.0)
