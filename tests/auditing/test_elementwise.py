"""Functions of margins, and of labels and scores."""

import json
import pickle

import numpy as np
import pytest
from scipy import special

import surrogate as sg
from tests.auditing.zoo import hinge, logistic

HUBER = "Piecewise((-4*m, m < -1), (max(0, 1 - m)**2, True))"
SMOOTH = "Piecewise((3/4 - m, m <= 0), (m**4/4 - m + 3/4, m < 1), (0, True))"

#: Each as it is usually written, with its slope.
TEXTBOOK = {
    "max(0, 1 - m)**2": (lambda m: hinge(m) ** 2, lambda m: -2 * hinge(m)),
    "(1 - m)**2": (lambda m: 1 - 2 * m + m * m, lambda m: 2 * m - 2),
    "exp(-m)": (lambda m: np.e**-m, lambda m: -1 / np.exp(m)),
    "logistic": (logistic, lambda m: -1 / (1 + np.exp(m))),
    "zero_one": (lambda m: m <= 0, np.zeros_like),
    "min(1, max(0, 1 - m))": (
        lambda m: np.clip(1 - m, 0, 1),
        lambda m: -1.0 * (abs(m - 0.5) <= 0.5),
    ),
    "sqrt(max(0, 1 - m))": (
        lambda m: np.sqrt(hinge(m)),
        lambda m: np.where(m <= 1, -0.5 / np.sqrt(1 - m), 0),
    ),
    "max(0, abs(1 - m) - 0.1)": (
        lambda m: np.maximum(0, abs(1 - m) - 0.1),
        lambda m: np.sign(m - 1) * (abs(1 - m) > 0.1),
    ),
    "max(exp(-m), 2 - m)": (
        lambda m: np.maximum(np.exp(-m), 2 - m),
        lambda m: np.where(np.exp(-m) > 2 - m, -np.exp(-m), -1),
    ),
    "exp(1 - m) - (1 - m) - 1": (
        lambda m: np.exp(1 - m) - (1 - m) - 1,
        lambda m: 1 - np.exp(1 - m),
    ),
    "(2*atan(m) - 1)**2": (
        lambda m: (2 * np.arctan(m) - 1) ** 2,
        lambda m: 4 * (2 * np.arctan(m) - 1) / (1 + m * m),
    ),
    "(1 - m)**2/2 + cos(m)": (lambda m: (1 - m) ** 2 / 2 + np.cos(m), lambda m: m - 1 - np.sin(m)),
    HUBER: (
        lambda m: np.where(m < -1, -4 * m, hinge(m) ** 2),
        lambda m: np.where(m < -1, -4, -2 * hinge(m)),
    ),
    SMOOTH: (
        lambda m: np.select([m <= 0, m < 1], [0.75 - m, m**4 / 4 - m + 0.75]),
        lambda m: np.clip(m, 0, 1) ** 3 - 1,
    ),
}


def kinds(*args, **options):
    return [finding.kind for finding in sg.audit(*args, **options).findings]


@pytest.mark.parametrize("dtype", ["float64", np.float32])
@pytest.mark.parametrize("formula", TEXTBOOK)
def test_textbook_code_passes_for_any_formula(formula, dtype):
    value, slope = TEXTBOOK[formula]
    assert sg.audit(value, formula, gradient=slope, dtype=dtype).findings == []


@pytest.mark.parametrize("formula", TEXTBOOK)
def test_an_error_of_one_in_ten_million_is_found(formula):
    value, _ = TEXTBOOK[formula]
    assert not sg.audit(lambda m: value(m) * (1 + 1e-7), formula, max_findings=1).ok


def test_both_tails_of_the_naive_logistic_loss_are_reported():
    overflow, lost = sg.audit(lambda m: np.log(1 + np.exp(-m)), "logistic").findings
    assert (overflow.input, overflow.expected, overflow.actual) == ([-710], [710], [np.inf])
    assert lost.kind == "lost-precision"
    assert "At m = 37 it gives 0 for 8.533e-17" in lost.message


def test_exp_is_blamed_for_an_overflow_only_where_there_is_one():
    [power] = sg.audit(lambda m: (1 - m + np.sqrt((1 - m) ** 2)) / 2, "hinge").findings
    [exp] = sg.audit(lambda m: np.log1p(np.exp(-m)), "logistic").findings
    assert ("exp" in power.diagnosis, "exp" in exp.diagnosis) == (False, True)


def test_single_precision_overflows_sooner():
    [finding] = sg.audit(lambda m: np.log1p(np.exp(-m)), "logistic", dtype="float32").findings
    assert finding.input == [-89]
    assert 'dtype="float32"' in finding.reproduce


