"""One submission against one assignment. Every verdict is reached in this process."""

import threading
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np

import surrogate as sg
from surrogate.course.assignment import PARTIAL_CREDIT, Assignment, Fault, Task
from surrogate.course.results import Result, TaskResult
from surrogate.course.sandbox import Confinement
from surrogate.course.student import Stopped, Student, printable
from surrogate.course.submissions import Submission
from surrogate.errors import SurrogateError

MOST_NOTES = 5

# Ball arithmetic has one precision for all threads, so they take turns.
_TURN = threading.Lock()


def judge(assignment: Assignment, submission: Submission, confinement: Confinement) -> Result:
    """Grade every task of one submission. Whatever the code does, there is a result."""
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


@dataclass
class _Call:
    """The latest call to a student's function, which is the one that a failed check is about."""

    arguments: dict[str, Any]
    value: Any = None
    error: Exception | None = None

    @property
    def input(self) -> str | None:
        shown = [f"{name} = {_show(x)}" for name, x in self.arguments.items() if not callable(x)]
        return ", ".join(shown) or None


def _find_fault(task: Task, student: Student) -> Fault | None:
    try:
        proxy = student.function(task.name, task.seconds)
    except Stopped as stop:
        return Fault(f"{task.name} {stop}.", kind=stop.kind)
    if proxy is None:
        return _missing(task, list(student.skipped.values()))
    call: _Call | None = None

    @wraps(proxy, assigned=("__name__", "__qualname__"))
    def watched(*arguments: Any) -> Any:
        nonlocal call
        call = _Call(dict(zip(task.parameters, arguments, strict=False)))
        try:
            call.value = proxy(*arguments)
        except Exception as error:
            call.error = error
            raise
        return call.value

    try:
        fault = _as_fault(task.check(watched))
    except Fault as raised:
        fault = raised
    except (Exception, Stopped) as error:
        if call is None:  # The student's code has had no part in this.
            cause = f"{type(error).__name__}: {error}"
            raise SurrogateError(f"The check of {task.name} is broken. {cause}") from error
        fault = _from_error(task.name, error, call)
    raised_last = str(call.error) if call else ""
    if fault and raised_last.startswith("NotImplementedError"):
        return Fault(f"{task.name} is not written yet.", kind="is not written")
    if fault and raised_last.startswith("NameError") and student.skipped:
        fault.args = (f"{fault}\n  {'skipped:':<10} {next(iter(student.skipped.values()))}",)
    return fault


def _from_error(name: str, error: BaseException, call: _Call) -> Fault:
    if isinstance(error, Stopped):
        return Fault(f"{name} {error}.", kind=error.kind, input=call.input)
    if error is call.error:
        kind = "raises an exception"
        return Fault(f"{name} {kind}.", kind=kind, input=call.input, actual=error)
    if isinstance(error, AssertionError):
        summary = str(error) or f"{name} gives a wrong answer."
        return Fault(summary, input=call.input, actual=_show(call.value))
    return Fault(
        f"{name} could not be checked; if this answer looks right, ask your instructor.",
        kind="breaks the check",
        input=call.input,
        actual=_show(call.value),
        cause=printable(f"{type(error).__name__}: {error}"),
    )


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
    if isinstance(outcome, sg.Audit):
        return _from_finding(outcome.findings[0]) if outcome.findings else None
    if isinstance(outcome, bool | np.bool_):
        if not outcome:
            raise AssertionError
        return None
    raise TypeError(f"a check returns an Audit, a Fault, a bool or None, not {outcome!r:.60}")


def _from_finding(finding: "sg.Finding") -> Fault:
    """Findings on ordinary input come first, so an extreme first one means that there are none."""
    from surrogate.auditing import KINDS  # Not at the top: only those who judge need SymPy.

    fault = Fault("", kind=KINDS[finding.kind], credit=PARTIAL_CREDIT if finding.extreme else 0.0)
    fault.args = (finding.message,)
    return fault


def _show(value: Any) -> str:
    from surrogate.auditing.findings import show

    try:
        return printable(show(value))
    except (TypeError, ValueError, RecursionError):
        return printable(repr(value))
