from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from surrogate.errors import SurrogateError
from surrogate.losses.penalties import L1, L2

rationals = st.fractions(-5, 5, max_denominator=4).map(sympy.Rational)


@pytest.mark.parametrize("penalty", [L1, L2], ids=lambda penalty: penalty.name)
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(point=rationals, step=rationals.map(abs).filter(bool))
def test_prox_meets_its_optimality_condition(penalty, point, step):
    moved = penalty.prox(point, step)
    assert (point - moved) / step in penalty.subdifferential(moved)
    assert penalty.prox(float(point), float(step)) == pytest.approx(float(moved), abs=1e-15)


def test_values():
    beta, lam = np.array([3.0, 0, -4]), sympy.Symbol("lam", positive=True)
    assert (L1.value(beta, 2), L2(beta, Fraction(1, 5))) == (14, 2.5)
    assert L1.value(sympy.Matrix([3, -4]), lam) == 7 * lam


def test_soft_thresholding_gives_exact_zeros():
    assert L1.prox(np.array([[-1, 0.3], [1, 2.5]]), 1).tolist() == [[0, 0], [0, 1.5]]


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, "1", None])
def test_bad_weights(weight):
    with pytest.raises(SurrogateError, match="at least 0"):
        L1.prox(1.0, weight)
    with pytest.raises(SurrogateError, match="at least 0"):
        L2.value([1.0], weight)
