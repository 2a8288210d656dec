"""One submission against one assignment. Every verdict is reached in this process."""

import threading
from collections.abc import Callable
from typing import Any

from surrogate.auditing.findings import KINDS, Audit, Finding, show
from surrogate.course.assignment import PARTIAL_CREDIT, Assignment, Fault, Task
from surrogate.course.results import Result, TaskResult
from surrogate.course.sandbox import Confinement, require
from surrogate.course.student import Stopped, Student, printable
from surrogate.course.submissions import Submission

MOST_NOTES = 5
CHECK_FAILED = "breaks the check"

# Ball arithmetic has one precision for all threads, so they take turns.
_TURN = threading.Lock()


def judge(assignment: Assignment, submission: Submission, confinement: Confinement) -> Result:
    """Grade every task of one submission. Whatever the code does, there is a result."""
    require(confinement)
    tasks = {}
    with _TURN, Student(submission.cells, submission.helpers, confinement) as student:
        for name, task in assignment.tasks.items():
            if submission.problem:
                fault: Fault | None = Fault(submission.problem, kind="has no code to grade")
            else:
                fault = _find_fault(task, student)
            if fault is None:
                tasks[name] = TaskResult(True, task.points, task.points, "Passed.")
            else:
                score = fault.credit * task.points
                tasks[name] = TaskResult(False, score, task.points, str(fault), fault.kind)
        notes = [f"Skipped {reason}" for reason in student.skipped.values()][:MOST_NOTES]
    return Result(submission.student, submission.file, tasks, tuple(notes))


def _find_fault(task: Task, student: Student) -> Fault | None:
    last: dict[str, Any] = {}

    def watched(*arguments: Any) -> Any:
        last.clear()
        last["input"] = arguments
        try:
            last["value"] = proxy(*arguments)
        except Exception as error:
            last["error"] = error
            raise
        return last["value"]

    def last_input() -> str | None:
        pairs = zip(task.parameters, last.get("input", ()), strict=False)
        return ", ".join(f"{name} = {_show(x)}" for name, x in pairs if not callable(x)) or None

    watched.__name__ = watched.__qualname__ = task.name
    skipped = student.skipped
    try:
        found = student.function(task.name, task.seconds)
        if found is None:
            return _missing(task, list(skipped.values()))
        proxy: Callable[..., Any] = found
        fault = _as_fault(task.check(watched))
    except Stopped as stop:
        return Fault(f"{task.name} {stop}.", kind=stop.kind, input=last_input())
    except Fault as raised:
        fault = raised
    except Exception as error:
        actual = _show(last["value"]) if "value" in last else None
        if error is last.get("error"):
            summary, kind = f"{task.name} raised an exception.", KINDS["exception"]
            fault = Fault(summary, kind=kind, input=last_input(), actual=error)
        elif isinstance(error, AssertionError):
            summary = str(error) or f"{task.name} gives a wrong answer."
            fault = Fault(summary, input=last_input(), actual=actual)
        else:
            summary = f"{task.name} could not be checked; if this answer looks right, ask for help."
            cause = printable(f"{type(error).__name__}: {error}")
            fault = Fault(
                summary, kind=CHECK_FAILED, input=last_input(), actual=actual, cause=cause
            )
    error_text = str(last.get("error", ""))
    if fault and error_text.startswith("NotImplementedError"):
        return Fault(f"{task.name} is not written yet.", kind="is not written")
    if fault and error_text.startswith("NameError") and skipped:
        fault.args = (f"{fault}\n  {'skipped:':<10} {next(iter(skipped.values()))}",)
    return fault


def _missing(task: Task, skipped: list[str]) -> Fault:
    expected = f"def {task.name}({', '.join(task.parameters)})"
    if not skipped:
        return Fault(
            f"There is no function called {task.name}.", kind="is missing", expected=expected
        )
    return Fault(
        f"There is no function called {task.name}, perhaps because part of the file did not run.",
        kind="is missing, or does not load",
        expected=expected,
        skipped="; ".join(skipped[:MOST_NOTES]),
    )


def _as_fault(outcome: object) -> Fault | None:
    """What a check returned, as a fault or none."""
    if outcome is None or isinstance(outcome, Fault):
        return outcome
    if isinstance(outcome, Audit):
        return _from_finding(outcome.findings[0]) if outcome.findings else None
    assert outcome
    return None


def _from_finding(finding: Finding) -> Fault:
    """Findings on ordinary input come first, so an extreme first one means that there are none."""
    fault = Fault("", kind=KINDS[finding.kind], credit=PARTIAL_CREDIT if finding.extreme else 0.0)
    fault.args = (finding.message,)
    return fault


def _show(value: Any) -> str:
    try:
        return printable(show(value))
    except (TypeError, ValueError, RecursionError):
        return printable(repr(value))
