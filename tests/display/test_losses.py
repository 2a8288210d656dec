import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import surrogate as sg
from surrogate.display.plots import losses
from surrogate.display.plots.losses import plot_losses, plot_psi, plot_subdifferential
from surrogate.display.plots.style import stroke
from surrogate.display.plots.witnesses import plot_witness, shown_properties
from tests.display.drawing import axes, drawn, graph, in_view, legend

pytestmark = pytest.mark.filterwarnings("error")
LINES = (Path(__file__).parents[1] / "data" / "losses.jsonl").read_text().splitlines()
LABELLED = [json.loads(line) for line in LINES]


def test_curves_and_step_have_the_values_of_their_formulas():
    ax = plot_losses("hinge", ["logistic", sg.check("squared")], ax=axes())
    for name, formula in {
        "hinge": lambda m: np.maximum(0, 1 - m),
        "logistic": lambda m: np.logaddexp(0, -m),
        "squared": lambda m: (1 - m) ** 2,
    }.items():
        m, value = drawn(ax, name).T
        assert_allclose(value, formula(m), atol=1e-14)
    m, value = drawn(ax, "0/1 loss").T
    assert set(value[m < 0]) == {1}
    assert set(value[m > 0]) == {0}
    assert drawn(ax, "kink").tolist() == [[1, 0]]
    assert_allclose(drawn(ax, "upper_bounds_zero_one"), [[0, np.log(2)]])


@pytest.mark.parametrize(
    ("formula", "value"), [("2 if m < sqrt(2) else 0", 0), ("2 if m <= sqrt(2) else 0", 2)]
)
def test_a_jump_is_a_break_with_the_value_on_the_right_side(formula, value):
    ax = plot_losses(formula, ax=axes())
    assert set(np.diff(graph(ax)[:, 1]).astype(str)) == {"0.0", "nan"}
    assert_allclose(drawn(ax, "jump"), [[2**0.5, value]])
    assert drawn(ax, "limits")[:, 1].tolist() == [2, 0]
    assert not drawn(ax, "kink").size


def test_endless_jumps_are_broken_too_and_never_joined_where_unknown():
    ax = plot_losses("sign(sin(3*m))", ax=axes())
    assert set(np.diff(graph(ax)[:, 1]).astype(str)) == {"0.0", "nan"}
    assert ax.lines[2].get_linestyle() == "-"
    assert plot_losses("sign(sin(3*m))", ax=axes(), span=(0, 30)).lines[2].get_linestyle() == "None"


def test_a_join_that_is_smooth_is_no_kink():
    assert not drawn(plot_losses("max(0, -m) + log(1 + exp(-abs(m)))", ax=axes()), "kink").size


@pytest.mark.parametrize(
    ("formula", "points", "widest"),
    [
        ("max(0, -20 - m)", [(-20, 0), (0, 1)], 50),
        ("min((1 - m)^2, (m + 20)^2)", [(-20, 0), (-9.5, 110.25), (1, 0)], 50),
        ("max(0, 1e6 - m)", [(0, 1e6), (1e6, 0)], 3e6),
        ("(m - 100)^2", [(100, 0)], 300),
        ("log(1 + exp(50 - m))", [(50, 0.7), (0, 50)], 300),
        ("exp(-1000*m)", [(-0.001, np.e), (0.002, 0.1)], 0.05),
        ("1e6*max(0, 1 - m)", [(0, 1e6), (1, 0)], 10),
    ],
)
def test_the_range_suits_the_loss(formula, points, widest):
    ax = plot_losses(formula, ax=axes())
    assert in_view(ax, points)
    assert np.ptp(ax.get_xlim()) < widest


@pytest.mark.parametrize("formula", ["exp(exp(-m))", "exp(m^2)", "1/m if m > 0 else 0"])
@pytest.mark.parametrize("span", [None, (-800, 800)])
def test_overflow_and_poles_do_not_flatten_the_step(formula, span):
    ax = plot_losses(formula, ax=axes(), span=span)
    assert np.ptp(ax.get_ylim()) < 15
    assert not np.isinf(graph(ax)).any()


def test_what_is_out_of_view_is_named():
    ax = plot_losses("min(max(0, 1 - m), 1e6 + 1)", ax=axes())
    assert ax.get_xlim() == (-2, 3)
    assert "kink at −1e6" in ax.get_title("right")
    assert plot_losses("hinge", ax=axes()).get_title("right") == ""


def test_witnesses_can_be_left_out():
    assert drawn(plot_losses("ramp", ax=axes()), "chord").tolist() == [[-1, 1], [1, 0]]
    assert legend(plot_losses("ramp", ax=axes(), witnesses=False)) == ["0/1 loss", "ramp", "kink"]


