"""Judging a student's test: it must accept right implementations and reject planted bugs.

The implementations stay in the grader and are called back, so a test sees only their values.
"""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from surrogate.course.assignment import PARTIAL_CREDIT, Fault

Implementation = Callable[[float], float]


@dataclass
class _Trial:
    """One run of the student's test: what it asked the implementation, and what it raised."""

    implementation: Implementation
    calls: list[tuple[float, float]] = field(default_factory=list)
    error: Exception | None = None

    def __call__(self, *arguments: Any) -> float:
        try:
            (point,) = map(float, arguments)
        except (TypeError, ValueError):
            raise TypeError("the implementation takes one float") from None
        self.calls.append((point, self.implementation(point)))
        return self.calls[-1][1]


def check_test(
    test: Callable[[Implementation], object],
    right: Mapping[str, Implementation],
    bugs: Mapping[str, Implementation],
    is_valid: Callable[[float, float], bool],
) -> None:
    """Raise a `Fault` unless `test` raises on just the bugs. The keys complete "one that ...".

    A bug counts as caught only if the test saw a wrong value from it. The order is secret, so a
    test gains nothing by counting its runs; an honest test does not depend on the order.
    """
    trials = {name: _Trial(function) for name, function in {**right, **bugs}.items()}
    for trial in random.SystemRandom().sample(list(trials.values()), len(trials)):
        try:
            test(trial)
        except Exception as error:
            trial.error = error
    for name in right:
        if (trial := trials[name]).error:
            if not trial.calls or str(trial.error).startswith("FailedHealthCheck"):
                summary = "Your test stops with an error before it can judge anything."
                raise Fault(summary, kind="does not run", actual=trial.error)
            point, answer = trial.calls[-1]
            raise Fault(
                f"Your test rejects a right implementation: one that {name}.",
                kind="rejects a right implementation",
                input=point,
                expected=f"no failure, as {answer} is right there",
                actual=trial.error,
            )
    missed = [
        name
        for name in bugs
        if not trials[name].error or all(is_valid(*call) for call in trials[name].calls)
    ]
    if missed:
        raise Fault(
            f"Your test misses {len(missed)} of the {len(bugs)} planted bugs.",
            kind="misses a planted bug",
            credit=PARTIAL_CREDIT if 2 * len(missed) <= len(bugs) else 0.0,
            input=f"an implementation that {missed[0]}",
            expected="a failure",
            actual="no failure",
        )
