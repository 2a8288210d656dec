"""Reports against the labelled losses in tests/data."""

import json

import pytest

import surrogate as sg
from tests.verdicts.oracle import LABELLED, contradictions

each_loss = pytest.mark.parametrize("row", LABELLED, ids=lambda row: row["name"])
STATUS = {True: "proved", False: "refuted", None: "inapplicable"}


@each_loss
def test_every_verdict_matches_its_label(row):
    report = sg.check(row["expr"])
    assert {name: verdict.status for name, verdict in report.items()} == {
        name: STATUS[label] for name, label in row["properties"].items()
    }


@each_loss
def test_kinks_and_constants_match_their_labels(row):
    values = sg.check(row["expr"]).to_dict()["values"]
    for key in ("lipschitz_constant", "smoothness_constant"):
        expected = row["values"].get(key)
        assert values[key] == (expected and pytest.approx(expected, rel=1e-12))
    if "kinks" in row["values"]:
        assert values["kinks"] == [
            pytest.approx(kink, rel=1e-12) for kink in row["values"]["kinks"]
        ]


@each_loss
def test_witnesses_hold_at_high_precision(row):
    report = sg.check(row["expr"])
    data = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert contradictions(report.loss.expr, data) == []
