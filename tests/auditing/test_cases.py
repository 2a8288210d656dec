"""An audit as pytest cases."""

import numpy as np
import pytest

import surrogate as sg
from tests.auditing.zoo import hinge, soft

test_a_right_loss = sg.audit_cases(hinge, "hinge")
test_a_right_proximal_map = sg.audit_cases(soft, "l1", using=sg.audit_prox)
test_a_known_fault = sg.audit_cases(
    lambda m: np.log1p(np.exp(-m)),
    "logistic",
    xfail=dict.fromkeys(["value-left-tail", "value-mixed-sizes", "value-search"], "It overflows."),
)


class TestInAClass:
    test_a_right_loss = sg.audit_cases(hinge, "hinge")


def test_a_failing_case_shows_its_finding():
    test = sg.audit_cases(lambda m: np.log1p(np.exp(-m)), "logistic")
    checks = {case.id: case.values[0] for case in test.pytestmark[0].args[1]}
    test(None, checks["value-right-tail"])
    with pytest.raises(pytest.fail.Exception, match=r"overflows(.|\n)*m = \[-710.0\]"):
        test(None, checks["value-left-tail"])


@pytest.mark.parametrize(
    ("options", "words"), [({"using": print}, "using is"), ({"xfail": {"tail": ""}}, "value-plain")]
)
def test_bad_input_is_refused(options, words):
    with pytest.raises(sg.SurrogateError, match=words):
        sg.audit_cases(hinge, "hinge", **options)
