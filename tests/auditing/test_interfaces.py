"""Finding the order of labels and scores, and the labels, without hiding a fault."""

import numpy as np
import pytest

import surrogate as sg
from tests.auditing.zoo import hinge, logistic

SCORES_AND_LABELS = [
    *("pred gt", "out tgt", "y_hat y", "yhat y", "y_pred y_true", "raw_logits y", "yPred yTrue"),
    *("input target", "x y", "y target", "y y_true", "logits z", "pred_labels true_labels"),
    *("Z Y", "o t", "outputs ground_truth", "anything labels", "preds anything"),
]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def cross_entropy(y, s):
    return np.mean(y * logistic(s) + (1 - y) * logistic(-s))


@pytest.mark.parametrize("names", SCORES_AND_LABELS)
def test_right_code_passes_in_either_order(names):
    s, y = names.split()
    for parameters in (f"{s}, {y}", f"{y}, {s}"):
        audit = sg.audit(eval(f"lambda {parameters}: cross_entropy({y}, {s})"), "logistic")
        assert audit.findings == []
        assert "labels 0/1" in audit.subject


def test_names_need_not_tell_if_the_order_does_not_matter():
    assert sg.audit(lambda a, b: hinge(a * b), "hinge").ok
    assert sg.audit(lambda *args: (lambda a, b: hinge(a * b))(*args), "hinge").ok
    assert not sg.audit(lambda a, b: hinge(a * b) ** 2, "hinge").ok


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: hinge(np.sign(a) * b),
        lambda a, b: hinge(a * np.clip(b, -500, 500)),
        lambda y, t: hinge(y.astype("f4") * t),
    ],
)
def test_an_order_that_could_hide_a_fault_must_be_stated(function):
    with pytest.raises(sg.SurrogateError, match="takes="):
        sg.audit(function, "hinge")
    verdicts = {sg.audit(function, "hinge", takes=x).ok for x in ("labels,scores", "scores,labels")}
    assert verdicts == {True, False}


def test_a_swap_is_offered_only_against_the_names():
    [stated] = sg.audit(cross_entropy, "logistic", takes="scores,labels").findings
    [inside] = sg.audit(lambda s, y: cross_entropy(s, y), "logistic").findings
    assert (stated.option, inside.option) == ('audit with takes="labels,scores"', None)
    [hard] = sg.audit(lambda pred, gt: hinge(np.where(pred > 0, 1, -1) * gt), "hinge").findings
    assert (hard.kind, hard.option) == ("wrong-value", None)


def test_a_gradient_may_have_its_own_order():
    def slope(scores, y):
        return -y * (y * scores < 1)

    assert sg.audit(lambda y, scores: hinge(y * scores), "hinge", gradient=slope).ok


def test_code_that_takes_both_kinds_of_label_is_made_to_convert_them():
    def converts(scores, labels):
        labels[labels == 0] = -1
        return hinge(scores * labels)

    assert [f.kind for f in sg.audit(converts, "hinge").findings] == ["changed-argument"]


@pytest.mark.parametrize("takes", [None, "scores,labels"])
def test_a_cut_graph_is_found_and_named(torch, takes):
    def cut(pred, gt):
        return torch.relu(1 - pred.detach() * gt).mean()

    [finding] = sg.audit(cut, "hinge", takes=takes).findings
    assert finding.summary == "The automatic gradient of cut is 0 everywhere."
    assert finding.option is None
    with pytest.raises(sg.SurrogateError, match="takes="):
        sg.audit(lambda a, b: cut(a, b), "hinge")


def test_a_cast_to_float32_is_one_finding(torch):
    def cast(logits, targets):
        return torch.relu(1 - logits.float() * targets.float()).mean()

    assert [f.kind for f in sg.audit(cast, "hinge").findings] == ["single-precision"]
    assert sg.audit(cast, "hinge", dtype="float32").findings == []


def test_code_may_need_integer_labels_and_a_column_of_scores(torch):
    def picky(out, target, power=1):
        return torch.relu(1 - out.squeeze(1) * torch.tensor([-1, 1])[target]).pow(power).mean()

    audit = sg.audit(picky, "hinge")
    assert audit.findings == []
    assert "integer labels, scores in a column, value and gradient" in audit.subject
    finding = sg.audit(picky, "squared_hinge").findings[0]
    assert eval(finding.reproduce, {"torch": torch, "np": np, "picky": picky}) == finding.actual
