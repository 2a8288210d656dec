"""The student's folder, and assignments that instructors write."""

import ast
import json
import shutil
import subprocess
import sys

import pytest

from surrogate import SurrogateError
from surrogate.course import find_submissions, load_assignment
from surrogate.course.assignment import built_in
from surrogate.course.folder import assignment_in, handout, start, starter
from tests.course.helpers import RIGHT, TOY, WRONG, graded, run, write


def test_start_never_overwrites(toy, tmp_path):
    start(load_assignment(toy), tmp_path)
    write(tmp_path, {"solution.py": RIGHT, "README.md": "my notes"})
    (tmp_path / "pytest.ini").unlink()
    written, _ = start(load_assignment(toy), tmp_path)
    assert written == ["pytest.ini"]
    assert (tmp_path / "solution.py").read_text() == RIGHT
    assert (tmp_path / "README.md").read_text() == "my notes"
    with pytest.raises(SurrogateError, match="holds the assignment toy"):
        start(load_assignment("hinge-basics"), tmp_path)


def test_pytest_grade_and_the_instructor_agree(toy, tmp_path):
    start(load_assignment(toy), tmp_path)
    write(tmp_path, {"solution.py": WRONG})
    (own,) = json.loads(run("grade", "--json", cwd=tmp_path).stdout)
    assert own["tasks"] == graded(toy, WRONG).to_dict()["tasks"]
    assert json.loads(run("grade", "solution.py", "--json", cwd=tmp_path).stdout) == [own]

    def tested(*options):
        line = [sys.executable, "-m", "pytest", *options]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True).stdout

    output = tested()
    assert "1 failed, 1 passed" in output
    assert own["tasks"]["triple"]["message"] in output
    assert "judging.py" not in output
    assert "1 passed, 1 deselected" in tested("-m", "double")


def test_the_copy_of_the_checks_is_not_taken_for_an_answer(toy, tmp_path):
    start(load_assignment(toy), tmp_path)
    (found,) = find_submissions([tmp_path], ["double", "triple"])
    assert (found.file, found.notes) == (str(tmp_path / "solution.py"), ())
    assert "assignment.py" not in found.helpers


def test_checks_in_a_folder_that_was_handed_in_are_not_run(toy, tmp_path):
    start(load_assignment(toy), tmp_path / "mine")
    shutil.copytree(tmp_path / "mine", tmp_path / "theirs")
    assert assignment_in(tmp_path / "mine").title == "Multiples"
    with pytest.raises(SurrogateError, match="unconfined"):
        assignment_in(tmp_path / "theirs")


@pytest.mark.parametrize("name", built_in())
def test_a_starter_has_every_task_and_earns_nothing(name):
    assignment = load_assignment(name)
    functions = [node for node in ast.parse(starter(assignment)).body if hasattr(node, "name")]
    assert [function.name for function in functions] == list(assignment.tasks)
    assert all(f"### `{task}(" in handout(assignment) for task in assignment.tasks)
    result = graded(assignment, starter(assignment))
    assert (result.score, result.max_score, result.notes) == (0, 100, ())
    assert {task.fault for task in result.tasks.values()} == {"is not written"}


def test_the_body_of_a_stub_is_not_in_the_starter(toy):
    assert "model solution" not in starter(load_assignment(toy))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("task(2,", "task(-2,", "line 13.*must be positive"),
        ("def triple", "def double", "two tasks"),
        ("import numpy", "import nunpy", "line 2: ModuleNotFoundError"),
        ("def triple(x)", "def triple(x", "SyntaxError"),
        ("@assignment", "# ", "at least one task"),
    ],
)
def test_a_broken_assignment_is_explained(tmp_path, old, new, cause):
    with pytest.raises(SurrogateError, match=cause):
        load_assignment(write(tmp_path, {"hw.py": TOY.replace(old, new)}) / "hw.py")


@pytest.mark.parametrize(
    ("outcome", "score"),
    [
        ("f(1) == 2", 2),
        ("f(1) == 3", 0),
        ("Fault('Nearly.', credit=0.25)", 0.5),
        ("[f(1)]", 0),
        ("f(None)", 0),
        ("f(1).missing", 0),
    ],
)
def test_what_a_check_may_return(tmp_path, outcome, score):
    source = TOY.replace("scales_by(2)", f"lambda f: {outcome}").replace(
        "t Assignment", "t Assignment, Fault"
    )
    task = graded(write(tmp_path, {"hw.py": source}) / "hw.py", RIGHT).tasks["double"]
    assert (task.score, task.passed) == (score, score == 2)


def test_a_broken_check_stops_the_run_and_fails_nobody(tmp_path):
    source = TOY.replace("scales_by(2)", "lambda f: misspelt")
    with pytest.raises(SurrogateError, match="check of double is broken"):
        graded(write(tmp_path, {"hw.py": source}) / "hw.py", RIGHT)
