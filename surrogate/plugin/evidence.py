"""What a test establishes about its claim, and the calls with which the test says so."""

from __future__ import annotations

import functools
import math
import statistics
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from surrogate.errors import SurrogateError

if TYPE_CHECKING:
    from numpy.random import Generator

    from surrogate.theory.steps import Derivation
    from surrogate.theory.verdicts import Verdict


@dataclass(frozen=True)
class Effect:
    """The mean of some replicates, and the half-width of its 95% confidence interval."""

    label: str
    mean: float
    half_width: float
    replicates: int

    @property
    def low(self) -> float:
        return self.mean - self.half_width

    @property
    def high(self) -> float:
        return self.mean + self.half_width


@dataclass
class Case:
    """How often a property met the case that makes it worth testing."""

    label: str
    at_least: float
    count: int = 0


@dataclass
class Evidence:
    """Everything that one test has recorded."""

    seed: str = "0"
    steps: int = 0
    examples: int = 0
    cases: dict[str, Case] = field(default_factory=dict)
    effects: list[Effect] = field(default_factory=list)
    discoveries: list[str] = field(default_factory=list)
    met_in_this_example: set[str] = field(default_factory=set)

    def counting(self, test: Callable[..., object]) -> Callable[..., object]:
        """Wrap the body of a Hypothesis test, to count the examples on which it holds."""

        @functools.wraps(test)
        def counted(*args: Any, **kwargs: Any) -> object:
            __tracebackhide__ = True
            self.met_in_this_example.clear()
            result = test(*args, **kwargs)
            self.examples += 1
            for label in self.met_in_this_example:
                self.cases[label].count += 1
            return result

        return counted

    def rare_cases(self) -> list[Case]:
        """The interesting cases that fell short of their stated share."""
        return [case for case in self.cases.values() if case.count < case.at_least * self.examples]


_recording: list[Evidence] = []


@contextmanager
def recording(evidence: Evidence) -> Iterator[None]:
    """Send the calls below to `evidence` while a test runs."""
    _recording.append(evidence)
    try:
        yield
    finally:
        _recording.pop()


def _current() -> Evidence:
    """Outside a claim's test the calls still check and compute, but nothing is kept."""
    return _recording[-1] if _recording else Evidence()


def proved(*proofs: Derivation | Verdict) -> None:
    """Assert that each argument is a proof, and count its steps.

    A proof is a `Derivation` with at least one checked step, or a verdict whose status is
    "proved". This is the only way for a claim to be listed as proved.
    """
    __tracebackhide__ = True
    from surrogate.theory.steps import Derivation
    from surrogate.theory.verdicts import Verdict

    for proof in proofs:
        if isinstance(proof, Derivation):
            if not proof.steps:
                raise AssertionError(f"The derivation {proof.title!r} has no checked step.")
            _current().steps += len(proof.steps)
        elif isinstance(proof, Verdict):
            if proof.status != "proved":
                raise AssertionError(f"The verdict is {proof.status}: {proof.reason}")
            _current().steps += 1
        else:
            raise SurrogateError(
                f"proved() was given {proof!r}, which is not a proof. Pass a Derivation, or a "
                'verdict such as check(loss)["convex"].'
            )


def interesting(label: str, occurs: object, *, at_least: float = 0.1) -> bool:
    """Say whether this example is of the kind that the property is really about.

    The test fails as vacuous if that holds in less than the share `at_least` of its examples.
    Returns `occurs`, so that it can guard the assertions that need it.

    >>> interesting("the point is misclassified", -2 <= 0, at_least=0.25)
    True
    """
    if not 0 < at_least <= 1:
        raise SurrogateError(
            f"at_least is {at_least!r}, but a share lies in (0, 1]. Write 0.25 for 25%."
        )
    evidence = _current()
    evidence.cases.setdefault(label, Case(label, at_least))
    if occurs:
        evidence.met_in_this_example.add(label)
    return bool(occurs)


def effect(label: str, replicates: Iterable[float]) -> Effect:
    """Summarise independent replicates as mean ± t·s/√n, a 95% Student interval.

    >>> found = effect("paired difference", [1.0, 2.0, 3.0, 4.0])
    >>> found.mean, round(found.half_width, 3), found.low > 0
    (2.5, 2.054, True)
    """
    from scipy.special import stdtrit

    values = [float(value) for value in replicates]
    n = len(values)
    if n < 2 or not all(map(math.isfinite, values)):
        raise SurrogateError(
            f"The effect {label!r} has {sum(map(math.isfinite, values))} finite replicates of {n}, "
            "but an interval needs two or more, all finite. Pass one number for each replicate."
        )
    half_width = float(stdtrit(n - 1, 0.975)) * statistics.stdev(values) / math.sqrt(n)
    found = Effect(label, statistics.fmean(values), half_width, n)
    _current().effects.append(found)
    return found


def discovered(description: str) -> None:
    """Show in the table what a search has found, such as a counterexample."""
    _current().discoveries.append(str(description))


def random_generator() -> Generator:
    """A NumPy generator for an experiment, seeded by the test's name and `--hypothesis-seed`.

    Each call starts the same stream again, so call it once in a test.
    """
    from numpy.random import default_rng

    return default_rng(zlib.crc32(_current().seed.encode()))
