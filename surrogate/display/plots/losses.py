"""Plots of losses: their graphs, their subdifferentials and their ψ-transforms."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from surrogate.display.plots import witnesses as evidence
from surrogate.display.plots.curves import (
    EVERYWHERE,
    LARGEST,
    Curve,
    Floats,
    Span,
    heights,
    read_curves,
)
from surrogate.display.plots.strokes import Keys, clipped, draw_curve, mark_corners
from surrogate.display.plots.style import GREY, PALE, dots, finish, new_axes, stroke
from surrogate.display.plots.witnesses import Witness
from surrogate.errors import SurrogateError
from surrogate.losses.loss import Loss, as_loss

PSI_SECONDS = 1.0
"""A ψ-transform is refined until it looks smooth, or has had this much processor time."""


def plot_losses(
    *losses: Any, ax: Axes | None = None, span: Span | None = None, witnesses: bool = True
) -> Axes:
    """Draw each loss φ(m) against the 0/1 step, with its kinks, jumps and witnesses marked.

    The range of margins suits the losses, unless `span` gives it as (from, to). A loss with
    free parameters is drawn at up to three allowed values.

    >>> from matplotlib.figure import Figure
    >>> ax = plot_losses("hinge", "logistic", ax=Figure().subplots())
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['0/1 loss', 'hinge', 'logistic', 'kink', 'witness: below 0/1']
    """
    curves, span = read_curves(losses), _read_span(span)
    found = [evidence.witnesses(curve.loss) if witnesses else [] for curve in curves]
    ax = new_axes(ax)
    draw_losses(ax, curves, found, span)
    return ax


def draw_losses(
    ax: Axes, curves: Sequence[Curve], found: Sequence[Sequence[Witness]], span: Span | None = None
) -> None:
    """Draw curves, and for each the witnesses that were found."""
    near = [[x for witness in each for x in witness.x.tolist()] for each in found]
    marks = [curve.landmarks(more) for curve, more in zip(curves, near, strict=True)]
    span = span or _common_span(curves, marks)
    samples = [curve.sample(span, near=more) for curve, more in zip(curves, near, strict=True)]
    needed = [1.0]
    for curve, margins, rows in zip(curves, marks, samples, strict=True):
        needed += curve.loss([x for x in margins if span[0] <= x <= span[1]]).tolist()
        needed += [y for corner in curve.corners(span) for y in (corner.value, *corner.limits)]
        needed.append(rows[np.nanargmin(np.abs(rows[:, 1])), 1])
    level = max(1, *(abs(curve.loss(0.0)) for curve in curves))
    height = heights(np.concatenate(samples)[:, 1], needed, level)

    (step,) = read_curves([as_loss("zero_one")])
    ax.plot(*step.sample(span).T, color=PALE, lw=5, solid_capstyle="butt", label="0/1 loss")
    ax.plot([0, 0], [0, 1], color=PALE, linewidth=0.8)
    keys: Keys = {}
    outside = []
    for index, (curve, rows) in enumerate(zip(curves, samples, strict=True)):
        colour = draw_curve(ax, curve, rows, index, height)
        keys |= mark_corners(ax, curve, colour, span, height)
        outside += _corners_outside(curve, span)
        for witness in found[index]:
            label = witness.kind.label
            if witness.is_within(span, height):
                witness.mark(ax, colour)
                keys[f"witness: {label}"] = witness.look(colour) | {"ms": 7}
            else:
                outside.append(f"{label} at {_short(witness.x[len(witness.x) // 2])}")
    _close(ax, span, height, keys, outside)
    finish(ax, "margin m = y·f(x)", "loss φ(m)")


def plot_subdifferential(*losses: Any, ax: Axes | None = None, span: Span | None = None) -> Axes:
    """Draw ∂φ(m): the derivative, and at a convex kink the whole interval of slopes.

    The set is empty at a concave kink and at a jump, which open circles show.

    >>> from matplotlib.figure import Figure
    >>> ax = plot_subdifferential("hinge", ax=Figure().subplots())
    >>> [line.get_xydata().tolist() for line in ax.lines if line.get_gid() == "interval"]
    [[[1.0, -1.0], [1.0, 0.0]]]
    """
    curves = read_curves(losses)
    marks = [curve.landmarks() for curve in curves]
    span = _read_span(span) or _common_span(curves, marks)
    samples = [curve.sample(span, order=1) for curve in curves]
    needed = []
    for curve, rows in zip(curves, samples, strict=True):
        needed += [slope for corner in curve.corners(span) for slope in corner.slopes]
        slopes = rows[np.abs(rows[:, 1]) <= LARGEST, 1]
        if (slopes := slopes[slopes != 0]).size:
            needed.append(np.quantile(slopes, 0.5, method="nearest"))
        needed.append(curve.loss.subgradient(float(np.clip(0, *span))))
    height = heights(np.concatenate(samples)[:, 1], needed)

    ax = new_axes(ax)
    ax.axhline(0, color=PALE, linewidth=0.8)
    keys: Keys = {}
    for index, (curve, rows) in enumerate(zip(curves, samples, strict=True)):
        colour = draw_curve(ax, curve, rows, index, height)
        for corner in curve.corners(span):
            x, ends = [corner.at] * 2, clipped(np.array(corner.slopes), height)
            if not corner.convex:
                keys["no subgradient"] = dots(colour, mfc="white")
                ax.plot(x, ends, **dots(colour, mfc="white"), gid="empty")
            else:
                keys["every slope between"] = dots(colour, size=5, ls="-")
                ax.plot(x, ends, **stroke(index), marker="o", ms=5, gid="interval")
    _close(ax, span, height, keys, [x for c in curves for x in _corners_outside(c, span)])
    return finish(ax, "margin m", "subdifferential ∂φ(m)")


def plot_psi(*losses: Any, ax: Axes | None = None) -> Axes:
    """Draw each ψ-transform on [0, 1]: the least excess φ-risk at an excess 0/1 risk of θ.

    >>> from matplotlib.figure import Figure
    >>> theta, psi = plot_psi("squared", ax=Figure().subplots()).lines[0].get_data()
    >>> bool(np.allclose(psi, theta**2))
    True
    """
    return draw_psi(dict(enumerate(read_curves(losses))), ax)


def draw_psi(curves: Mapping[int, Curve], ax: Axes | None) -> Axes:
    """Draw each curve's transform in the style of its index."""
    samples = {index: psi_samples(curve.loss) for index, curve in curves.items()}
    ax = new_axes(ax)
    for index, (rows, smooth) in samples.items():
        ax.plot(*rows.T, **stroke(index), marker="" if smooth else ".", label=curves[index].label)
    top = max(rows[-1, 1] for rows, _ in samples.values()) or 1
    ax.set(xlim=(0, 1), ylim=(-0.03 * top, 1.03 * top))
    return finish(ax, "excess 0/1 risk θ", "least excess φ-risk ψ(θ)")


