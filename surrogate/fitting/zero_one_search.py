"""The signs sᵢ = sign(vᵢ·w) that maximise Σ gainᵢ·sᵢ over all w, for integer vectors vᵢ.

The planes vᵢ·w = 0 cut space into cells, and every cell has a wall. So the search tries each
plane as a wall: it solves the same problem within that plane, one dimension down, and then steps
off it to the better side. Rows parallel to vᵢ vanish in the plane, and that step decides them,
which is all that degenerate data need. Every cell can be reached through walls taken in increasing
order (take the first wall each time), so sets of walls are tried rather than sequences.

Every decision is made in integers. Floats only skip walls that provably cannot win.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

Integers = NDArray[Any]
"""An array of Python's integers, which cannot overflow."""
Counts = NDArray[np.int64]

BLOCK = 2**15
"""How many projected rows are screened at a time."""


class Cell(NamedTuple):
    score: int
    signs: Counts


def best_cell(V: Integers, gain: Counts) -> Counts:
    """The best signs. The rows of V are nonzero, and its columns independent.

    >>> V = np.array([[0, 1], [1, 1], [3, 1]], dtype=object)
    >>> best_cell(V, np.array([2, -3, 1]))
    array([ 1, -1, -1])
    """
    cell = _search(V, gain, first=0, divisor=1, to_beat=-1)
    assert cell is not None
    return cell.signs


def eliminate(V: Integers, row: int, divisor: int) -> tuple[Integers, int, int]:
    """V within the plane of one of its rows, with the column that went and the pivot's size.

    This is one step of fraction-free elimination: the last pivot divides every entry.
    """
    gone = int(np.flatnonzero(V[row])[0])
    pivot = V[row] if V[row, gone] > 0 else -V[row]
    kept = np.arange(V.shape[1]) != gone
    inside = (V[:, kept] * pivot[gone] - np.outer(V[:, gone], pivot[kept])) // divisor
    return inside, gone, pivot[gone]


def _search(V: Integers, gain: Counts, first: int, divisor: int, to_beat: int) -> Cell | None:
    """The best cell among those whose walls come from row `first` on, if it beats `to_beat`."""
    if V.shape[1] <= 2:
        cell = _sweep(V, gain)
        return cell if cell.score > to_beat else None
    best = None
    for row, ceiling in _walls(V, gain, first):
        if ceiling <= to_beat:
            break
        inside, gone, pivot = eliminate(V, row, divisor)
        alive = (inside != 0).any(axis=1)
        if not alive[first:row].all():
            continue  # An earlier candidate has the same plane.
        signs = np.where(V[:, gone] > 0, 1, -1)
        tilt = int(gain[~alive] @ signs[~alive])
        after = int(alive[:row].sum())
        found = _search(inside[alive], gain[alive], after, pivot, to_beat - abs(tilt))
        if found is not None:
            signs *= -1 if tilt < 0 else 1
            signs[alive] = found.signs
            to_beat = found.score + abs(tilt)
            best = Cell(to_beat, signs)
    return best


def _walls(V: Integers, gain: Counts, first: int) -> Iterator[tuple[int, int]]:
    """The rows that can be the next wall, with bounds on their scores, the highest first."""
    n, width = V.shape
    rows = np.arange(first, n - width + 1)  # A cell has at least `width` walls.
    ceilings = np.full(len(rows), np.abs(gain).sum())
    if width == 3:
        U = (V / np.abs(V).max(axis=1, keepdims=True)).astype(np.float64)
        U /= np.linalg.norm(U, axis=1, keepdims=True)
        size = max(1, BLOCK // n)
        for start in range(0, len(rows), size):
            ceilings[start : start + size] = _ceilings(U, gain, rows[start : start + size])
    order = np.argsort(-ceilings, kind="stable")
    return zip(rows[order].tolist(), ceilings[order].tolist(), strict=True)


def _ceilings(U: NDArray[np.float64], gain: Counts, rows: NDArray[np.intp]) -> Counts:
    """For each of `rows`, a bound on the score of any cell with that wall. U has unit rows.

    Within the wall, each row is right on half of a circle. Its two coordinates there are off by
    less than 1e-14, so its angle is off by less than 1e-13/length, and its arc is widened by that
    at both ends. A row too short to have an angle counts as right everywhere.
    """
    U = U * np.where(gain < 0, -1.0, 1.0)[:, None]
    weight = np.abs(gain)
    x, y, z = (U[rows] * np.copysign(1.0, U[rows, 2:])).T
    # Coordinates in an orthonormal basis of each wall, which a reflection gives.
    a = np.column_stack([1 - x * x / (1 + z), -x * y / (1 + z), -x]) @ U.T
    b = np.column_stack([-x * y / (1 + z), 1 - y * y / (1 + z), -y]) @ U.T
    length = np.abs(a) + np.abs(b)
    short = length < 1e-12
    slack = 1e-13 / np.maximum(length, 1e-12)
    turns = np.arctan2(b, a) / (2 * np.pi)
    ends = np.concatenate([turns - slack, turns + slack + 0.5], axis=1)
    ends -= np.floor(ends)
    n = len(U)
    covering = (short | (ends[:, n:] < ends[:, :n])) @ weight
    changes = np.where(short, 0, weight)
    changes = np.concatenate([changes, -changes], axis=1)
    right = np.take_along_axis(changes, ends.argsort(axis=1), axis=1).cumsum(axis=1).max(axis=1)
    ceilings: Counts = 2 * (covering + right) - weight.sum()
    return ceilings


def _sweep(V: Integers, gain: Counts) -> Cell:
    """The best cell in one or two dimensions: turn w through half a circle, or take -w."""
    a, b = V[:, 0], V[:, -1]
    signs = np.where(np.where(b != 0, b, a) > 0, 1, -1)
    angle = {i: fmpq(a[i], b[i]) for i in np.flatnonzero(b).tolist()}
    key = angle.__getitem__
    crossed = [list(tied) for _, tied in groupby(sorted(angle, key=key), key=key)]
    changes = (-2 * gain * signs).tolist()
    scores = np.cumsum([gain @ signs, *(sum(changes[i] for i in tied) for tied in crossed)])
    stop = int(np.abs(scores).argmax())
    signs[[i for tied in crossed[:stop] for i in tied]] *= -1
    return Cell(abs(int(scores[stop])), -signs if scores[stop] < 0 else signs)
