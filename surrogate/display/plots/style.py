"""What all the plots share. Colour never carries a meaning alone: dashes or markers repeat it."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from surrogate.errors import SurrogateError

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's colours for colour-blind readers, less the yellow, which is faint on white."""
DASHES = ((), (2.6, 1.4), (1, 1.2), (9, 1.5, 1.5, 1.5), (8, 2), (3, 1, 1, 1, 1, 1))
WIDTHS = (2, 3, 2.4, 1.3, 2.4, 2)
"""Where two losses coincide, the one underneath still shows."""
GREY, PALE = "#555555", "#c4c4c4"
SIZE = (6.4, 4.2)
OURS = "surrogate"
"""The id of a figure that we made, and so may resize."""


def stroke(index: int) -> dict[str, Any]:
    """The look of one line among several. The first 42 all differ."""
    colour, dashes = COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)]
    width = WIDTHS[index % len(WIDTHS)]
    return {"color": colour, "linestyle": (0, dashes) if dashes else "-", "linewidth": width}


def dots(colour: str, marker: str = "o", size: float = 6, **more: Any) -> dict[str, Any]:
    """The look of points that no line joins."""
    return {"color": colour, "marker": marker, "ms": size, "ls": "", "zorder": 3} | more


def literal(text: object) -> str:
    """Text that Matplotlib will not read as mathematics, nor hide for a leading underscore."""
    return str(text).replace("$", r"\$").replace("_", "\u2009_", str(text).startswith("_"))


def new_axes(ax: Axes | None) -> Axes:
    """The axes given, or new ones from pyplot, which a notebook or `plt.show()` will show."""
    if ax is None:
        from matplotlib import pyplot  # Choosing a backend is slow, and files do not need one.

        _, ax = pyplot.subplots(figsize=SIZE, layout="constrained", gid=OURS)
    if not isinstance(ax, Axes):
        raise SurrogateError(f"ax is {ax!r:.60}, but it must be one Axes; pass figure.gca().")
    return ax


def finish(ax: Axes, xlabel: str, ylabel: str, below: bool = False) -> Axes:
    """Label the axes, and add a legend: where it hides least or, if it is large, below them."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.spines[["top", "right"]].set_visible(False)
    handles, labels = ax.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    if not entries:
        return ax
    longest = max(map(len, entries))
    inches = ax.bbox.width / ax.figure.dpi
    place: dict[str, Any] = {"loc": "best", "edgecolor": "none", "framealpha": 0.85}
    if below or longest > 6 * inches or len(entries) > 2 * inches:
        columns = max(int(16 * inches / (longest + 7)), 1)
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4.5}
        place |= {"ncols": columns, "frameon": False}
        if isinstance(figure := ax.figure, Figure) and figure.get_gid() == OURS:
            figure.set_figheight(figure.get_figheight() + 0.18 * math.ceil(len(entries) / columns))
    ax.legend(entries.values(), entries, fontsize="small", handlelength=3, **place)
    return ax
