"""One submission against one assignment. Every verdict is reached in this process."""

import difflib
import threading
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import wraps
from inspect import Signature
from typing import Any

import numpy as np

import surrogate as sg
from surrogate.course.assignment import PARTIAL_CREDIT, Assignment, Fault, Task
from surrogate.course.results import NO_CODE, Result, TaskResult
from surrogate.course.sandbox import Confinement
from surrogate.course.student import TOO_SLOW, Stopped, Student, printable
from surrogate.course.submissions import Submission
from surrogate.errors import SurrogateError

MOST_NOTES = 5

# Ball arithmetic has one precision for all threads, so they take turns.
_TURN = threading.Lock()


def judge(assignment: Assignment, submission: Submission, confinement: Confinement) -> Result:
    """Grade every task of one submission. Whatever the code does, there is a result."""
    tasks = {}
    # The audits take long to import, so that is done while the student's Python starts.
    student = Student(submission.cells, submission.helpers, confinement, lambda: sg.Audit)
    with _TURN, student:
        for name, task in assignment.tasks.items():
            if submission.problem:
                fault: Fault | None = Fault(submission.problem, kind=NO_CODE)
            else:
                fault = _find_fault(task, student, assignment.tasks)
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

    signature: Signature
    arguments: tuple[Any, ...]
    named: dict[str, Any]
    count: int  #: How many calls the check has made, with this one.
    value: Any = None
    error: Exception | None = None

    @property
    def input(self) -> str | None:
        given = self.signature.bind(*self.arguments, **self.named).arguments
        shown = [f"{name} = {_show(x)}" for name, x in given.items() if not callable(x)]
        return ", ".join(shown) or None


def _find_fault(task: Task, student: Student, names: Collection[str]) -> Fault | None:
    try:
        proxy = student.function(task.name, task.seconds)
        if proxy is None:
            return _missing(task, student, set(student.functions()).difference(names))
    except Stopped as stop:
        return Fault(f"{task.name} {stop}.", kind=stop.kind)
    call: _Call | None = None
    empty: _Call | None = None  # The latest call that returned None.

    @wraps(proxy, assigned=("__name__", "__qualname__"))
    def watched(*arguments: Any, **named: Any) -> Any:
        nonlocal call, empty
        task.signature.bind(*arguments, **named)  # A call that the stub refuses is a broken check.
        call = _Call(task.signature, arguments, named, call.count + 1 if call else 1)
        try:
            call.value = proxy(*arguments, **named)
        except Exception as error:
            call.error = error
            raise
        empty = call if call.value is None else empty
        return call.value

    vars(watched)["__signature__"] = task.signature  # An audit reads the names of the arguments.
    try:
        fault = _as_fault(task.check(watched))
    except Fault as raised:
        fault = raised
    except (Exception, Stopped) as error:
        if call is None:  # The student's code has had no part in this.
            cause = f"{type(error).__name__}: {error}"
            raise SurrogateError(f"The check of {task.name} is broken. {cause}") from error
        if isinstance(error, Stopped) and call.count == 1:
            call = _plainer(task, student, call, error)
        if empty and error is not call.error and "NoneType" in str(error):
            call = empty
        fault = _from_error(task.name, error, call)
    raised_last = str(call.error) if call else ""
    if fault and raised_last.startswith("NotImplementedError"):
        return Fault(f"{task.name} is not written yet.", kind="is not written")
    if fault and raised_last.startswith("NameError") and student.skipped:
        fault.args = (f"{fault}\n  {'skipped:':<10} {next(iter(student.skipped.values()))}",)
    if fault:  # Wrong code may have left threads, or changed modules, that other tasks would meet.
        student.close()
    return fault


def _plainer(task: Task, student: Student, call: _Call, stop: Stopped) -> _Call:
    """A call with one short number in each argument, if that ends in the same way.

    Each try costs a restart, and perhaps a wait, so there is only one.
    """

    def cut(x: Any) -> Any:
        if isinstance(x, np.ndarray) and x.dtype.kind == "f":
            return x[(slice(1),) * x.ndim].round(1)
        return round(x, 1) if isinstance(x, float) else x

    named = {name: cut(x) for name, x in call.named.items()}
    plainer = replace(call, arguments=tuple(map(cut, call.arguments)), named=named)
    if plainer.input != call.input:
        try:
            if proxy := student.function(task.name, task.seconds / 12):
                proxy(*plainer.arguments, **plainer.named)
        except (Exception, Stopped) as error:
            if isinstance(error, Stopped) and error.kind == stop.kind:
                return plainer
    return call


def _from_error(name: str, error: BaseException, call: _Call) -> Fault:
    if isinstance(error, Stopped):
        shared = error.kind == TOO_SLOW and call.count > 1
        calls = f"this was call {call.count}, and all of them share that time" if shared else None
        return Fault(f"{name} {error}.", kind=error.kind, input=call.input, note=calls)
    if error is call.error:
        kind = "raises an exception"
        return Fault(f"{name} {kind}.", kind=kind, input=call.input, actual=error)
    # A function that works in place is meant to return None, and its stub says so.
    if call.value is None and call.signature.return_annotation not in (None, "None"):
        advice = "Is a return statement missing?"
        return Fault(f"{name} returned None.", kind="returns None", input=call.input, note=advice)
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


def _missing(task: Task, student: Student, others: Collection[str]) -> Fault:
    """Why a function is not there. `others` are those that the student has, beyond the tasks."""
    if error := student.unparsed.get(task.name):
        return Fault(f"{task.name} has a syntax error.", kind="has a syntax error", cause=error)
    expected = f"def {task.header}"
    alike = difflib.get_close_matches(task.name, sorted(others), n=1)
    skipped = list(student.skipped.values())
    if not skipped:
        return Fault(
            f"There is no function called {task.name}.",
            kind="is missing",
            expected=expected,
            actual=f"the nearest name is {alike[0]}" if alike else None,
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

    return Fault(
        replace(finding, option=None).message,  # A student cannot change the audit's options.
        kind=KINDS[finding.kind],
        credit=PARTIAL_CREDIT if finding.extreme else 0.0,
        points="half, since it is right on ordinary input" if finding.extreme else None,
    )


def _show(value: Any) -> str:
    from surrogate.auditing.findings import show

    try:
        return printable(show(value))
    except (TypeError, ValueError, RecursionError):
        return printable(repr(value))
