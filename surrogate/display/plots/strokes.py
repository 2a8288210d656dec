"""Drawing one curve: its samples, its corners, and ranges that floats can hold."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from surrogate.display.plots.curves import Curve, Floats, Span
from surrogate.display.plots.style import dots, stroke

Keys = dict[str, dict[str, Any]]
"""The look of each marker used, by what it means."""


def draw_curve(ax: Axes, curve: Curve, rows: Floats, index: int, height: Span) -> str:
    """Draw the samples, unjoined if a jump might lie between them, and return their colour."""
    look = stroke(index)
    if not curve.is_known((rows[0, 0], rows[-1, 0])):
        look |= {"linestyle": "", "marker": ".x+"[index % 3], "markersize": 2.5}
    ax.plot(rows[:, 0], clipped(rows[:, 1], height), **look, label=curve.label)
    return str(look["color"])


def mark_corners(ax: Axes, curve: Curve, colour: str, span: Span, height: Span) -> Keys:
    """A diamond at each kink. At a jump, a dot for the value and a ring for each limit."""
    keys = {}
    for corner in curve.corners(span):
        if corner.jump:
            ends = clipped(np.array(corner.limits), height)
            ax.plot([corner.at] * 2, ends, **dots(colour, mfc="white"), gid="limits")
        look = dots(colour, zorder=4) if corner.jump else dots(colour, "D", 5, zorder=4)
        value = clipped(np.array([corner.value]), height)
        ax.plot(corner.at, value, **look, gid="jump" if corner.jump else "kink")
        keys["value at a jump" if corner.jump else "kink"] = look
    return keys


def clipped(values: Floats, height: Span) -> Floats:
    """Values far off the picture, even infinite ones, brought to where they can be drawn."""
    reach = 1000 * (height[1] - height[0])
    return values.clip(height[0] - reach, height[1] + reach)


def widened(span: Span) -> Span:
    """The range, or one just wide enough for floats to tell its ends apart."""
    least = 1e-12 * abs(span[0])
    return span if span[1] - span[0] > least else (span[0] - least, span[1] + least)
