"""A loss, or one of its derivatives, in floating point.

Each margin gets the first of these that is accurate there:

1. a stable form of the whole loss (``stable``);
2. a NumPy program for its piece, with a running error bound (``programs``);
3. a Taylor polynomial from Arb, where the program cancels (``expansions``);
4. Arb itself (``rounding``).
"""

import math
from typing import Any

import numpy as np

from surrogate.errors import SurrogateError
from surrogate.kernel.analysis import Analysis
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.cells import Cell
from surrogate.kernel.splitting import split
from surrogate.kernel.terms import number
from surrogate.losses.estimates import Floats
from surrogate.losses.pieces import SECONDS
from surrogate.losses.rounding import exactly, rounded
from surrogate.losses.stable import BLOCK, Form, stable_form
from surrogate.losses.tables import Table


class Evaluator:
    """The derivative of some order of a loss, elementwise."""

    def __init__(self, analysis: Analysis, order: int) -> None:
        self.form: Form
        with allowance(SECONDS):
            try:
                self.form = stable_form(analysis.cells, order) or Table(analysis.cells, order)
            except UndecidedError:
                self.form = _Windows(analysis, order)

    def __call__(self, margin: Any) -> Any:
        x = as_floats(margin)
        flat = x.ravel()
        out = np.empty(flat.size)
        with np.errstate(all="ignore"):
            for start in range(0, flat.size, BLOCK):
                self.form(flat[start : start + BLOCK], out[start : start + BLOCK])
        return out.reshape(x.shape) if x.ndim else float(out[0])


def as_floats(margin: Any) -> Floats:
    try:
        array = np.asarray(margin)
        if array.dtype.kind in "fiub":
            return array.astype(np.float64, copy=False)
        if array.dtype.kind == "O":
            return np.vectorize(float, otypes=[np.float64])(array)  # type: ignore[no-any-return]
    except (TypeError, ValueError, OverflowError):
        pass
    raise SurrogateError(
        f"The margin is {margin!r:.80}, but it must be a real number or an array of them; "
        "for an exact or symbolic value, use loss.expr."
    )


class _Windows:
    """For a loss such as |sin(m)|, which splits into pieces only a bounded stretch at a time."""

    def __init__(self, analysis: Analysis, order: int) -> None:
        self.analysis, self.order = analysis, order
        self.tables: dict[int, Table | None] = {}

    def __call__(self, x: Floats, out: Floats) -> None:
        out[:] = math.nan
        windows = np.floor(x / 4)
        for window in np.unique(windows[np.isfinite(x)]).tolist():
            members = windows == window
            values = np.empty(members.sum())
            if table := self.table(int(window)):
                table(x[members], values)
            else:
                values[:] = [self.pointwise(point) for point in x[members].tolist()]
            out[members] = values

    def table(self, window: int) -> Table | None:
        if window not in self.tables:
            stretch = Cell(number(4 * window - 1), number(4 * window + 5))
            try:
                with allowance(SECONDS / 10):
                    cells = split(self.analysis.prover, self.analysis.expr, stretch)
                    self.tables[window] = Table(cells, self.order)
            except UndecidedError:
                self.tables[window] = None
        return self.tables[window]

    def pointwise(self, x: float) -> float:
        if self.order:
            raise UndecidedError(
                f"The loss could not be split into smooth pieces near m = {x}, so its slope there "
                "is not known; write it with simpler conditions."
            )
        with allowance(SECONDS):
            return rounded(self.analysis.value(exactly(x)))
