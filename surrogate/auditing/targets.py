"""What every kind of audited code has in common: it can be judged, and its faults explained."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from hypothesis.strategies import SearchStrategy

from surrogate.auditing.calling import Case, Code, Fault
from surrogate.auditing.reference import Precision

BROADCAST = "A column of shape (n, 1) met a vector of shape (n,), and that pairs every two points."


class Cause(NamedTuple):
    """A diagnosis."""

    kind: str
    predicate: str  #: The summary without its subject: "takes the mean instead of the sum".
    advice: str | None = None
    far: bool = False  #: It does no real harm on ordinary input, even if it shows there.
    option: str | None = None  #: How to audit instead, if the code is meant to be as it is.


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """Some code, and the exact answers that it should give."""

    code: Code
    precision: Precision

    #: How many calls may be spent on shrinking one failing input.
    shrink_budget: ClassVar[int] = 250

    @property
    def is_gradient(self) -> bool:
        """Whether the code gives slopes."""
        return False

    @abstractmethod
    def plain_cases(self) -> list[Case]:
        """A few inputs with nothing special about them."""

    @abstractmethod
    def admits(self, case: Case) -> bool:
        """Whether the input is legal and has an answer that floats can hold."""

    @abstractmethod
    def compare(self, case: Case, output: Any) -> None:
        """Raise Fault unless the output is right."""

    @abstractmethod
    def expected(self, case: Case) -> Any:
        """The right output, for a reader."""

    @abstractmethod
    def explain(self, case: Case, fault: Fault) -> Cause | None:
        """Why the numbers are wrong, if a known cause fits. It may call the code again."""

    @abstractmethod
    def is_extreme(self, case: Case) -> bool:
        """Whether the input has far or tiny magnitudes."""

    def judge(self, case: Case) -> Fault | None:
        """Call the code, and return what is wrong, if anything."""
        try:
            if self.admits(case):
                self.compare(case, self.code(case))
        except Fault as fault:
            return fault
        return None

    @cached_property
    def is_mostly_right(self) -> bool:
        """Whether the code passes the plain cases."""
        return not any(map(self.judge, self.plain_cases()))


class Situation(NamedTuple):
    """What is special about the inputs of a check. It stays so while they shrink."""

    words: str  #: Completes "is wrong when ...". It may use {n}, the number of points.
    holds: Callable[[Case], object]


@dataclass(frozen=True)
class Check:
    """One family of inputs for one target: built ones, or a strategy for Hypothesis."""

    name: str
    target: Target
    inputs: Callable[[], Iterable[Case]] | SearchStrategy[Case]
    situation: Situation | None = None
    extreme: bool = False  #: It goes beyond ordinary magnitudes.
