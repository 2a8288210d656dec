"""What to draw of a loss: its corners and witnesses, and the ranges that show them."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from surrogate.display.plots.members import members
from surrogate.display.plots.style import literal
from surrogate.errors import SurrogateError
from surrogate.formulas.printing import pretty
from surrogate.kernel.analysis import Joint
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.cells import Cell
from surrogate.kernel.points import compare, to_float
from surrogate.kernel.splitting import split
from surrogate.kernel.terms import number
from surrogate.losses.loss import Loss, as_loss
from surrogate.search.shapes import SECONDS_TO_EVALUATE, Point, analyse, constant
from surrogate.theory.markup import title
from surrogate.theory.report import Report

Floats = NDArray[np.float64]
Span = tuple[float, float]

LARGEST = 1e150
"""Nothing larger is drawn, so that Matplotlib's own arithmetic cannot overflow."""
EVERYWHERE = (-LARGEST, LARGEST)
SAMPLES = 600
STRETCH = 25
"""How many times the range may grow to take in one more point."""
WINDOW = 8
"""A loss with endless pieces, such as |sin(m)|, is split between −WINDOW and WINDOW."""


class Corner(NamedTuple):
    """A jump or a kink. Pairs are (left, right), and NaN is a limit that does not exist."""

    at: float
    value: float
    limits: Span
    slopes: Span
    jump: bool
    convex: bool
    """Whether it is a kink at which the slope rises, however slightly."""
    point: Point
    """Exactly where it is."""


class Curve:
    """A loss with no free parameters, and its label."""

    def __init__(self, loss: Loss, label: str) -> None:
        self.loss, self.label = loss, label

    @cached_property
    def _split(self) -> tuple[list[Corner], float]:
        """The corners, and the distance from 0 within which none is missing."""
        analysis = analyse(self.loss.expr)
        with suppress(UndecidedError), allowance(SECONDS_TO_EVALUATE):
            return list(_corners(analysis.joints)), math.inf
        with suppress(UndecidedError), allowance(SECONDS_TO_EVALUATE):
            cells = split(analysis.prover, analysis.expr, Cell(number(-WINDOW), number(WINDOW)))
            joints = [Joint(*cells[i - 1 : i + 2]) for i in range(1, len(cells), 2)]
            return list(_corners(joints)), WINDOW
        return [], 0

    def corners(self, span: Span = EVERYWHERE) -> list[Corner]:
        return [corner for corner in self._split[0] if span[0] <= corner.at <= span[1]]

    def is_known(self, span: Span) -> bool:
        """Whether every jump in the span has been found, so that samples may be joined."""
        return max(map(abs, span)) <= self._split[1]

    def sample(self, span: Span, order: int = 0, near: Sequence[float] = ()) -> Floats:
        """Rows of (m, φ), or of (m, φ′), with a row of NaN wherever the graph breaks."""
        corners = self.corners(span)
        steps = (span[1] - span[0]) / SAMPLES * np.array([-0.3, -0.03, 0, 0.03, 0.3])
        close = np.add.outer([*near, *(corner.at for corner in corners)], steps)
        x = np.union1d(np.linspace(*span, SAMPLES + 1), close.clip(*span))
        x = np.setdiff1d(x, [corner.at for corner in corners])
        rows = np.column_stack([x, self.loss.subgradient(x) if order else self.loss(x)])
        places, extra = [], []
        for corner in corners:
            left, right = corner.slopes if order else corner.limits
            for y in (left, math.nan, right) if order or corner.jump else (corner.value,):
                places.append(np.searchsorted(x, corner.at))
                extra.append((corner.at, y))
        return np.insert(rows, places, extra, axis=0) if places else rows

    @cached_property
    def _wells(self) -> list[float]:
        """Roughly, the few local minima nearest to 0, and the maxima between them."""
        if not self.is_known(EVERYWHERE):
            return []
        x = np.sinh(np.linspace(-7, 7, 281))
        with np.errstate(invalid="ignore"):
            rise = np.sign(np.diff(self.loss(x)))
        turns = np.flatnonzero(rise[:-1] * rise[1:] < 0)
        return sorted((x[i + 1] for i in turns if not self.corners((x[i], x[i + 2]))), key=abs)[:3]

    @cached_property
    def _unit(self) -> float:
        """The scale of the margin: 1, unless on that scale the loss is a wall or a line."""
        level = max(abs(self.loss(0.0)), 1)
        if not self.is_known(EVERYWHERE) or level > LARGEST:
            return 1
        for unit in 0.5 ** np.arange(41):
            if np.abs(self.loss([-unit, unit])).max() <= 30 * level:
                break
        else:
            return 1  # A pole or a jump, which no scale resolves.
        if unit < 1:
            return float(unit)
        for unit in 2.0 ** np.arange(41):
            y = self.loss(unit * np.linspace(-2, 3, 21)).clip(-LARGEST, LARGEST)
            if np.abs(y - np.linspace(y[0], y[-1], 21)).max() > 0.08 * np.ptp(y):
                return float(unit)
        return 1

    def landmarks(self, more: Iterable[float] = ()) -> list[float]:
        """The margins that the picture must show: all but those that would dwarf the rest."""
        found, reach = [0.0], 2 * self._unit
        corners = self.corners(
            (-WINDOW / 2, WINDOW / 2) if self._split[1] == WINDOW else EVERYWHERE
        )
        for x in sorted([*(corner.at for corner in corners), *self._wells, *more], key=abs):
            if abs(x) > STRETCH * reach:
                break
            found.append(x)
            reach = max(reach, abs(x))
        return found

    def span(self, landmarks: Sequence[float]) -> Span:
        lo, hi = min(landmarks), max(landmarks)
        unit = min(self._unit, 1) if hi - lo >= self._unit else self._unit
        room = max((hi - lo) / 4, unit)
        return min(lo - room, -2 * unit), max(hi + room, 3 * unit)