@pytest.mark.parametrize(
    ("assume", "allowed"),
    [
        ("a > 0", lambda a: a > 0),
        ("5 < a < 5.1", lambda a: 5 < a < 5.1),
        ("a < -1000", lambda a: a < -1000),
    ],
)
def test_a_family_is_drawn_at_allowed_values(assume, allowed):
    kinks = drawn(plot_losses(sg.Loss("max(0, a - m)", assume=assume), ax=axes()), "kink")[:, 0]
    assert len(set(kinks)) == 3
    assert all(map(allowed, kinks))


def test_a_convex_kink_has_an_interval_and_a_concave_one_nothing():
    ax = plot_subdifferential("ramp", ax=axes())
    assert drawn(ax, "interval").tolist() == [[1, -1], [1, 0]]
    assert drawn(ax, "empty").tolist() == [[0, 0], [0, -1]]
    assert set(np.diff(drawn(ax, "ramp")[:, 1]).astype(str)) == {"0.0", "nan"}


def test_infinite_slopes_run_off_the_picture():
    ax = plot_subdifferential("sqrt(max(0, 1 - m))", ax=axes())
    (_, low), (_, high) = drawn(ax, "interval")
    assert -np.inf < low < ax.get_ylim()[0]
    assert high == 0


def test_a_kink_too_slight_for_floats_is_still_on_the_right_side():
    ax = plot_subdifferential("exp(-m) - abs(m)/10^30", ax=axes())
    assert drawn(ax, "empty").size
    assert not drawn(ax, "interval").size


def test_psi_follows_the_known_closed_forms_between_its_samples_too():
    ax = plot_psi("hinge", "exponential", "perceptron", ax=axes())
    theta = np.linspace(0, 1, 1001)
    known = {"hinge": theta, "exponential": 1 - np.sqrt(1 - theta**2), "perceptron": 0 * theta}
    for name, expected in known.items():
        assert_allclose(np.interp(theta, *drawn(ax, name).T), expected, atol=4e-3)


def test_a_psi_that_ran_out_of_time_shows_its_samples(monkeypatch):
    monkeypatch.setattr(losses, "PSI_SECONDS", 0)
    (line,) = plot_psi("3*exp(-m)", ax=axes()).lines
    assert (line.get_marker(), len(line.get_xdata())) == (".", 5)


@pytest.mark.parametrize("entry", LABELLED, ids=lambda entry: entry["name"])
def test_every_labelled_loss_has_finite_ranges_and_visible_witnesses(entry):
    for plot in (plot_losses, plot_subdifferential):
        ax = plot(entry["expr"], ax=axes())
        assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()
    for name in shown_properties(sg.check(entry["expr"])):
        ax = plot_witness(entry["expr"], name, ax=axes())
        points = drawn(ax, name)
        line = drawn(ax, {"convex": "chord", "nonincreasing": "first value"}.get(name, "bound"))
        x, y = points[len(points) // 2]
        excess = (y - np.interp(x, *line.T)) / np.ptp(ax.get_ylim())
        assert in_view(ax, points)
        assert excess > 0.02 if len(points) > 1 else excess < -0.02


def test_a_magnified_witness_shows_the_true_gap():
    ax = plot_witness("1 - m/10^3 - m^2/10^30", "convex", ax=axes())
    (a, _), (b, gap), (c, _) = drawn(ax, "convex")
    assert ax.get_ylabel() == "φ(m) − chord"
    assert_allclose(gap, (b - a) * (c - b) * 1e-30)


def test_a_magnified_jump_is_still_a_break():
    formula = "1 - m if m < 1/3 else 1 - m + 1e-20"
    ax = plot_witness(formula, "nonincreasing", ax=axes())
    assert not (np.diff(ax.lines[0].get_ydata()) > 0).any()
    assert np.isnan(ax.lines[0].get_ydata()).any()


def test_a_family_s_witness_is_drawn_at_its_setting():
    report = sg.check(sg.Loss("a*max(0, 1 - m)", assume="a > 0"))
    ((a,), name) = report["upper_bounds_zero_one"].setting.values(), "upper_bounds_zero_one"
    ((m, value),) = drawn(plot_witness(report, name, ax=axes()), name)
    assert value == float(a) * (1 - m) < 1


def test_lines_differ_without_their_colours():
    assert len({stroke(index)["linestyle"] for index in range(6)}) == 6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot_losses(), "no loss"),
        (lambda: plot_losses("hinge", span=(1, 1)), "span is"),
        (lambda: plot_losses("hinge", span=(0, np.inf)), "span is"),
        (lambda: plot_subdifferential("hinge", span=3), "span is"),
        (lambda: plot_psi("unhinged"), "bounded below"),
        (lambda: plot_witness("hinge", "convex"), "no witness"),
        (lambda: plot_witness("hinge", "smooth"), "choose one of"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(sg.SurrogateError, match=message):
        call()
