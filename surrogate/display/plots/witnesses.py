"""Witnesses in pictures: marked on a loss, or each in a close-up of its own."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx
from matplotlib.axes import Axes

from surrogate.display.plots.curves import (
    LARGEST,
    Curve,
    Floats,
    Span,
    as_float,
    heights,
    read_curves,
)
from surrogate.display.plots.style import GREY, dots, finish, literal, new_axes, stroke
from surrogate.errors import SurrogateError
from surrogate.formulas.printing import pretty
from surrogate.kernel.balls import ball
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.terms import number
from surrogate.losses.loss import Loss, LossLike, as_loss
from surrogate.search.shapes import SECONDS_TO_EVALUATE, analyse, constant
from surrogate.theory.report import Report, check


class Kind(NamedTuple):
    label: str
    marker: str
    reference: str
    """The line that the loss should not have crossed."""


KINDS = {
    "convex": Kind("not convex", "s", "chord"),
    "nonincreasing": Kind("rises", "^", "first value"),
    "nonnegative": Kind("negative", "p", "zero"),
    "upper_bounds_zero_one": Kind("below 0/1", "v", "0/1 loss"),
}
VISIBLE = 0.02
"""The least gap that the eye can see, as a fraction of the picture's height."""
BITS = 512


class Witness:
    """The points that refute a property, and the line against which they do."""

    def __init__(self, loss: Loss, name: str, points: tuple[Any, ...]) -> None:
        self.loss, self.name, self.kind, self.points = loss, name, KINDS[name], points
        self.x = np.array([as_float(point) for point in points])
        # A point on a jump must not be rounded to one side of it before it is evaluated.
        with allowance(SECONDS_TO_EVALUATE), ctx.workprec(BITS):
            terms = [constant(point) for point in points]
            self._x = [ball(term, BITS) for term in terms]
            self._y = [ball(analyse(loss.expr).value(term), BITS) for term in terms]
            self.y = np.array([float(y) for y in self._y])
            self.gaps = np.array(
                [float(y - self._line(x)) for x, y in zip(self._x, self._y, strict=True)]
            )

    def _line(self, x: arb) -> arb:
        (first, *_), (start, *_) = self._x, self._y
        if self.name == "convex":
            return start + (self._y[2] - start) * (x - first) / (self._x[2] - first)
        if self.name == "nonincreasing":
            return start
        return arb(int(self.name == "upper_bounds_zero_one" and self.x[0] <= 0))

    def line(self, x: Floats) -> Floats:
        """The height of the reference line."""
        with allowance(SECONDS_TO_EVALUATE), ctx.workprec(BITS):
            return np.array([float(self._line(arb(each))) for each in x.tolist()])

    def excess(self, offsets: Floats) -> Floats:
        """φ minus the line, at offsets from the first point, however many digits cancel."""
        with allowance(4 * SECONDS_TO_EVALUATE), ctx.workprec(BITS):
            mantissa, exponent = self._x[0].mid().man_exp()
            origin = int(mantissa) * Fraction(2) ** int(exponent)
            found = []
            for offset in offsets.tolist():
                x = origin + Fraction(offset)
                value = self.loss.shape.enclose(x, bits=BITS // 2)
                found.append(float(value - self._line(ball(number(x), BITS))))
        return np.array(found)

    @property
    def offsets(self) -> Floats:
        """The distance of each point from the first, which floats may be too coarse to show."""
        with allowance(SECONDS_TO_EVALUATE), ctx.workprec(BITS):
            return np.array([float(x - self._x[0]) for x in self._x])

    def is_within(self, span: Span, height: Span) -> bool:
        return _within(self.x, span) and _within(self.y, height)

    def is_clear(self, span: Span, height: Span) -> bool:
        """Whether a picture with these ranges shows what is wrong."""
        apart = np.diff(self.x).min(initial=np.inf) > VISIBLE / 2 * (span[1] - span[0])
        tall = np.abs(self.gaps).max() > VISIBLE * (height[1] - height[0])
        return bool(self.is_within(span, height) and apart and tall)

    def look(self, colour: str) -> dict[str, Any]:
        """A frame around the point, through which a kink or the end of a jump still shows."""
        return dots(colour, self.kind.marker, 10) | {"mfc": "none", "mew": 1.3}

    def mark(self, ax: Axes, colour: str) -> None:
        ax.plot(self.x, self.y, **self.look(colour), gid=self.name)
        if self.name == "convex":
            ax.plot(self.x[::2], self.y[::2], color=colour, linewidth=0.7, gid="chord")


def _within(values: Floats, span: Span) -> bool:
    return bool(((span[0] <= values) & (values <= span[1])).all())


def shown_properties(report: Report) -> list[str]:
    """Those with a witness to draw. A negative value is below 0/1 too, but is drawn only once."""
    names = {(report[name].witness, str(report[name].setting)): name for name in reversed(KINDS)}
    return [name for name in KINDS if report[name].witness and name in names.values()]


def witnesses(loss: Loss) -> list[Witness]:
    report = check(loss)
    return [Witness(loss, name, report[name].witness or ()) for name in shown_properties(report)]


def plot_witness(loss: LossLike | Report, name: str, *, ax: Axes | None = None) -> Axes:
    """A close-up of the points that refute a property, however far out or close together.

    `name` is "convex", "nonincreasing", "nonnegative" or "upper_bounds_zero_one". A gap too small
    to see is magnified, by drawing φ minus the line that it crosses.

    >>> from matplotlib.figure import Figure
    >>> plot_witness("ramp", "convex", ax=Figure().subplots()).get_title()
    'not convex: m = −1, 0, 1'
    """
    if name not in KINDS:
        raise SurrogateError(
            f"name is {name!r}, but only some witnesses can be drawn; choose one of "
            f"{', '.join(KINDS)}."
        )
    report = loss if isinstance(loss, Report) else check(as_loss(loss))
    verdict, member = report[name], report.loss
    if not verdict.witness:
        raise SurrogateError(f"There is no witness to plot, as {name} of {member} is {verdict}.")
    if verdict.setting:
        member = member.at(**{symbol.name: value for symbol, value in verdict.setting.items()})
    return close_up(new_axes(ax), read_curves([member])[0], Witness(member, name, verdict.witness))


def close_up(ax: Axes, curve: Curve, witness: Witness, index: int = 0) -> Axes:
    """Draw one witness on the scale of its own points."""
    points = ", ".join(map(pretty, witness.points))
    where = f": m = {points}" if len(points) < 30 else ""
    ax.set_title(literal(witness.kind.label + where), fontsize="medium")
    gap, offsets = np.abs(witness.gaps).max(), witness.offsets
    if not (np.abs([*witness.x, *witness.y]).max() <= LARGEST and gap >= 1 / LARGEST):
        ax.text(0.5, 0.5, "Its values are beyond floating point.", ha="center")
        ax.set_axis_off()
        return ax
    look, x, y = stroke(index), witness.x, witness.y
    room = offsets[-1] / 3 or max(abs(x[0]) / 2, 1)
    span = (x[0] - room, x[-1] + room)
    labels = "margin m", "φ(m)"
    try:
        magnify = gap < 5 * VISIBLE * np.abs(y - witness.line(x) + np.ptp(y)).max()
        magnify |= gap < VISIBLE * np.abs(y).max() or room < 1e-4 * abs(x[0])
        if magnify:
            rows = _magnified(curve, witness, room)
    except UndecidedError:
        magnify = False
    if magnify:
        x, y, line = offsets, witness.gaps, np.zeros(2)
        span = rows[0, 0], rows[-1, 0]
        labels = _shifted(witness), f"φ(m) − {witness.kind.reference}"
        height = heights(rows[:, 1], y)
    else:
        rows, line = curve.sample(span, near=x.tolist()), witness.line(np.array(span))
        level = witness.line(x[:1])[0]
        height = tuple(level + np.array(heights(rows[:, 1] - level, y - level)))
    ax.plot(rows[:, 0], clipped(rows[:, 1], height), **look, label=curve.label)
    ax.plot(span, line, color=GREY, linewidth=0.9, label=witness.kind.reference)
    ax.plot(x, y, **witness.look(look["color"]), gid=witness.name)
    ax.set(xlim=span, ylim=height)
    ax.ticklabel_format(scilimits=(-3, 4), useMathText=True)
    ax.locator_params(nbins=5)
    return finish(ax, *labels, below=True)


def _magnified(curve: Curve, witness: Witness, room: float) -> Floats:
    """Rows of (offset, excess). Around a lone point, the range closes in until the dip shows."""
    gap, offsets = np.abs(witness.gaps).max(), witness.offsets
    for _ in range(80 if len(offsets) == 1 else 0):
        if np.abs(witness.excess(np.array([-room, room]))).min() < 4 * gap:
            break
        room /= 2
    x = np.union1d(np.linspace(-room, offsets[-1] + room, 161), offsets)
    rows = np.column_stack([x, witness.excess(x)])
    jumps = [corner.at - witness.x[0] for corner in curve.corners() if corner.jump]
    breaks = [np.searchsorted(x, at, side) for at in jumps if x[0] < at < x[-1] for side in _SIDES]
    return np.insert(rows, np.array(breaks, dtype=int), np.nan, axis=0)


_SIDES: Any = ("left", "right")


def _shifted(witness: Witness) -> str:
    first, start = witness.points[0], witness.x[0]
    if start == 0:
        return "margin m"
    size = pretty(-first if start < 0 else first)
    return f"m {'+' if start < 0 else '−'} {f'({size})' if first.is_Add else size}"


def clipped(values: Floats, height: Span) -> Floats:
    """Values far off the picture, even infinite ones, brought to where they can be drawn."""
    reach = 1000 * (height[1] - height[0])
    return values.clip(height[0] - reach, height[1] + reach)
