"""Losses beyond tests/data, each with the properties that hold of it (model-labelled)."""

import mpmath
import pytest

import surrogate as sg
from surrogate.kernel.rulebook import MAIN
from tests.verdicts.oracle import evaluate, mp

# c continuous, d differentiable, v convex, V strictly so, n non-increasing, + non-negative,
# u above 0/1, 0 reaches zero, p penalises far points, b bounded, l Lipschitz, s smooth,
# k calibrated
LETTERS = dict(zip("cdvVn+u0pblsk", MAIN, strict=True))
HOLDS = {
    "log(cosh(1 - m))": "cdvV+0plsk",
    "sqrt(1 + m^2) - m": "cdvVn+ulsk",
    "1 - m/(1 + abs(m))": "cdn+ublsk",
    "erfc(m)": "cdn+ublsk",
    "log(1 + (1 - m)^2)": "cd+0plsk",
    "log(1 + max(0, 1 - m))": "cn+0lk",
    "(1 - m)^2/(1 + (1 - m)^2)": "cd+0pblsk",
    "(1 - exp(-max(0, 1 - m)/2))/(1 - exp(-1/2))": "cn+u0blk",
    "1 - 1/(exp(1 - m) + m - 1)": "cd+0pblsk",
    "-m/(1 + exp(m))": "cd0plsk",
    "-m*erfc(m/sqrt(2))/2": "cd0plsk",
    "log(1 + exp(-m))^2": "cdvVn+sk",
    "log(1 + log(1 + exp(-m)))": "cdn+lsk",
    "(9*log(1 + exp(-m)) + log(1 + exp(m)))/10": "cdvV+plsk",
    "abs(log(1 + exp(-m)) - 1/10) + 1/10": "c+plk",
    "-log(1 - exp(-exp(m)))": "cdvVn+lsk",
    "atan(exp(-m))": "cdn+blsk",
    "min(exp(-m), 3)": "cn+ublk",
    "max(log(1 + exp(-m))/log(2), 1 - m)": "cvn+ul",
    "Piecewise((1, m < -1), (3/10, m <= 1), (0, True))": "n+0b",
    "Piecewise((2, m <= 0), (1 - m, m < 1), (0, True))": "n+u0bk",
    "Piecewise((1 - m, m <= 0), (1 - exp(-1/m), True))": "cn+ul",
    "Piecewise((abs(1 - m), m < 1/10), (log(1 + exp(1 - m)), True))": "+upk",
    "Piecewise((1, Eq(m, 0)), (m/(exp(m) - 1), True))": "cdvVn+ulsk",
    "Piecewise((exp(-1/(1 - m)), m < 1), (0, True))": "cdn+0blsk",
    "Piecewise((1/2, Eq(m, 0)), (max(0, 1 - m), True))": "+0",
    "Piecewise((5, Eq(exp(m), 2 - m)), ((1 - m)^2, True))": "+u0pk",
    "max(0, 1 - m)^sqrt(2)": "cdvn+u0k",
    "abs(1 - m)^(1/3)": "c+u0pk",
    "1 - tanh(m^3)": "cdn+ublsk",
    "exp(-(m + 1)^2)": "cd+bls",
    "(1 - m^2)^2": "cd+0p",
    "exp(m)": "cdvV+p",
    "erfc(m)*log(1 + exp(-m/2))/(1 + exp(m/2))^2": "cdn+lsk",
    "log(1 + exp(-m)) - 1/10^30": "cdvVn0lsk",
    "(1 - m)^2 + exp(-10^4*m^2)/10^4": "cdvV+upsk",
    "(1 - m)^2 + exp(-10^4*m^2)/9999": "cd+upsk",
    "exp(-m)*(m^2 + 2 - 1/10^12)": "cdn+uk",
    "(1 - m)^2 + (2 + 1/10^9)*cos(m)": "cd+upsk",
    "(1 - m)^2*(1 + sin(m)^2)": "cd+u0pk",
    "exp(-m)*(1 + sin(m)^2)": "cdn+uk",
    "exp(-m + sin(m)/2)": "cdvVn+uk",
    "1 - tanh(m) + sin(m)/10": "cd0pblsk",
    "1 - sin(atan(m))": "cdn+ublsk",
    "1 + cos(pi/(1 + exp(-m)))": "cdn+ublsk",
    "exp(cos(m))": "cd+pbls",
    "cos(m)/(1 + m^2)": "cd0pbls",
    "Piecewise((1, Eq(m, 0)), (sin(m)/m, True))": "cd0pbls",
    "-log(erfc(-m/sqrt(2))/2) + sqrt(1 + m^2) + sqrt(1 + (m - 1)^2) - 2*m + 1": "cdvVn+usk",
}
MIXTURES = [
    "(log(1 + exp(10*(1 - m))) - log(1 + exp(-10*m)))/10",
    "log(1 + log(1 + exp(-m/2)))/2 + 1 - 2*atan(m/2)/pi + 2 - 2*tanh(m/2)",
    "(2*atan(m) - 1)^2/10 + log(1 + exp(-2*m))/2 + log(1 + (1 - m/2)^2)",
    "1/(10*(1 + exp(2*m))^2) + 1/2 - atan(3*m + 1)/pi",
]


