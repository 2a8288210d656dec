"""Witnesses in pictures: marked on a loss, or each in a close-up of its own."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from functools import partial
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
from surrogate.display.plots.strokes import draw_curve, mark_corners, widened
from surrogate.display.plots.style import GREY, dots, finish, literal, new_axes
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
    "nonnegative": Kind("negative", "p", "bound"),
    "upper_bounds_zero_one": Kind("below 0/1", "v", "bound"),
}
VISIBLE = 0.02
"""The least gap that the eye can see, as a fraction of the picture's height."""
FINE = 1e-3
"""A range smaller than this, beside its own position, would need ticks with too many digits."""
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
        self.gap = float(np.abs(self.gaps).max())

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

    def margins(self, offsets: Floats) -> list[Fraction]:
        """The first point plus each offset, which floats may be too coarse to tell apart."""
        with allowance(SECONDS_TO_EVALUATE), ctx.workprec(BITS):
            mantissa, exponent = self._x[0].mid().man_exp()
        origin = int(mantissa) * Fraction(2) ** int(exponent)
        return [origin + Fraction(offset) for offset in offsets.tolist()]

    def excess(self, offsets: Floats) -> Floats:
        """φ minus the line at those margins, however many digits cancel."""
        with allowance(SECONDS_TO_EVALUATE), ctx.workprec(BITS):
            value = partial(self.loss.shape.enclose, bits=BITS // 2)
            gaps = [value(x) - self._line(ball(number(x), BITS)) for x in self.margins(offsets)]
            return np.array([float(gap) for gap in gaps])

    @property
    def offsets(self) -> Floats:
        """The distance of each point from the first."""
        with allowance(SECONDS_TO_EVALUATE), ctx.workprec(BITS):
            return np.array([float(x - self._x[0]) for x in self._x])

    def is_within(self, span: Span, height: Span) -> bool:
        return _within(self.x, span) and _within(self.y, height)

    def is_clear(self, span: Span, height: Span) -> bool:
        """Whether a picture with these ranges shows what is wrong."""
        apart = np.diff(self.x).min(initial=np.inf) > VISIBLE / 2 * (span[1] - span[0])
        tall = self.gap > VISIBLE * (height[1] - height[0])
        return bool(self.is_within(span, height) and apart and tall)

    def look(self, colour: str) -> dict[str, Any]:
        """A frame around the point, through which a kink or the end of a jump still shows."""
        return dots(colour, self.kind.marker, 10, mfc="none", mew=1.3)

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
    >>> plot_witness("ramp", "convex", ax=Figure().subplots()).get_title("right")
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
        member = member.at(verdict.setting)
    return close_up(new_axes(ax), read_curves([member])[0], Witness(member, name, verdict.witness))


def close_up(ax: Axes, curve: Curve, witness: Witness, index: int = 0) -> Axes:
    """Draw one witness on the scale of its own points."""
    points = ", ".join(map(pretty, witness.points))
    where = f": m = {points}" if len(points) < 30 else ""
    ax.set_title(literal(witness.kind.label + where), loc="right", fontsize="medium")
    if not (np.abs([*witness.x, *witness.y]).max() <= LARGEST and witness.gap >= 1 / LARGEST):
        ax.text(0.5, 0.5, "Its values are beyond floating point.", ha="center")
        ax.set_axis_off()
        return ax
    room = _room(witness)
    view = plain = _plain(curve, witness, room)
    if view.hides_the_gap:
        with suppress(UndecidedError):
            view = _magnified(curve, witness, room)
    span = widened((view.rows[0, 0], view.rows[-1, 0]))
    colour = draw_curve(ax, curve, view.rows, index, view.height)
    if view is plain:
        mark_corners(ax, curve, colour, span, view.height)
    ax.plot(span, view.line, color=GREY, linewidth=0.9, label=witness.kind.reference)
    ax.plot(*view.points, **witness.look(colour), gid=witness.name)
    ax.set(xlim=span, ylim=widened(view.height))
    ax.ticklabel_format(scilimits=(-3, 4), useMathText=True)
    ax.set_xlabel("", loc="center" if view is plain else "left")  # clear of the ticks' scale
    ax.locator_params(nbins=5)
    return finish(ax, *view.labels)


class _View(NamedTuple):
    rows: Floats
    points: tuple[Floats, Floats]
    line: Floats
    height: Span
    labels: tuple[str, str]
    hides_the_gap: bool = False


def _room(witness: Witness) -> float:
    """How far to look past the points. Around a lone one, close in until its dip has a width."""
    if len(witness.x) > 1:
        return float(witness.offsets[-1] / 4)
    room = max(abs(float(witness.x[0])) / 2, 1)
    with suppress(UndecidedError):
        for _ in range(80):
            if np.abs(witness.excess(np.array([-room, room]))).min() < 4 * witness.gap:
                break
            room /= 2
    return room


def _plain(curve: Curve, witness: Witness, room: float) -> _View:
    x, y = witness.x, witness.y
    span = widened((x[0] - room, x[-1] + room))
    rows, level = curve.sample(span, near=x.tolist()), witness.line(x[:1])[0]
    low, high = heights(rows[:, 1] - level, y - level)
    hidden = witness.gap < max(2 * VISIBLE * (high - low), FINE * abs(level))
    return _View(
        rows,
        (x, y),
        witness.line(np.array(span)),
        (level + low, level + high),
        ("margin m", "φ(m)"),
        bool(hidden or room < FINE * abs(x[0])),
    )


def _magnified(curve: Curve, witness: Witness, room: float) -> _View:
    """φ minus the line. Where the margins differ only in late digits, they are shifted too."""
    offsets, first, origin = witness.offsets, witness.points[0], witness.x[0]
    x = np.union1d(np.linspace(-room, offsets[-1] + room, 161), offsets)
    y = witness.excess(x)
    margins = witness.margins(x)
    jumps = [c.point for c in curve.corners(widened((origin + x[0], origin + x[-1]))) if c.jump]
    sides = [sum(jump.compare(margin) for jump in jumps) for margin in margins]
    breaks = np.flatnonzero(np.diff(sides)) + 1
    label = "margin m"
    if room < FINE * abs(origin):
        size = pretty(-first if origin < 0 else first)
        brief = len(size) < 16 and not first.is_Add
        label = f"m {'+' if origin < 0 else '−'} {size}" if brief else "m − first point"
        origin = 0
    return _View(
        np.insert(np.column_stack([origin + x, y]), breaks, np.nan, axis=0),
        (origin + offsets, witness.gaps),
        np.zeros(2),
        heights(y, witness.gaps),
        (label, f"φ(m) − {witness.kind.reference}"),
    )