def test_rtol_sets_what_counts_as_too_early():
    def softplus(m):
        return np.where(m < -20, -m, logistic(m))

    assert kinds(softplus, "logistic") == []
    assert kinds(softplus, "logistic", rtol=1e-12) == ["early-asymptote"]


def test_the_value_at_a_jump_matters():
    [finding] = sg.audit(lambda m: m < 0, "zero_one").findings
    assert (finding.kind, finding.input, finding.expected) == ("kink", [0], [1])


def test_a_missing_factor_names_its_branch():
    def slope(m):
        return np.where(m < -1, -4, -hinge(m))

    [finding] = sg.audit(None, HUBER, gradient=slope).findings
    assert finding.summary == "slope returns 0.5 times the right answer for -1 < m < 1."


def test_the_slope_at_a_seam_is_not_free():
    def slope(m):
        return -1.0 * (m < 0) - np.sign(m) * special.expit(-abs(m))

    [finding] = sg.audit(logistic, "logistic", gradient=slope).findings
    assert (finding.kind, finding.input, finding.expected) == ("seam", [0], [-0.5])


@pytest.mark.parametrize(
    ("reduce", "word"), [(np.sum, "summed"), (np.mean, "averaged"), (abs, "elementwise")]
)
def test_the_reduction_of_labelled_code_is_found_and_stated(reduce, word):
    def slope(y, s):
        return -y * special.expit(-y * s) / (len(y) if reduce is np.mean else 1)

    audit = sg.audit(lambda y, s: reduce(logistic(y * s)), "logistic", gradient=slope)
    assert audit.findings == []
    assert word in audit.subject


def test_a_sum_cannot_hide_a_lost_tail():
    def summed(y, s):
        return np.sum(np.maximum(0, -y * s) + np.log(1 + np.exp(-abs(s))))

    assert kinds(summed, "logistic") == ["lost-precision"]


def zero_one_labels(y, s):
    return (1 - y) * logistic(-s) + y * logistic(s)


def into_labels(y, s):
    out = np.zeros_like(y)
    out[:] = hinge(y * s)
    return out


def labels_by_rank(y, s):
    return hinge(np.where(y > y.min(), 1, -1) * s).mean()


@pytest.mark.parametrize(
    ("function", "loss", "options", "expected"),
    [
        (zero_one_labels, "logistic", {"labels": (0, 1)}, []),
        (zero_one_labels, "logistic", {}, []),
        (zero_one_labels, "logistic", {"labels": (-1, 1)}, ["label-convention"]),
        (lambda y, s: hinge(y * s), "hinge", {"labels": (0, 1)}, ["label-convention"]),
        (
            lambda logits, labels: zero_one_labels(labels, logits),
            "logistic",
            {"labels": (0, 1)},
            [],
        ),
        (lambda y, s: zero_one_labels(s, y), "logistic", {}, ["swapped-arguments"]),
        (lambda y, p: -np.log(np.where(y == 1, p, 1 - p)), "logistic", {}, ["probabilities"]),
        (lambda y, s: hinge(np.where(~y, -s, s)), "hinge", {}, []),
        (lambda y, s: hinge(y * s).sum(axis=1).mean(), "hinge", {}, []),
        (lambda y, s: hinge(y * s).astype("f2").mean(), "hinge", {}, ["lost-precision"]),
        (lambda y, s: (y * s <= 0).astype("f4").mean(), "zero_one", {}, ["single-precision"]),
        (lambda y, s: hinge((y * s).mean()), "hinge", {}, ["not-elementwise"]),
        (lambda y, s: (1 - y * s)[y * s < 1].mean(), "hinge", {}, ["not-elementwise", "nan"]),
        (lambda y, s: hinge(y * s.astype("f4")).mean(), "hinge", {}, ["single-precision"]),
        (lambda y, s: hinge(y * s).astype("f4").sum(), "hinge", {}, ["single-precision"]),
        (lambda y, s: hinge(y * s).mean(), "hinge", {"reduction": "sum"}, ["reduction"]),
        (lambda y, s: hinge(y[:, None] * s).mean(), "hinge", {}, ["broadcast"]),
        (lambda y, s: hinge(y * s).mean(), "hinge", {"columns": True}, ["broadcast"]),
        (lambda y, s: hinge(y * s.ravel()).mean(), "hinge", {"columns": True}, []),
        (lambda y, s: (y - s) ** 2, "(1 - m)**2/2", {}, ["missing-half"]),
        (into_labels, "hinge", {}, ["integer-truncation"]),
        (lambda y, s: into_labels(y, s).sum(), "hinge", {}, ["integer-truncation"]),
        (labels_by_rank, "hinge", {}, ["special-case"]),
        (lambda m: logistic(m).astype(m.dtype), "logistic", {}, []),
        (
            lambda m: logistic(m).astype(m.dtype),
            "logistic",
            {"integers": True},
            ["integer-truncation"],
        ),
        (lambda m: hinge(m).sum(), "hinge", {"reduction": "sum"}, []),
    ],
)
def test_conventions_are_named(function, loss, options, expected):
    assert kinds(function, loss, **options) == expected


