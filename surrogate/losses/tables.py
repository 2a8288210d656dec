"""Sending each margin to the piece that holds it, exactly, though its ends may not be doubles."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from surrogate.kernel.analysis import Joint, differentiate
from surrogate.kernel.budget import UndecidedError, allowance
from surrogate.kernel.cells import Cell
from surrogate.kernel.limits import limit
from surrogate.kernel.points import compare
from surrogate.losses.estimates import Floats
from surrogate.losses.pieces import SECONDS, PieceForm, turning_point
from surrogate.losses.rounding import exactly, nearest, rounded


class Table:
    """Sorts margins into slots: the doubles of one piece, or a single double such as a kink.

    A slot holds a function of its margins. Where that is constant, it is replaced by its value
    when it is first needed.
    """

    def __init__(self, cells: Sequence[Cell], order: int) -> None:
        slots: dict[float, Callable[[], float] | PieceForm] = {}  # by their first doubles
        slots[-math.inf] = partial(_limit, cells[0], order, -1)
        for index, cell in enumerate(cells):  # a cell that holds no double is overwritten
            first = _first_double(cell)
            if cell.is_point:
                slots[first] = partial(_at_end, cells[index - 1 : index + 2], order)
                continue
            term = differentiate(cell.term, order)
            if not term.varies:
                slots[first] = partial(rounded, term)
                continue
            turn = turning_point(term)
            if turn <= first:
                slots[first] = PieceForm(term, cell.lo, cell.hi, mirrored=False)
            elif compare(middle := exactly(turn), cell.hi) >= 0:
                slots[first] = PieceForm(term, cell.lo, cell.hi, mirrored=True)
            else:
                slots[first] = PieceForm(term, cell.lo, middle, mirrored=True)
                slots[turn] = PieceForm(term, middle, cell.hi, mirrored=False)
        slots[math.inf] = partial(_limit, cells[-1], order, 1)
        self.edges = np.array([*slots, math.nan][1:])  # NaN sorts last
        self.slots = dict(enumerate(slots.values()))
        self.values = np.full(len(slots) + 1, math.nan)

    def __call__(self, x: Floats, out: Floats) -> None:
        where = self.edges.searchsorted(x, side="right")
        pieces = []
        for index in np.bincount(where).nonzero()[0].tolist():
            slot = self.slots.get(index)
            if isinstance(slot, PieceForm):
                pieces.append((index, slot))
            elif slot is not None:
                with allowance(SECONDS):
                    self.values[index] = slot()
                self.slots.pop(index, None)
        self.values.take(where, out=out, mode="clip")
        for index, piece in pieces:
            members = (where == index).nonzero()[0]
            out[members] = piece(x[members])


def _first_double(cell: Cell) -> float:
    """The least double that is not left of the cell."""
    x = nearest(cell.lo)
    if math.isinf(x):
        return math.nextafter(x, math.inf)
    side = compare(exactly(x), cell.lo)
    return x if side > 0 or (side == 0 and cell.is_point) else math.nextafter(x, math.inf)


def _limit(cell: Cell, order: int, end: int) -> float:
    """The limit at the left (−1) or right (+1) end of a piece, or NaN if there is none."""
    try:
        return nearest(
            limit(differentiate(cell.term, order), cell.hi if end > 0 else cell.lo, -end)
        )
    except UndecidedError:
        return math.nan


def _at_end(around: Sequence[Cell], order: int) -> float:
    """The value, slope or curvature to report at the point between two pieces."""
    before, point, after = around
    if order == 0:
        return rounded(point.value)
    if order == 2:
        return _limit(after, order, -1)
    left, right = Joint(before, point, after).slopes
    if left is None or right is None:
        return math.nan
    return sorted([0.0, nearest(left), nearest(right)])[1]
