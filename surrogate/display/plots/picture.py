"""Pictures as the bytes of a file. They need no pyplot, and ignore the user's Matplotlib style."""

from collections.abc import Callable, Sequence
from io import BytesIO
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from surrogate.display.plots.curves import Curve, read_curves
from surrogate.display.plots.losses import draw_losses
from surrogate.display.plots.style import OURS, SIZE
from surrogate.display.plots.witnesses import Witness, close_up, witnesses
from surrogate.errors import SurrogateError
from surrogate.theory.report import Report

FORMATS: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None},
}
"""The formats, and the metadata to leave out so that the same picture is the same file."""
MOST_CLOSE_UPS = 6


def picture_format(suffix: str) -> str:
    """The format that a file's suffix asks for."""
    name = suffix.lower().removeprefix(".")
    if name not in FORMATS:
        found = f"the suffix {suffix!r}" if suffix else "no suffix"
        raise SurrogateError(
            f"The picture's file name has {found}; end it with .png, .svg or .pdf."
        )
    return name


def render(
    draw: Callable[[Figure], object], suffix: str, size: tuple[float, float] = SIZE
) -> bytes:
    """A file of whatever `draw` puts on a new figure."""
    name, file = picture_format(suffix), BytesIO()
    with style.context(["default", {"svg.hashsalt": "surrogate", "pdf.fonttype": 42}]):
        figure = Figure(size, layout="constrained", gid=OURS)
        draw(figure)
        figure.savefig(file, format=name, dpi=150, metadata=FORMATS[name])
    return file.getvalue()


def picture(reports: Sequence[Report], suffix: str) -> bytes:
    """The losses against the 0/1 step, and below it a close-up of each witness too fine to see.

    >>> from surrogate.theory.report import check
    >>> picture([check("hinge")], ".png")[:4]
    b'\\x89PNG'
    """
    return render(lambda figure: _draw(figure, read_curves(reports)), suffix)


def _draw(figure: Figure, curves: Sequence[Curve]) -> None:
    found = [witnesses(curve.loss) for curve in curves]
    main = figure.add_subplot()
    draw_losses(main, curves, found)
    unclear = _unclear(main, found)[:MOST_CLOSE_UPS]
    rows = (len(unclear) + 1) // 2
    heights = [SIZE[1]] + [2.2] * rows
    grid = figure.add_gridspec(len(heights), 2, height_ratios=heights)
    main.set_subplotspec(grid[0, :])
    for place, (index, witness) in enumerate(unclear):
        last_alone = place == len(unclear) - 1 and place % 2 == 0
        cell = grid[1 + place // 2, slice(None) if last_alone else place % 2]
        label = curves[index].label if len(curves) > 1 else ""
        named = Curve(witness.loss, label if len(label) < 16 else "")
        close_up(figure.add_subplot(cell), named, witness, index)
    figure.set_figheight(figure.get_figheight() + 2.6 * rows)


def _unclear(ax: Axes, found: Sequence[Sequence[Witness]]) -> list[tuple[int, Witness]]:
    return [
        (index, witness)
        for index, each in enumerate(found)
        for witness in each
        if not witness.is_clear(ax.get_xlim(), ax.get_ylim())
    ]
