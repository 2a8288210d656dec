"""Verdicts that follow from elementary calculus, and the report's interface."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy

import surrogate as sg

OSCILLATING = "Piecewise((1, Eq(m, 0)), ((1 - m)**2 + m**2*sin(1/m), True))"


@pytest.mark.parametrize(
    ("formula", "holds", "fails"),
    [
        ("Piecewise((-m, m < 0), (5 - m, True))", [], ["nonincreasing", "continuous"]),
        ("Max(log(1 + exp(-40)), exp(-40)/2) - 3*exp(-40)/4", ["nonnegative"], ["reaches_zero"]),
        ("2 - atan(m)", ["bounded", "nonnegative"], ["reaches_zero", "attains_minimum"]),
        ("exp(-m) - exp(-10**6)", ["convex", "reaches_zero"], ["nonnegative"]),
        ("exp(-m) + m/10**30", ["penalizes_correct_far_points"], ["nonincreasing"]),
        ("sign(1 - m)*Abs(1 - m)**(1/3)", ["continuous"], ["differentiable", "locally_lipschitz"]),
        ("Piecewise((2, Eq(m, sqrt(2))), (exp(-m), True))", [], ["convex", "nonincreasing"]),
        ("Piecewise((0, m >= 1), (exp(-1/(1 - m)), True))", ["twice_differentiable"], ["convex"]),
        ("Piecewise((1, Eq(m, 0)), (m/(exp(m) - 1), True))", ["strictly_convex", "smooth"], []),
        ("Piecewise((0, Eq(m, 0)), (sin(1/m), True))", ["bounded"], ["continuous"]),
        ("Piecewise((1, Eq(m, 0)), (1 + m*sin(1/m), True))", ["continuous"], ["differentiable"]),
        (OSCILLATING, ["differentiable", "locally_lipschitz"], ["twice_differentiable"]),
        ("Max(sqrt(1 + m**2), Abs(1 + m))", ["convex"], ["differentiable", "calibrated"]),
        ("Max(0, exp(-m) - m)**(3/2)", ["convex", "differentiable"], ["twice_differentiable"]),
        ("log(1 + Max(exp(-m), 2 - m))", ["continuous", "nonincreasing"], ["differentiable"]),
        ("(1 - m)**2 + 2*sin(3*m)/9", ["strictly_convex"], ["strongly_convex"]),
        ("(1 - m)**2 + sin(3*m)/5", ["strongly_convex"], []),
        ("(1 - m)**2 + sin(3*m)/4", [], ["convex"]),
        ("exp(-m)*(2 + sin(m))", ["nonnegative", "nonincreasing"], ["bounded"]),
        ("1 + cos(m)", ["nonnegative", "reaches_zero", "attains_minimum"], ["calibrated"]),
        ("Max(0, 1 - m)**pi", ["convex", "twice_differentiable"], ["smooth"]),
        ("Min((1 - m)**2 + 1/10, (m + 3)**2)", ["nonnegative"], ["calibrated"]),
        ("Min((1 - m)**2, (m + 20)**2 + 1/10)", ["calibrated"], ["convex"]),
        ("5", ["convex", "symmetric", "clippable"], ["strictly_convex", "calibrated"]),
        ("hinge", ["clippable", "attains_minimum"], ["symmetric", "recovers_probabilities"]),
        ("logistic", ["recovers_probabilities"], ["clippable", "strongly_convex", "symmetric"]),
        ("squared", ["strongly_convex", "recovers_probabilities", "clippable"], []),
        ("squared_hinge", ["recovers_probabilities"], ["twice_differentiable"]),
        ("ramp", ["clippable"], ["symmetric", "recovers_probabilities"]),
        ("Min(1, Max(0, (1 - m)/2))", ["symmetric"], []),
        ("1 - tanh(m)", ["symmetric"], ["recovers_probabilities", "clippable"]),
        ("1/(1 + exp(2*m))**2", ["recovers_probabilities"], ["attains_minimum"]),
        ("1 - m", ["symmetric"], ["bounded_below", "attains_minimum", "clippable"]),
        ("zero_one", ["clippable"], ["symmetric", "locally_lipschitz"]),
        ("m**4 - m", ["strictly_convex"], ["strongly_convex"]),
    ],
)
def test_known_verdicts(formula, holds, fails):
    report = sg.check(formula)
    expected = dict.fromkeys(holds, "proved") | dict.fromkeys(fails, "refuted")
    assert {name: report[name].status for name in expected} == expected


@pytest.mark.parametrize(
    ("formula", "key", "expected"),
    [
        ("log(1 + exp(-m)) + sin(m)/100", "lipschitz_constant", 1.01),
        ("sin(pi*Min(1, Max(0, 1 - m))/2)**2", "lipschitz_constant", math.pi / 2),
        ("log(1 + (1 - m)**2)", "smoothness_constant", 2),
        ("erfc(m)", "smoothness_constant", math.sqrt(8 / (math.pi * math.e))),
        ("cosh(1 - m) + m**2/4", "strong_convexity_modulus", 1.5),
    ],
)
def test_least_constants(formula, key, expected):
    assert getattr(sg.check(formula), key) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    ("formula", "name", "witness"),
    [
        ("hinge", "differentiable", ["1"]),
        ("hinge", "strictly_convex", ["-1", "0", "1"]),
        ("logistic", "upper_bounds_zero_one", ["0"]),
        ("squared", "nonincreasing", ["1", "2"]),
        ("Max(m**2, 2)", "differentiable", ["-sqrt(2)"]),
        ("Max(exp(-m), m)", "differentiable", ["LambertW(1)"]),
        ("(2*atan(m) - 1)**2", "reaches_zero", ["tan(1/2)"]),
        ("perceptron", "calibrated", ["1"]),
        ("Max(1 - 3*m, 1 - m, 0)", "calibrated", ["2/3"]),
    ],
)
def test_witnesses_are_exact_and_simple(formula, name, witness):
    assert sg.check(formula)[name].to_dict()["witness"] == witness


def test_a_kink_with_no_closed_form_is_bracketed():
    a, b = sg.check("Max(exp(-m), m**3)")["differentiable"].witness
    assert a < sympy.Float("0.772882959149210112848748604878", 30) < b < a + 1e-11


def test_an_infinite_slope_is_text_in_json():
    kinks = sg.check("sqrt(Max(0, 1 - m))").to_dict()["values"]["kinks"]
    assert kinks == [{"at": 1.0, "left": "-inf", "right": 0.0}]


def test_a_reason_shows_the_derivative():
    assert sg.check("logistic")["convex"].reason == "φ″ = e⁻ᵐ/(1 + e⁻ᵐ)² > 0 everywhere"


def test_infinitely_many_kinks_give_unknown_unless_a_witness_is_found():
    report = sg.check("Abs(sin(m))")
    assert (report["convex"].status, report.kinks) == ("refuted", None)
    assert report["lipschitz"].status == "unknown"
    with pytest.raises(sg.SurrogateError, match="neither true nor false"):
        bool(report["lipschitz"])


def test_running_out_of_time_gives_unknown_with_that_reason(monkeypatch):
    report = sg.check("log(1 + exp(-m)) + exp(-m**2)/77")
    clock = iter(range(10**6))
    monkeypatch.setattr("time.thread_time", lambda: 100.0 * next(clock))
    assert report["convex"].status == "unknown"
    assert "time budget" in report["convex"].reason


def test_a_misspelt_property_is_named():
    with pytest.raises(sg.SurrogateError, match="did you mean convex"):
        sg.check("hinge")["convx"]


@pytest.mark.parametrize(
    ("formula", "point"),
    [("log(m)", "m = 0"), ("1/(m - 3)", "m = 3"), ("sqrt(m + 7)", "m < −7"), ("m/m", "m = 0"),
     ("1/(1 + sin(m))", "−π/2"), ("Piecewise((1, m < 1), (0, m > 1))", "m = 1"),
     ("1/(exp(m) - 2)", "log(2)")],
)  # fmt: skip
def test_an_undefined_formula_is_refused_at_the_point(formula, point):
    with pytest.raises(sg.SurrogateError, match="undefined") as caught:
        sg.check(formula)
    assert point in str(caught.value)


def test_a_maximum_of_many_lines():
    formula = "Max(" + ", ".join(f"{2 * k}*m - {k * k}" for k in range(-100, 100)) + ")"
    report = sg.check(formula)
    assert report["convex"]
    assert [kink.at for kink in report.kinks] == [k + 0.5 for k in range(-100, 99)]


def test_threads_get_the_same_verdicts():
    formulas = [f"log(1 + exp(-m)) + {k}/(10 + 10*exp(m))" for k in range(5, 16)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda formula: bool(sg.check(formula)["convex"]), formulas))
    assert found == [k <= 10 for k in range(5, 16)]  # Poly-1 is convex up to ε = 1.


@pytest.mark.parametrize("other", ["refuted", True])
def test_comparing_a_verdict_with_a_status_cannot_pass_by_accident(other):
    with pytest.raises(sg.SurrogateError, match="status"):
        assert sg.check("ramp")["convex"] != other


def test_a_refutations_setting_gives_a_loss_that_fails():
    report = sg.check("a*max(0, 1 - m)", assume="a > 0")
    member = report.loss.at(report["upper_bounds_zero_one"].setting)
    assert 0 < member(0) < 1
    with pytest.raises(sg.SurrogateError, match=r"at\(a=2\)"):
        report.loss.at(2)


def test_swapped_arguments_name_the_one_that_is_no_number():
    with pytest.raises(sg.SurrogateError, match="theta must be one real number"):
        sg.psi(0.5, "hinge")
