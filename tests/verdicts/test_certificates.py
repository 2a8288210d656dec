"""Certificates verify, and damaged or forged ones never prove a false verdict."""

import copy
import json
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import surrogate as sg
from surrogate.kernel.certificates import digest
from tests.verdicts.oracle import LABELLED

STORED = sorted((Path(__file__).parents[1] / "data" / "certificates").glob("*.json"))
STATUS = {True: "proved", False: "refuted", None: "inapplicable"}
ROWS = {row["name"]: row for row in LABELLED}
PAIRS = [  # Alike in form but not in their verdicts, so that steps for one nearly fit the other.
    ("poly1_eps1", "poly1_eps2"),
    ("curvature_touches_zero", "curvature_dips"),
    ("logistic_scale_just_enough", "logistic_scale_just_short"),
    ("capped_kink_calibrated", "capped_kink_uncalibrated"),
    ("join_exact_e", "join_rounded_e"),
    ("hinge", "dent_tent_on_hinge"),
    ("tangent", "second_well"),
]


@cache
def certificate(name):
    return json.loads(json.dumps(sg.certify(ROWS[name]["expr"])))


def labels(name):
    return {key: STATUS[label] for key, label in ROWS[name]["properties"].items()}


def resealed(forged):
    return forged | {"sha256": digest(forged)}


@pytest.mark.parametrize("name", ROWS)
def test_each_labelled_loss_has_a_certificate_for_all_its_verdicts(name):
    assert sg.verify(certificate(name)).verdicts == labels(name)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_stored_format_1_certificates_still_verify(path):
    stored = json.loads(path.read_text())
    result = sg.verify(stored)
    assert (stored["format"], result.fault, result.verdicts) == (1, None, stored["verdicts"])


def test_it_says_when_z3_is_trusted():
    with_parameter = sg.certify(sg.Loss("a*max(0, 1 - m)", assume="a > 0"), further=True)
    assert "z3" in str(sg.verify(with_parameter).trusted)
    assert "z3" not in str(sg.verify(certificate("hinge")).trusted)


@pytest.mark.parametrize("name", ["logistic", "ramp", "kink_lambert"])
def test_every_step_is_needed_even_with_a_fresh_checksum(name):
    whole = certificate(name)
    for index in range(len(whole["steps"])):
        steps = whole["steps"][:index] + whole["steps"][index + 1 :]
        assert not sg.verify(resealed(whole | {"steps": steps})), whole["steps"][index]


@pytest.mark.parametrize(("name", "other"), PAIRS)
def test_steps_for_another_formula_are_rejected(name, other):
    assert not sg.verify(resealed(certificate(name) | {"formula": certificate(other)["formula"]}))


def test_a_change_is_noticed_even_if_the_proof_survives_it():
    changed = certificate("hinge") | {"steps": certificate("hinge")["steps"][::-1]}
    assert "changed" in sg.verify(changed).fault


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"values": {"lipschitz_constant": 0}}, "values"),
        ({"verdicts": {"kinks": "proved"}}, "kinks"),
    ],
)
def test_a_claim_that_no_proof_covers_is_rejected(fields, fault):
    assert fault in sg.verify(resealed(certificate("hinge") | fields)).fault


@pytest.mark.parametrize("data", [[], "text", {}, {"formula": "m"}, {"format": 2, "formula": "m"}])
def test_other_data_is_no_certificate(data):
    with pytest.raises(sg.SurrogateError):
        sg.verify(data)


RULES = (
    "line factors terms inversion descent split enclosure dominance parts"
    " period at chart floor points"
)
ARGUMENTS = st.one_of(
    st.integers(-1, 4), st.fractions(-3, 3, max_denominator=4).map(str), st.none(),
    st.lists(st.integers(0, 3), max_size=2), st.just("__import__('os')"), st.just("1e999999999"),
)  # fmt: skip


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from(PAIRS).flatmap(st.permutations), st.data())
def test_a_forger_never_gets_a_false_verdict_accepted(pair, data):
    """The forger flips one verdict, tampers with steps, and recomputes the checksum."""
    name, other = pair
    forged = copy.deepcopy(certificate(name))
    target = data.draw(st.sampled_from(sorted(forged["verdicts"])))
    forged["verdicts"][target] = "refuted" if labels(name)[target] == "proved" else "proved"
    donors = certificate(other)["steps"]
    for _ in range(data.draw(st.integers(0, 4))):
        step = data.draw(st.sampled_from(forged["steps"]))
        match data.draw(st.sampled_from(["borrow", "invent", "add", "drop"])):
            case "borrow":
                step["by"] = data.draw(st.sampled_from(donors))["by"]
            case "invent":
                rule = data.draw(st.sampled_from(RULES.split()))
                step["by"] = [rule, *data.draw(st.lists(ARGUMENTS, max_size=3))]
            case "add":
                forged["steps"] += copy.deepcopy(donors)
            case "drop":
                step["goal"] = "nothing"
    result = sg.verify(resealed(forged))
    assert not result.ok
    assert "changed" not in result.fault
    assert "prove nothing" not in result.fault  # The replay itself caught the false verdict.
