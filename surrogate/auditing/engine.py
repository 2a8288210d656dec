"""Running checks: search, shrink, diagnose and report."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from numbers import Integral
from random import Random
from typing import ParamSpec

import hypothesis
import numpy as np
from hypothesis.errors import Flaky, NoSuchExample
from hypothesis.strategies import SearchStrategy

from surrogate.auditing.calling import Case, Fault, quiet
from surrogate.auditing.findings import Audit, Finding
from surrogate.auditing.shrinking import rows, shrink, size
from surrogate.auditing.targets import BROADCAST, Cause, Check, Target
from surrogate.errors import SurrogateError

P = ParamSpec("P")

# Every setting is given, so that a user's Hypothesis profile cannot change a result.
_SEARCH = hypothesis.settings(
    backend="hypothesis",
    database=None,
    deadline=None,
    derandomize=False,
    max_examples=20,
    phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
    print_blob=False,
    verbosity=hypothesis.Verbosity.quiet,
)

# After another finding, one of these is most likely the same fault, met in another check.
_UNEXPLAINED = ("wrong-value", "wrong-gradient")


@dataclass
class Plan:
    """The checks of one audit. The first check of each target is on its plain cases."""

    subject: str
    checks: list[Check]
    seed: int
    max_findings: int | None
    calls: int = 0

    def __post_init__(self) -> None:
        if self.max_findings is not None:
            require_count("max_findings", self.max_findings, least=1)
        for target in {check.target for check in self.checks}:
            with quiet():
                can_judge = any(map(target.admits, target.plain_cases()))
            if not can_judge:
                raise SurrogateError(
                    f"Cannot audit {self.subject}: on plain input the exact answers are too large "
                    f"for {target.precision.dtype}, or cannot be worked out. Rescale the loss."
                )

    def run(self) -> Audit:
        """Run the checks, ordinary ones first, and report each kind of fault once."""
        findings: dict[tuple[int, str], Finding] = {}
        ran = []
        begun: dict[Target, None] = {}
        with quiet():
            for check in sorted(self.checks, key=lambda check: check.extreme):
                if len(findings) == self.max_findings:
                    break
                # Code that is wrong on plain input is wrong in special cases for the same reason,
                # and so is its automatic gradient. Only its behaviour far out can be news.
                # A random search would come upon a known fault again.
                owner = id(check.target.code.function)
                known = {kind for function, kind in findings if function == owner}
                spoilt = bool(known) and not all(
                    target.is_mostly_right for target in begun if id(target.code.function) == owner
                )
                if (spoilt and not check.extreme) or (known and not callable(check.inputs)):
                    continue
                ran.append(check.name)
                begun[check.target] = None
                for case, fault in self._faults(check):
                    if fault.kind in known or (spoilt and fault.kind not in ("overflow", "nan")):
                        continue
                    finding = _finding(check, case, fault)
                    if not (known and finding.kind in _UNEXPLAINED):
                        findings.setdefault((owner, finding.kind), finding)
                    if len(findings) == self.max_findings:
                        break
        ordered = sorted(findings.values(), key=lambda finding: finding.extreme)
        return Audit(self.subject, ordered, ran, self.calls)

    def findings_of(self, check: Check) -> list[Finding]:
        """Run one check alone."""
        with quiet():
            return [_finding(check, case, fault) for case, fault in self._faults(check)]

    def _faults(self, check: Check) -> Iterator[tuple[Case, Fault]]:
        """A failing input for each different symptom."""
        if isinstance(check.inputs, SearchStrategy):
            yield from self._search(check.inputs, check.target)
            return
        seen = set()
        for case in check.inputs():
            self.calls += 1
            fault = check.target.judge(case)
            if fault and fault.kind not in seen:
                seen.add(fault.kind)
                yield case, fault
                if not check.extreme:
                    return

    def _search(self, cases: SearchStrategy[Case], target: Target) -> list[tuple[Case, Fault]]:
        failures = []

        def fails(case: Case) -> bool:
            self.calls += 1
            if fault := target.judge(case):
                failures.append((case, fault))
            return fault is not None

        with suppress(NoSuchExample, Flaky):
            hypothesis.find(cases, fails, settings=_SEARCH, random=Random(int(self.seed)))
        return failures[-1:]


def runs_plan(planner: Callable[P, Plan]) -> Callable[P, Audit]:
    """Make a function that plans an audit run it too. `__wrapped__` gives the plan alone."""

    @wraps(planner)
    def run(*args: P.args, **kwargs: P.kwargs) -> Audit:
        return planner(*args, **kwargs).run()

    vars(run)["__signature__"] = inspect.signature(planner).replace(return_annotation=Audit)
    return run


def require_count(name: str, value: object, least: int) -> None:
    """Refuse an option that is not a large enough whole number."""
    if not isinstance(value, Integral) or int(value) < least:
        raise SurrogateError(
            f"{name} is {value!r}, but it must be a whole number, {least} or more."
        )


def _finding(check: Check, case: Case, fault: Fault) -> Finding:
    target, code = check.target, check.target.code
    case, fault = _smallest(check, case, fault)
    cause = _cause(check, case, fault)
    subject = f"The automatic gradient of {code.name}" if code.wrt else code.name
    return Finding(
        kind=cause.kind,
        summary=f"{subject} {cause.predicate}.",
        diagnosis=cause.advice,
        arguments={x: case[x] if case[x].ndim else case[x].item() for x in code.parameters},
        expected=case[fault.detail] if fault.kind == "changed-argument" else target.expected(case),
        actual=fault.actual,
        reproduce=code.reproduce(case),
        extreme=cause.far or target.is_extreme(case),
        check=check.name,
        option=cause.option,
    )


def _smallest(check: Check, case: Case, fault: Fault) -> tuple[Case, Fault]:
    faults = [fault]
    # With one point, a single number looks much like an array of them.
    fewest = min(2, size(case)) if fault.kind == "wrong-shape" else 1

    def allowed(smaller: Case) -> bool:
        special = check.situation is None or check.situation.holds(smaller)
        return bool(size(smaller) >= fewest and special and check.target.admits(smaller))

    def fails(smaller: Case) -> bool:
        found = check.target.judge(smaller)
        if found is None or found.symptom != fault.symptom:
            return False
        faults.append(found)
        return True

    if size(case) > 16 and allowed(culprit := rows(case, np.array([fault.index]))):
        case = culprit if fails(culprit) else case
    return shrink(case, allowed, fails, check.target.shrink_budget), faults[-1]


def _cause(check: Check, case: Case, fault: Fault) -> Cause:
    target = check.target
    if target.judge(case) is None:
        return Cause(
            "stateful",
            "is wrong on one call and right on the next, with the same input",
            "It keeps state between calls, draws random numbers or reads memory that it never set.",
        )
    try:
        cause = target.explain(case, fault)
    except Fault:  # The code failed on a probe in some other way, so no cause is certain.
        cause = None
    if cause:
        return cause
    cause = _symptom(target, fault)
    if check.situation and target.is_mostly_right:
        kind = "special-case" if fault.kind == "wrong-value" else cause.kind
        words = check.situation.words.format(n=size(case))
        advice = cause.advice or "It is right on plain input. Look at how it treats this case."
        return Cause(kind, f"{cause.predicate} when {words}", advice)
    if fault.kind == "wrong-value" and target.is_extreme(case) and target.is_mostly_right:
        return Cause(
            cause.kind,
            f"{cause.predicate} on input that is very large, very small or very near a kink",
            "It is right on plain input. Look for an epsilon, a clip or a tolerance.",
        )
    return cause


def _symptom(target: Target, fault: Fault) -> Cause:
    """What can be said of a fault without knowing its cause."""
    match fault.kind:
        case "exception":
            return Cause(fault.kind, "raises an exception")
        case "changed-argument":
            return Cause(
                fault.kind,
                f"changes its argument {fault.detail}",
                f"Expected and actual are {fault.detail} before and after the call. An in-place "
                "operation, such as *= or assignment to a slice, alters the caller's array.",
            )
        case "wrong-type":
            advice = "Is a return statement missing?" if fault.actual == "None" else None
            return Cause(fault.kind, f"does not return {fault.detail}", advice)
        case "wrong-shape":
            return Cause(fault.kind, f"returns {fault.detail}")
        case "broadcast":
            return Cause(fault.kind, f"returns {fault.detail}", BROADCAST)
        case "nan":
            return Cause(fault.kind, "returns NaN", "Look for 0/0, inf/inf, inf - inf or 0 * inf.")
        case "overflow":
            return Cause(
                fault.kind,
                "returns an infinity where the answer is finite",
                "An intermediate result overflows, or rounds to 0 before a log or a division.",
            )
    if target.is_gradient:
        return Cause("wrong-gradient", f"returns a wrong gradient{fault.detail}")
    return Cause("wrong-value", f"returns a wrong value{fault.detail}")