@lru_cache(maxsize=64)
def psi_samples(loss: Loss) -> tuple[Floats, bool]:
    """Rows of (θ, ψ), and whether time allowed enough of them.

    ψ is convex, so a stretch whose midpoint is near its chord is near it throughout.
    """
    from surrogate.theory.bayes import psi  # It is slow to import, and `--plot` does not need it.

    deadline = time.thread_time() + PSI_SECONDS
    known = {theta: float(psi(loss, theta)) for theta in (0.0, 1.0)}
    if not known[1] <= LARGEST:
        raise SurrogateError(f"ψ of {loss} is too large for floating point; scale the loss down.")
    rough = [(0.0, 1.0)]
    while rough and (len(known) < 5 or time.thread_time() < deadline):
        a, b = rough.pop(0)
        middle = (a + b) / 2
        known[middle] = float(psi(loss, middle))
        if (known[a] + known[b]) / 2 - known[middle] > known[1] / 500:
            rough += [(a, middle), (middle, b)]
    return np.array(sorted(known.items())), not rough


def _read_span(span: Any) -> Span | None:
    if span is None:
        return None
    try:
        lo, hi = map(float, span)
    except (TypeError, ValueError):
        lo = hi = 0
    if not -LARGEST <= lo < hi <= LARGEST:
        raise SurrogateError(
            f"span is {span!r}, but it must be two finite margins in order, such as (-2, 3)."
        )
    return lo, hi


def _common_span(curves: Sequence[Curve], marks: Sequence[Sequence[float]]) -> Span:
    spans = [curve.span(margins) for curve, margins in zip(curves, marks, strict=True)]
    return min(lo for lo, _ in spans), max(hi for _, hi in spans)


def _short(x: float) -> str:
    return f"{x:.4g}".replace("e+0", "e").replace("e+", "e").replace("-", "−")


def _corners_outside(curve: Curve, span: Span) -> list[str]:
    if not curve.is_known(EVERYWHERE):
        return []
    far = [corner for corner in curve.corners() if not span[0] <= corner.at <= span[1]]
    return [f"{'jump' if corner.jump else 'kink'} at {_short(corner.at)}" for corner in far]


def _close(ax: Axes, span: Span, height: Span, keys: Keys, outside: list[str]) -> None:
    """Set the ranges, explain the markers, and name what lies beyond the picture."""
    ax.set(xlim=span, ylim=height)
    ax.ticklabel_format(scilimits=(-3, 5), useMathText=True)
    for label, look in keys.items():
        look["color"] = GREY
        ax.plot([], [], **look, label=label)
    if outside := list(dict.fromkeys(outside)):
        lines = outside[:2] + [f"and {len(outside) - 2} more"] * (len(outside) > 2)
        ax.set_title("Out of view: " + ",\n".join(lines), loc="right", fontsize="small", color=GREY)
