"""`check`: everything that can be proved of a loss, each verdict found when first asked for."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import plain
from surrogate.kernel.analysis import Analysis, Decision
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.points import to_float
from surrogate.kernel.properties import least_derivative, steepest
from surrogate.kernel.prover import Prover
from surrogate.kernel.rulebook import MAIN, RULES
from surrogate.losses.loss import Loss, LossLike, as_loss
from surrogate.search.guide import search
from surrogate.search.shapes import SECONDS_TO_SPLIT, analyse
from surrogate.theory.verdicts import Verdict, reach

if TYPE_CHECKING:
    from surrogate.kernel.families import Family, FamilyDecision

SECONDS = 3.0
"""Processor time for all of a report's verdicts and values."""
T = TypeVar("T")


class Kink(NamedTuple):
    """A point where φ is continuous but has no derivative, and its one-sided slopes."""

    at: float
    left: float | None
    right: float | None


class Report(Mapping[str, Verdict]):
    """The verdicts on one loss, by property. Iterating gives the 13 main ones."""

    def __init__(self, loss: Loss) -> None:
        self.loss = loss
        self._verdicts: dict[str, Verdict] = {}
        self._seconds_left = SECONDS
        self._family = _family(loss) if loss.parameters else None

    def __getitem__(self, name: str) -> Verdict:
        if name not in self._verdicts:
            with self._share(main=property_name(name) in MAIN) as seconds:
                self._verdicts[name] = reach(lambda: self._decide(name), seconds)
        return self._verdicts[name]

    def _decide(self, name: str) -> Decision | FamilyDecision:
        if self._family:
            return self._family.decide(name)
        return analyse(self.loss.expr).decide(RULES[name])

    @property
    def prover(self) -> Prover:
        """Holds the steps behind the verdicts so far."""
        return (self._family or analyse(self.loss.expr)).prover

    def __contains__(self, name: object) -> bool:
        return name in RULES

    def __iter__(self) -> Iterator[str]:
        return iter(MAIN)

    def __len__(self) -> int:
        return len(MAIN)

    @contextmanager
    def _share(self, main: bool) -> Iterator[float]:
        """Half of the time that is left, so that one hard question does not starve the rest."""
        start = time.thread_time()
        yield max(self._seconds_left / 2, 0.04 if main else 0.1)
        self._seconds_left -= time.thread_time() - start

    def _value(self, given: str | None, find: Callable[[Analysis], T]) -> T | None:
        """A value that exists if a property holds; None if it does not, or cannot be found."""
        if self.loss.parameters or (given and self[given].status != "proved"):
            return None
        try:
            with self._share(main=given is None or given in MAIN) as seconds, allowance(seconds):
                return find(analyse(self.loss.expr))
        except UndecidedError:
            return None

    @cached_property
    def kinks(self) -> tuple[Kink, ...] | None:
        """The kinks from left to right, or None if they are unknown."""
        return self._value(None, _kinks)

    @cached_property
    def lipschitz_constant(self) -> float | None:
        """The least L with |φ(a) − φ(b)| ≤ L|a − b|."""
        return self._value("lipschitz", lambda loss: steepest(loss, 1))

    @cached_property
    def smoothness_constant(self) -> float | None:
        """The least L with |φ′(a) − φ′(b)| ≤ L|a − b|."""
        return self._value("smooth", lambda loss: steepest(loss, 2))

    @cached_property
    def strong_convexity_modulus(self) -> float | None:
        """The greatest μ for which φ − μm²/2 is convex, if it is positive."""
        return self._value("strongly_convex", lambda loss: least_derivative(loss, 2, 1))

    def to_dict(self, further: bool = False) -> dict[str, Any]:
        """The report as strict JSON data. `further` adds the properties beyond the main 13."""
        properties = {name: self[name].to_dict() for name in (RULES if further else MAIN)}
        kinks = self.kinks and [
            {k: _strict(v) for k, v in kink._asdict().items()} for kink in self.kinks
        ]
        values = {
            "kinks": None if kinks is None else list(kinks),
            "lipschitz_constant": _strict(self.lipschitz_constant),
            "smoothness_constant": _strict(self.smoothness_constant),
        }
        if further:
            values["strong_convexity_modulus"] = _strict(self.strong_convexity_modulus)
        return {"formula": plain(self.loss.expr), "properties": properties, "values": values}

    def __repr__(self) -> str:
        width = max(map(len, self))
        lines = [f"{name:<{width}}  {verdict}" for name, verdict in self.items()]
        return "\n".join([f"φ(m) = {plain(self.loss.expr)}", *lines])

    def _repr_html_(self) -> str:
        from surrogate.theory.markup import table  # Only a notebook pays for this import.

        return table([self], list(self))


def _family(loss: Loss) -> Family:
    """Raises if no value of the parameters is allowed, or if one leaves the loss undefined."""
    from surrogate.kernel.families import Family  # Only parameters pay for z3's import.

    family = Family(loss.expr, loss.assumption, Prover(search))
    with suppress(UndecidedError), allowance(SECONDS_TO_SPLIT):
        family.validate()
    return family


def _kinks(loss: Analysis) -> tuple[Kink, ...]:
    return tuple(
        Kink(to_float(joint.point), *(None if s is None else to_float(s) for s in joint.slopes))
        for joint in loss.joints
        if joint.continuous and not joint.differentiable
    )


def _strict(value: float | None) -> float | str | None:
    return str(value) if value is not None and math.isinf(value) else value


def property_name(name: str) -> str:
    """The name itself, if it is that of a property."""
    if name in RULES:
        return name
    close = get_close_matches(str(name), RULES, n=1)
    remedy = f"did you mean {close[0]}?" if close else f"choose one of {', '.join(RULES)}."
    raise UnknownPropertyError(f"{name!r} is not a property; {remedy}")


class UnknownPropertyError(SurrogateError, KeyError):
    """A KeyError too, as a mapping's users expect."""

    __str__ = SurrogateError.__str__


def check(loss: LossLike, assume: Any = None) -> Report:
    """Prove or refute each property of a loss. `assume` declares parameters, as for `Loss`.

    >>> report = check("max(0, 1 - m)")
    >>> report["convex"].status, report["differentiable"].witness, report.lipschitz_constant
    ('proved', (1,), 1.0)
    """
    loss = as_loss(loss) if assume is None else Loss(loss, assume)
    return _report(loss, loss.name)


@lru_cache(maxsize=256)
def _report(loss: Loss, name: str) -> Report:
    """Equal losses may go by different names, and each keeps its own."""
    return Report(loss)