@pytest.mark.parametrize("formula", HOLDS)
def test_each_verdict_is_decided_as_labelled_and_certified(formula):
    expected = {n: "proved" if x in HOLDS[formula] else "refuted" for x, n in LETTERS.items()}
    assert {name: verdict.status for name, verdict in sg.check(formula).items()} == expected
    assert sg.verify(sg.certify(formula)).verdicts == expected


def peak(expr, order):
    """The highest turning value of |φ′| or |φ″| near the origin, by mpmath."""

    def derivative(x, more=0):
        return mp.diff(lambda t: evaluate(expr, t), x, order + more)

    with mp.workdps(30):
        start = max(mp.linspace(-3, 3, 301), key=lambda x: abs(derivative(x)))
        return float(abs(derivative(mp.findroot(lambda x: derivative(x, 1), start))))


@pytest.mark.parametrize("formula", MIXTURES)
def test_a_mixture_has_its_least_constants(formula):
    report = sg.check(formula)
    expected = [peak(report.loss.expr, order) for order in (1, 2)]
    found = [report.lipschitz_constant, report.smoothness_constant]
    assert found == pytest.approx(expected, rel=1e-14)


def test_a_constant_may_be_a_limit_or_lie_far_out():
    mixture = "log(1 + exp(-m)) + log(1 + exp(1 - 2*m)) + sqrt(1 + m^2) - m"
    assert sg.check(mixture).lipschitz_constant == 1 + 2 + 2
    far = sg.check("1 - tanh(m) + 1/(1 + m^2) + 3*erfc(m - 20)").lipschitz_constant
    assert far == pytest.approx(6 / mpmath.sqrt(mpmath.pi) + 40 / 401**2, abs=1e-8)


def test_a_wave_that_changes_sign_gives_its_zero():
    assert [str(x) for x in sg.check("cos(m)/(1 + m^2)")["reaches_zero"].witness] == ["pi/2"]


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("exp(m)", True),  # a = log((1 − η)/η)/2
        ("log(1 + exp(m))", True),
        ("max(0, 1 + m)", False),  # −1 is optimal for every η > 1/2.
        ("min((1 - m)^2, 4)", True),  # a = 2η − 1
        ("min((1 - m)^2, 1/2)", False),  # 1 is optimal for every η near 1.
        ("min(exp(-m), 3)", False),  # The risk falls for ever if η is near 1.
    ],
)
def test_whether_scores_give_probabilities(formula, holds):
    assert bool(sg.check(formula)["recovers_probabilities"]) is holds


def test_a_reason_keeps_a_minus_within_its_sum():
    assert "√(m² + 1) − m > 0" in sg.check("sqrt(1 + m^2) - m")["nonnegative"].reason