def _corners(joints: Sequence[Joint]) -> Iterator[Corner]:
    def pair(values: Sequence[Any]) -> Span:
        left, right = (math.nan if value is None else to_float(value) for value in values)
        return left, right

    for joint in joints:
        if not joint.differentiable:
            point, value = Point(joint.point), to_float(joint.at.value)
            limits, slopes = pair(joint.limits), pair(joint.slopes)
            left, right = joint.slopes
            rises = left is not None and right is not None and compare(left, right) < 0
            jump = not joint.continuous
            yield Corner(float(point), value, limits, slopes, jump, rises and not jump, point)


def as_float(point: Any) -> float:
    """An exact point as the nearest float. SymPy's own conversion can lose every digit."""
    if point.is_infinite:
        return float(point)
    with allowance(SECONDS_TO_EVALUATE):
        return to_float(constant(point))


def heights(values: Iterable[float], needed: Iterable[float], usual: float = math.inf) -> Span:
    """A vertical range that holds what is needed, and of the rest what does not flatten it.

    A needed value far above the `usual` size is flattening enough, so little is added to it.
    """
    key = [0, *(y for y in needed if abs(y) <= LARGEST)]
    seen = [*key, *(y for y in values if not math.isnan(y))]
    extent = (max(key) - min(key)) or 1
    room = min(3 * extent, max(3 * usual, extent / 4))
    low, high = max(min(seen), min(key) - room), min(max(seen), max(key) + room)
    pad = 0.06 * ((high - low) or 1)
    return low - pad, high + pad


def read_curves(losses: Sequence[Any]) -> list[Curve]:
    """A curve for each loss or report, in lists or not, and a few for each with parameters."""
    flat = [x for item in losses for x in (item if isinstance(item, list | tuple) else [item])]
    if not flat:
        raise SurrogateError("There is no loss to plot; pass one or more, such as 'hinge'.")
    curves = []
    for index, item in enumerate(flat, 1):
        loss = item.loss if isinstance(item, Report) else as_loss(item)
        name = title(loss) or pretty(loss.expr)
        if len(name) > 44:
            name = textwrap.shorten(
                f"{title(loss, index) if flat[1:] else ''} {name}", 44, placeholder=" …"
            )
        for member, setting in members(loss):
            curves.append(Curve(member, literal(f"{name}, {setting}" if setting else name)))
    return curves
