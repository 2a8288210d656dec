"""An instructor's own stubs and checks, as students meet them."""

import pytest

from surrogate.course import load_assignment
from surrogate.course.folder import starter
from surrogate.errors import SurrogateError
from tests.course.helpers import graded

OWN = """
import numpy as np
import surrogate as sg
from surrogate.course import Assignment

assignment = Assignment("Own")
K, m = 2, np.array([1.0, 0.0, -1.0])

def check(f):
    {check}

@assignment.task(5, check)
def {header}:
    "Do it."
"""
STEEP = "return np.maximum(0, np.maximum(1 - m, 1 - k * m))"


@pytest.fixture
def own(tmp_path):
    def make(header, check="pass"):
        (tmp_path / "own.py").write_text(OWN.format(header=header, check=check))
        return load_assignment(tmp_path / "own.py")

    return make


def outcome(assignment, body):
    [task] = graded(
        assignment, starter(assignment).replace("raise NotImplementedError", body)
    ).tasks.values()
    return task


@pytest.mark.parametrize(
    ("stub", "shown"),
    [
        ("f(m: np.ndarray, k: int = K) -> float", "f(m, k=2)"),
        ("f(m, /, top=np.inf, *rest, how='sum', by, g=np.exp, **more)",) * 2,
    ],
)
def test_the_starter_keeps_defaults_and_kinds_of_parameter(own, stub, shown):
    assert f"def {shown}:" in starter(own(stub))


def test_a_default_that_students_would_lack_is_refused(own):
    with pytest.raises(SurrogateError, match="default of g"):
        own("f(m, g=check)")


@pytest.mark.parametrize(
    ("header", "call"),
    [("m, k=2", "m"), ("m, k=2", "m, 2"), ("m, k=5", "k=2, m=m"), ("m, *, k", "m, k=2")],
)
def test_defaults_and_keywords_reach_the_student(own, header, call):
    assignment = own(f"steep({header})", f"assert np.allclose(f({call}), [0, 1, 3])")
    assert outcome(assignment, STEEP).passed
    assert "m = [1.0, 0.0, -1.0]" in outcome(assignment, "return m").message


def test_a_call_that_the_stub_refuses_is_the_fault_of_the_check(own):
    with pytest.raises(SurrogateError, match="check of steep is broken"):
        outcome(own("steep(m, k=2)", "f(m, slope=2)"), STEEP)


def test_an_audit_sees_the_names_in_the_stub(own):
    assignment = own("loss(scores, y)", "return sg.audit(f, 'hinge')")
    assert outcome(assignment, "return np.maximum(0, 1 - scores * np.where(y > 0, 1, -1))").passed


@pytest.mark.parametrize(
    "check",
    [
        "assert np.allclose(f(m), 1)",
        "np.testing.assert_allclose(f(m), 1)",
        "return f(m) == 1",
        "assert f(m)[0] == 1",
        "return f(m) - f(m[:1])",
    ],
)
def test_a_missing_return_is_named(own, check):
    task = outcome(own("steep(m)", check), "if len(m) == 1: return m")
    assert task.message.startswith("steep returned None.\n  input:     m = [1.0, 0.0, -1.0]")


def test_a_function_that_works_in_place_may_return_none(own):
    assignment = own("clear(m) -> None", "x = m.copy(); f(m=x); assert not x.any(), 'Not clear.'")
    assert outcome(assignment, "m[:] = 0").passed
    assert outcome(assignment, "pass").message.startswith("Not clear.")