@pytest.mark.parametrize("error", [KeyError("lost"), SystemExit("lost"), sg.SurrogateError("lost")])
def test_an_exception_is_a_finding_with_its_input(error):
    def fragile(m):
        if (m < -3).any():
            raise error
        return hinge(m)

    [finding] = sg.audit(fragile, "hinge").findings
    assert (finding.kind, finding.input) == ("exception", [-4])
    assert type(error).__name__ in finding.message


@pytest.mark.parametrize("during_the_search", [False, True])
def test_an_interrupt_is_not_a_finding(during_the_search):
    calls = []
    after = during_the_search * (sg.audit(hinge, "hinge").calls - 10)

    def interrupted(m):
        calls.append(m)
        if len(calls) > after:
            raise KeyboardInterrupt
        return hinge(m)

    with pytest.raises(KeyboardInterrupt):
        sg.audit(interrupted, "hinge")


def test_a_fault_that_comes_and_goes_is_called_stateful():
    calls = []

    def wrong_once(m):
        calls.append(m)
        return hinge(m) + (len(calls) == 3)

    assert kinds(wrong_once, "hinge") == ["stateful"]


def test_hypothesis_finds_what_no_built_input_meets_and_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def in_thirty_sevenths(m):
        return hinge(m) + ((m * 37 % 1 == 0) & (m * 1024 % 1 > 0) & (abs(m) > 0.01) & (abs(m) < 99))

    [finding] = sg.audit(in_thirty_sevenths, "hinge").findings
    assert finding.check == "value-search"
    assert list(tmp_path.iterdir()) == []


def test_a_class_weight_is_not_called_a_missing_half():
    [finding] = sg.audit(lambda y, s: hinge(y * s) * np.where(y > 0, 2, 1), "hinge").findings
    assert finding.summary == "f returns twice the right answer for label 1."


def test_a_wrong_branch_is_named():
    def huber(m):
        return np.where(m >= -1, hinge(m) ** 2, 2 - 2 * m)

    assert sg.audit(huber, "modified_huber").findings[0].summary == "huber is wrong for m < -1."


def test_results_repeat_and_travel():
    first, second = (sg.audit(lambda m: np.log(1 + np.exp(-m)), "logistic") for _ in range(2))
    assert first == second == pickle.loads(pickle.dumps(first))
    data = json.loads(json.dumps(first.to_dict(), allow_nan=False))
    assert (data["ok"], data["findings"][0]["actual"]) == (False, ["inf"])


@pytest.mark.parametrize(
    ("function", "loss", "options", "words"),
    [
        ("hinge", "hinge", {}, "must be a function"),
        (None, "hinge", {}, "nothing to audit"),
        (hinge, "hinge", {"gradient": 3}, "must be a function"),
        (lambda m, gamma: 0, "hinge", {}, "with a lambda"),
        (lambda *, logits, labels: 0, "hinge", {}, "by position"),
        (dict, "hinge", {}, "an instance"),
        (lambda X, y, w: 0, "hinge", {}, "audit_objective"),
        (hinge, "1e306*max(0, 1 - m) + 1e306", {}, "Rescale"),
        (hinge, "hinge", {"dtype": "float16"}, "float32"),
        (hinge, "hinge", {"rtol": float("nan")}, "rtol"),
        (hinge, "hinge", {"seed": -1}, "seed"),
        (hinge, "hinge", {"max_findings": 0}, "max_findings"),
        (hinge, "hinge", {"labels": (1, 1)}, "labels"),
        (hinge, "hinge", {"takes": "probabilities"}, "takes"),
        (hinge, "hinge", {"reduction": "max"}, "reduction"),
        (hinge, "hinge", {"framework": "theano"}, "framework"),
    ],
)
def test_bad_input_is_refused(function, loss, options, words):
    with pytest.raises(sg.SurrogateError, match=words):
        sg.audit(function, loss, **options)
