"""Losses and penalties side by side on one data set, against the best that a plane can do."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np

from surrogate.errors import SurrogateError
from surrogate.fitting.data import Data, Penalty, read_data, read_penalty
from surrogate.fitting.exact_data import TooLargeError
from surrogate.fitting.result import Fit, NoMinimizerError, NotCertifiedError
from surrogate.fitting.solve import solve
from surrogate.fitting.structure import require_convex
from surrogate.fitting.zero_one import ZeroOneFit, best_zero_one
from surrogate.losses.loss import Loss, as_loss

HEADINGS = ("loss", "penalty", "lam", "errors", "nonzeros", "support vectors", "objective")
TEXT_COLUMNS = 2


class Row(NamedTuple):
    """One fit. Where there is none, its figures are None and ``note`` says why."""

    loss: str
    penalty: str
    lam: float
    errors: int | None = None
    """The training rows with a margin of at most 0, to rounding."""
    nonzeros: int | None = None
    support_vectors: int | None = None
    objective: float | None = None
    fit: Fit | None = None
    note: str = ""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """A table of fits. It prints as text, and shows as HTML in a notebook."""

    rows: tuple[Row, ...]
    shape: tuple[int, ...]
    """The shape of X."""
    best: ZeroOneFit | None
    """A classifier with the fewest errors, if that was asked for and the data are small enough."""
    note: str = ""

    def __repr__(self) -> str:
        table = [HEADINGS, *self._cells()]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        table.insert(1, tuple("-" * width for width in widths))
        lines = [
            "  ".join(
                cell.ljust(width) if j < TEXT_COLUMNS else cell.rjust(width)
                for j, (cell, width) in enumerate(zip(cells, widths, strict=True))
            ).rstrip()
            for cells in table
        ]
        return "\n".join([self._title(), *lines, *(fill(note, 80) for note in self._notes())])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Iterable[str]) -> str:
            return "".join(
                f'<{tag} style="text-align: {"left" if j < TEXT_COLUMNS else "right"}">'
                f"{escape(cell)}</{tag}>"
                for j, cell in enumerate(cells)
            )

        body = "".join(f"<tr>{line('td', cells)}</tr>" for cells in self._cells())
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._notes())
        return (
            f"<table><caption>{self._title()}</caption><thead><tr>{line('th', HEADINGS)}</tr>"
            f"</thead><tbody>{body}</tbody></table>{notes}"
        )

    def _title(self) -> str:
        n, d = self.shape
        return f"Training fits on {n:,} rows and {d:,} feature{'s' * (d != 1)}"

    def _cells(self) -> list[tuple[str, ...]]:
        cells = [
            (row.loss, row.penalty, *map(_figure, row[TEXT_COLUMNS : len(HEADINGS)]))
            for row in self.rows
        ]
        if self.best is not None:
            cells.append(("best 0/1", "", "", str(self.best.errors), "", "", ""))
        return cells

    def _notes(self) -> list[str]:
        notes = [f"{r.loss}, {r.penalty}, lam {r.lam:g}: {r.note}" for r in self.rows if r.note]
        return [*notes, self.note] if self.note else notes


def _figure(value: Any) -> str:
    return "-" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def compare(
    X: Any,
    y: Any,
    losses: Any = ("hinge", "squared_hinge", "logistic", "squared"),
    penalties: Any = ("l1", "l2"),
    lam: Any = 1.0,
    *,
    zero_one: bool = True,
) -> Comparison:
    """Fit every loss under every penalty and λ, and count errors, nonzeros and support vectors.

    Each of ``losses``, ``penalties`` and ``lam`` is one value or several. With ``zero_one``, the
    fewest errors of any affine classifier stand beside them, where the data are small enough.

    >>> compare([0, 1, 2, 3], [-1, 1, -1, 1], "hinge", "l2")
    Training fits on 4 rows and 1 feature
    loss      penalty  lam  errors  nonzeros  support vectors  objective
    --------  -------  ---  ------  --------  ---------------  ---------
    hinge     l2         1       2         1                4    2.88889
    best 0/1                     1
    """
    data = read_data(X, y)
    losses = [as_loss(loss) for loss in _several(losses, "losses")]
    for loss in losses:
        require_convex(loss)
    strengths = _several(lam, "lam")
    chosen = dict.fromkeys(
        (str(getattr(penalty, "name", penalty)).lower(), read_penalty(penalty, strength))
        for penalty in _several(penalties, "penalties")
        for strength in strengths
    )
    rows = tuple(_row(data, loss, name, penalty) for loss in losses for name, penalty in chosen)
    try:
        return Comparison(rows, data.X.shape, best_zero_one(X, y) if zero_one else None)
    except TooLargeError:
        note = "The best 0/1 count is left out: these data are past the limit of best_zero_one."
        return Comparison(rows, data.X.shape, None, note)


def _several(values: Any, name: str) -> list[Any]:
    if isinstance(values, str) or not np.iterable(values):
        return [values]
    listed = list(values)
    if not listed:
        raise SurrogateError(f"{name} is empty, so there is nothing to compare; give one or more.")
    return listed


def _row(data: Data, loss: Loss, name: str, penalty: Penalty) -> Row:
    row = Row(loss.name, name, max(penalty))
    try:
        fit = solve(data, loss, penalty)
    except (NoMinimizerError, NotCertifiedError) as error:
        return row._replace(note=str(error))
    # A point on the boundary is an error, whichever way its score was rounded.
    rounding = 1e-12 * (1 + np.abs(data.X) @ np.abs(fit.beta) + abs(fit.beta0))
    return row._replace(
        errors=int(np.count_nonzero(fit.margins <= rounding)),
        nonzeros=int(np.count_nonzero(fit.beta)),
        support_vectors=len(fit.support),
        objective=fit.objective,
        fit=fit,
    )
