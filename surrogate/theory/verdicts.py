"""A verdict: proved, refuted or unknown, with its evidence."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from surrogate.errors import SurrogateError
from surrogate.kernel.analysis import Decision
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.points import Point, between
from surrogate.kernel.rulebook import STATUS
from surrogate.kernel.terms import Term, number
from surrogate.kernel.writing import exact

if TYPE_CHECKING:
    from surrogate.kernel.families import FamilyDecision

_NEAR = number(Fraction(1, 10**12))


@dataclass(frozen=True)
class Verdict:
    """What is known of one statement.

    `status` is "proved", "refuted", "unknown" or "inapplicable". `witness` holds exact points.
    For a loss with parameters, a refutation has the `setting` that the witness is for, and
    `holds_when`, the exact condition under which the property does hold, if that is known.
    Only a proved or refuted verdict has a truth value.
    """

    status: str
    reason: str
    witness: tuple[Any, ...] | None = None
    holds_when: Any = None
    setting: Mapping[Any, Any] | None = None

    def __bool__(self) -> bool:
        if self.status not in ("proved", "refuted"):
            raise SurrogateError(
                f"The verdict is {self.status} ({self.reason}), so it is neither true nor false; "
                "look at its .status instead."
            )
        return self.status == "proved"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str | bool):  # Otherwise `verdict != "refuted"` would always hold.
            raise SurrogateError(f"A verdict is never equal to {other!r}; compare its .status.")
        return vars(self) == vars(other) if isinstance(other, Verdict) else NotImplemented

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}"

    def to_dict(self) -> dict[str, Any]:
        witness = None if self.witness is None else [str(point) for point in self.witness]
        entry: dict[str, Any] = {"status": self.status, "reason": self.reason, "witness": witness}
        if self.holds_when is not None:
            entry["holds_when"] = str(self.holds_when)
        if self.setting:
            entry["setting"] = {str(name): str(value) for name, value in self.setting.items()}
        return entry


def reach(decide: Callable[[], Decision | FamilyDecision], seconds: float) -> Verdict:
    """The kernel's decision as a verdict, or unknown if there is none within the time."""
    try:
        with allowance(seconds):
            holds, reason, points, *for_parameters = decide()
        with allowance(1):
            witness = points and tuple(item for point in points for item in _written(point))
    except UndecidedError as error:
        return Verdict("unknown", f"no proof either way: {error}")
    return Verdict(STATUS[holds], reason, witness, *for_parameters)


def _written(point: Point) -> list[Any]:
    """A point in closed form or, where it has none, two rationals that enclose it."""
    if isinstance(point, Term) and exact(point).is_Float:
        return [exact(between(point - _NEAR, point)), exact(between(point, point + _NEAR))]
    return [exact(point)]
