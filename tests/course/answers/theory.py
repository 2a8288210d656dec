"""A model solution to theory."""

from hypothesis import example, given
from hypothesis import strategies as st


def subdifferential():
    return "2*m - 2 if m <= 0 else -1 if m <= 1 else 0", "2*m - 2 if m < 0 else -1 if m < 1 else 0"


def bayes_minimizer():
    return "log(eta / (1 - eta)) / 2"


def design_loss():
    return "3 * (sqrt(1 + (1 - m)^2) - 1)"


def counterexample():
    return [[0, 0], [0, 0], [0, 1], [1, 2]], [-1, -1, 1, 1], 1, 2


@given(m=st.floats(-1000, 1000), other=st.floats(-1000, 1000))
@example(m=1.0, other=2.0)
def subgradient_property(slope, m, other):
    assert abs(1 - other) >= abs(1 - m) + slope(m) * (other - m) - 1e-9
