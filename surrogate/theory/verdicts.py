"""A verdict: proved, refuted or unknown, with its evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from surrogate.errors import SurrogateError
from surrogate.kernel.analysis import Decision
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.points import Point, between
from surrogate.kernel.rulebook import STATUS
from surrogate.kernel.terms import Term, number
from surrogate.kernel.writing import exact

_NEAR = number(Fraction(1, 10**12))


@dataclass(frozen=True)
class Verdict:
    """What is known of one statement.

    `status` is "proved", "refuted", "unknown" or "inapplicable". `witness` holds exact points.
    `holds_when` is the condition on a loss's parameters under which a refuted property does hold.
    Only a proved or refuted verdict has a truth value.
    """

    status: str
    reason: str
    witness: tuple[Any, ...] | None = None
    holds_when: Any = None

    def __bool__(self) -> bool:
        if self.status not in ("proved", "refuted"):
            raise SurrogateError(
                f"The verdict is {self.status} ({self.reason}), so it is neither true nor false; "
                "look at its .status instead."
            )
        return self.status == "proved"

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}"

    def to_dict(self) -> dict[str, Any]:
        witness = None if self.witness is None else [str(point) for point in self.witness]
        entry = {"status": self.status, "reason": self.reason, "witness": witness}
        return entry if self.holds_when is None else entry | {"holds_when": str(self.holds_when)}


def reach(decide: Callable[[], Decision], seconds: float) -> Verdict:
    """The kernel's decision as a verdict, or unknown if there is none within the time."""
    try:
        with allowance(seconds):
            holds, reason, points = decide()
        with allowance(1):
            witness = points and tuple(item for point in points for item in _written(point))
    except UndecidedError as error:
        return Verdict("unknown", f"no proof either way: {error}")
    return Verdict(STATUS[holds], reason, witness)


def _written(point: Point) -> list[Any]:
    """A point in closed form or, where it has none, two rationals that enclose it."""
    if isinstance(point, Term) and exact(point).is_Float:
        return [exact(between(point - _NEAR, point)), exact(between(point, point + _NEAR))]
    return [exact(point)]
