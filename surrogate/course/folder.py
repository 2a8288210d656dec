"""A student's assignment folder: writing it, recognising it, and checking it with pytest."""

import inspect
import json
import platform
import textwrap
from collections.abc import Callable
from functools import cache
from pathlib import Path

from surrogate.course.assignment import PARTIAL_CREDIT, Assignment, built_in, load_assignment
from surrogate.course.batch import digest, grade
from surrogate.course.results import Result
from surrogate.course.sandbox import MEMORY, obstacle
from surrogate.course.submissions import MARKER, SOLUTION, read_one
from surrogate.errors import SurrogateError

#: The name of the copy of an instructor's own assignment.
CHECKS = "assignment.py"

_TESTS = f'''"""Checks {SOLUTION} as the instructor will. Run `pytest`, or `pytest -m TASK`."""

from surrogate.course import folder_tests

test_task = folder_tests(__file__)
'''

_RULES = f"""\
## Check your work

Write your answers in `{SOLUTION}`, and hand in that file. In this folder, run `surrogate grade`
or `pytest`. Both give the verdict that your instructor will get, and show the smallest input that
breaks your code.

- Code that is right on ordinary input, and wrong only at extremes, earns {PARTIAL_CREDIT:.0%}
  of the task's points.
- While it is graded, your code cannot import `surrogate`, read other files, ask for input or start
  programs. It has {MEMORY // 2**20} MB of memory. What it prints is ignored.
"""


def start(assignment: Assignment, folder: Path) -> tuple[list[str], list[str]]:
    """Write the files that are missing from a folder. Returns the names written and kept."""
    marked = _marker(folder).get("name", assignment.name)
    if marked != assignment.name:
        raise SurrogateError(f"{folder} holds the assignment {marked}. Name another folder.")
    written, kept = [], []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in _files(assignment, folder).items():
            try:
                with (folder / name).open("x", encoding="utf-8") as file:
                    file.write(text)
                written.append(name)
            except FileExistsError:
                kept.append(name)
    except OSError as error:
        raise SurrogateError(
            f"Cannot write to {folder}: {error.strerror}. Name a folder that you can write to."
        ) from error
    return written, kept


def handout(assignment: Assignment) -> str:
    """The assignment in Markdown."""
    parts = [f"# {assignment.title}", inspect.cleandoc(assignment.introduction)]
    parts.append(f"## Tasks ({assignment.points:g} points)")
    for task in assignment.tasks.values():
        limits = f"{task.points:g} points. All calls together may take {task.seconds:g} seconds."
        parts += [f"### `{task.header}`", limits, f"```text\n{task.description}\n```"]
    return "\n\n".join(filter(None, [*parts, _RULES]))


def starter(assignment: Assignment) -> str:
    """The file that students fill in: signatures and docstrings, never a stub's body."""
    parts = [f"# {assignment.title}. README.md says more.\n\n{assignment.imports}"]
    for task in assignment.tasks.values():
        text = task.description.replace("\\", "\\\\").replace('"""', "'''")
        end = "\n" if "\n" in text or text.endswith('"') else ""
        body = textwrap.indent(f'"""{text}{end}"""\nraise NotImplementedError', "    ")
        parts.append(f"def {task.header}:\n{body}")
    return "\n\n\n".join(parts) + "\n"


def assignment_in(folder: Path, trusted: bool = False) -> Assignment:
    """The assignment that a folder was started for. Checks from elsewhere run only if trusted."""
    marker = _marker(folder)
    if "name" not in marker:
        raise SurrogateError(
            f"{folder.resolve()} is not an assignment folder. Go to the one that `surrogate "
            "assignment start` wrote, or name both: surrogate grade ASSIGNMENT PATH"
        )
    if marker["name"] in built_in() and marker.get("built_in"):
        return load_assignment(marker["name"])
    if not trusted and marker.get("stamp") != _stamp(folder):
        raise SurrogateError(
            f"This folder was started elsewhere, and its {CHECKS} would run unconfined. "
            f"If that file is the instructor's, name it: surrogate grade {CHECKS} ."
        )
    return load_assignment(folder / CHECKS)


def is_own(path: Path) -> bool:
    """Whether this is an assignment folder that the user is working in, or started here.

    Handing a folder in copies it, and a copy has another stamp.
    """
    folder = path.parent if path.name == SOLUTION else path
    marker = _marker(folder)
    if "name" not in marker or not (folder / SOLUTION).is_file():
        return False
    return folder.samefile(".") or marker.get("stamp") == _stamp(folder)


def folder_tests(test_file: str) -> Callable[[str], None]:
    """A pytest case for each task of the assignment in a test file's folder."""
    import pytest

    folder = Path(test_file).resolve().parent
    assignment = assignment_in(folder, trusted=True)  # pytest runs the folder's code anyway.

    @cache
    def result() -> Result:
        submission = read_one(folder, assignment.tasks)
        return grade(assignment, [submission], sandbox=obstacle("bubblewrap") is None)[0]

    cases = [pytest.param(name, marks=getattr(pytest.mark, name)) for name in assignment.tasks]

    @pytest.mark.parametrize("task", cases)
    def test_task(task: str) -> None:
        verdict = result().tasks[task]
        if not verdict.passed:
            points = f"{verdict.score:g} of {verdict.max_score:g} points"
            pytest.fail(f"{verdict.message}\n{points}", pytrace=False)

    return test_task


def _files(assignment: Assignment, folder: Path) -> dict[str, str]:
    markers = "".join(f"    {name}\n" for name in assignment.tasks)
    marker = {"name": assignment.name, "built_in": assignment.is_built_in, "stamp": _stamp(folder)}
    return {
        "README.md": handout(assignment),
        SOLUTION: starter(assignment),
        "test_assignment.py": _TESTS,
        "pytest.ini": f"[pytest]\nmarkers =\n{markers}",
        MARKER: json.dumps(marker, indent=2) + "\n",
        **({} if assignment.is_built_in else {CHECKS: assignment.source}),
    }


def _marker(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / MARKER).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _stamp(folder: Path) -> str:
    return digest(platform.node(), str(folder.resolve()), folder.stat().st_ino)
