"""Hypothesis strategies for margins, data sets, distributions and losses.

Each strategy constructs what it promises and never filters, so no example is wasted. Data sets
shrink towards two points with small integer features, which a reader can check by hand.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from surrogate.errors import SurrogateError

if TYPE_CHECKING:
    from surrogate.losses.loss import Loss, LossLike

__all__ = [
    "Dataset",
    "Distribution",
    "balanced_datasets",
    "convex_losses",
    "datasets",
    "degenerate_datasets",
    "finite_distributions",
    "lambdas",
    "margins",
    "orthogonal_datasets",
    "separable_datasets",
]

T = TypeVar("T")
Array = NDArray[np.float64]
Size = int | tuple[int, int]  # exactly this many, or an inclusive range

SMALL_INTEGERS = st.integers(-5, 5)


class Dataset(NamedTuple):
    """Features `X` of shape (n, d), and labels `y` of ±1 in which both classes occur."""

    X: Array
    y: Array


class Distribution(NamedTuple):
    """The exact probability of each of a few points x, and η(x) = Pr(y = +1 | x) there."""

    probabilities: tuple[Fraction, ...]
    etas: tuple[Fraction, ...]


def _bounds(name: str, size: Size, least: int) -> tuple[int, int]:
    low, high = size if isinstance(size, tuple) and len(size) == 2 else (size, size)
    if not (isinstance(low, int) and isinstance(high, int) and least <= low <= high):
        raise SurrogateError(
            f"{name} is {size!r}, but it must be a whole number, or a range (low, high) of them, "
            f"of at least {least}. Try {name}=({least}, {least + 6})."
        )
    return low, high


@st.composite
def _built(draw: st.DrawFn, build: Callable[..., T], *parts: st.SearchStrategy[Any]) -> T:
    """Like `st.builds`, but a failure shows the value itself, and not a call to `build`."""
    return build(*map(draw, parts))


def margins(loss: LossLike = "hinge", *, bound: float = 1e308) -> st.SearchStrategy[float]:
    """Finite margins in [−bound, bound], aimed at the places where a loss goes wrong.

    They fall on 0, on the ends of the pieces of `loss` (its kinks and jumps), on the floats next
    to those, on simple fractions, and far out in both tails, where exponentials overflow.

    >>> from hypothesis import find
    >>> find(margins("max(0, 3/10 - m)"), lambda m: abs(m - 0.3) < 1e-9)
    0.3
    """
    from surrogate.losses.loss import as_loss

    if not 0 < bound < math.inf:
        raise SurrogateError(f"bound is {bound!r}, but must be positive and finite. Try 700.")
    return _margins(as_loss(loss), bound)


@lru_cache(maxsize=256)  # so that a test can afford to ask for it again in each example
def _margins(loss: Loss, bound: float) -> st.SearchStrategy[float]:
    ends = [0.0, *(float(piece.hi) for piece in loss.shape.pieces[:-1])]
    ends = [end for end in dict.fromkeys(ends) if abs(end) <= bound]
    beside = [math.nextafter(end, side) for end in ends for side in (-bound, bound)]
    near = min(bound, 8)
    quarters = st.integers(-int(4 * near), int(4 * near)).map(lambda k: k / 4)
    # Float64 loses 1 + exp(-m) at 37, overflows exp(m) at 710 and underflows exp(-m) at 746.
    far = sorted({min(bound, size) for size in (37.0, 710.0, 746.0, 1e16, 1e155, 1e308)})
    sizes = st.sampled_from(far) | st.floats(near, bound)
    tails = st.builds(math.copysign, sizes, st.sampled_from([1, -1]))
    return st.one_of(
        quarters, st.sampled_from(ends), st.sampled_from(beside), st.floats(-near, near), tails
    )


def lambdas() -> st.SearchStrategy[float]:
    """Penalty strengths from 1/16 to 32, exact in binary. They shrink to 1."""
    return st.sampled_from([1.0, 2.0, 0.5, 4.0, 0.25, 3.0, 1.5, 8.0, 0.125, 16.0, 0.0625, 32.0])


def _widths(d: Size) -> range:
    narrowest, widest = _bounds("d", d, 1)
    return range(narrowest, widest + 1)


def _rows(d: int, elements: st.SearchStrategy[float]) -> st.SearchStrategy[tuple[float, ...]]:
    return st.tuples(*[elements] * d)


def datasets(
    *, n: Size = (2, 10), d: Size = (1, 4), elements: st.SearchStrategy[float] = SMALL_INTEGERS
) -> st.SearchStrategy[Dataset]:
    """Arbitrary data with both classes: `n` points of `d` features, each drawn from `elements`.

    >>> from hypothesis import find
    >>> find(datasets(), lambda data: True)
    Dataset(X=array([[0.],
           [0.]]), y=array([-1.,  1.]))
    """
    fewest, most = _bounds("n", n, 2)

    def build(first: Array, second: Array, others: list[tuple[Array, float]]) -> Dataset:
        rows, labels = zip((first, -1), (second, 1), *others, strict=True)
        return Dataset(np.array(rows, dtype=float), np.array(labels, dtype=float))

    def of_width(width: int) -> st.SearchStrategy[Dataset]:
        row = _rows(width, elements)
        point = st.tuples(row, st.sampled_from([1, -1]))
        return _built(build, row, row, st.lists(point, min_size=fewest - 2, max_size=most - 2))

    return st.one_of(*map(of_width, _widths(d)))


def balanced_datasets(
    *,
    per_class: Size = (1, 5),
    d: Size = (1, 4),
    elements: st.SearchStrategy[float] = SMALL_INTEGERS,
) -> st.SearchStrategy[Dataset]:
    """Data with `per_class` points in each of the two classes."""
    fewest, most = _bounds("per_class", per_class, 1)

    def build(pairs: list[tuple[tuple[float, ...], tuple[float, ...]]]) -> Dataset:
        rows = [row for pair in pairs for row in pair]
        return Dataset(np.array(rows, dtype=float), np.tile([-1.0, 1.0], len(pairs)))

    def of_width(width: int) -> st.SearchStrategy[Dataset]:
        pair = st.tuples(_rows(width, elements), _rows(width, elements))
        return _built(build, st.lists(pair, min_size=fewest, max_size=most))

    return st.one_of(*map(of_width, _widths(d)))


def separable_datasets(*, n: Size = (2, 10), d: Size = (1, 4)) -> st.SearchStrategy[Dataset]:
    """Integer data that some hyperplane separates strictly.

    A hyperplane (1, w)·x = b + 1/2 is drawn, and each point on its wrong side is mirrored along
    the first feature. No integer point lies on such a plane.
    """

    def separate(data: Dataset, w: tuple[float, ...], b: int) -> Dataset:
        X, y = data.X.copy(), data.y
        scores = X[:, 0] + X[:, 1:] @ np.array(w, dtype=float) - (b + 0.5)
        X[:, 0] -= np.where(y * scores < 0, 2 * scores, 0)
        return Dataset(X, y)

    def of_width(width: int) -> st.SearchStrategy[Dataset]:
        w = _rows(width - 1, st.integers(-1, 1))
        return _built(separate, datasets(n=n, d=width), w, st.integers(-2, 2))

    return st.one_of(*map(of_width, _widths(d)))


def orthogonal_datasets(*, n: Size = (2, 8), d: Size = (1, 4)) -> st.SearchStrategy[Dataset]:
    """Integer data whose columns are nonzero, centred and mutually orthogonal, exactly.

    The points are merged into ever larger groups. Each merger of a points with b points gives a
    contrast, b on the first group and −a on the second, and the columns are multiples of some of
    those. There are only n − 1 contrasts, so d < n.
    """
    narrowest, widest = _bounds("d", d, 1)
    fewest, most = _bounds("n", n, 2)
    if most <= narrowest:
        raise SurrogateError(
            f"n is {n!r} and d is {d!r}, but n points have at most n - 1 centred orthogonal "
            "columns. Raise n or lower d."
        )

    @st.composite
    def build(draw: st.DrawFn) -> Dataset:
        y = draw(datasets(n=(max(fewest, narrowest + 1), most), d=1, elements=st.just(0))).y
        groups, contrasts = [[i] for i in range(len(y))], []
        while len(groups) > 1:
            a = groups.pop(draw(st.integers(0, len(groups) - 1)))
            b = groups.pop(draw(st.integers(0, len(groups) - 1)))
            contrast = np.zeros(len(y))
            contrast[a], contrast[b] = -len(b), len(a)
            contrasts.append(contrast * draw(st.sampled_from([1, -1, 2, -2, 3, -3])))
            groups.append(a + b)
        width = draw(st.integers(narrowest, min(widest, len(contrasts))))
        return Dataset(np.column_stack(contrasts[-width:]) + 0.0, y)

    return build()


def _degenerate(data: Dataset, flaws: list[tuple[str, int]]) -> Dataset:
    X, y = data
    for flaw, index in flaws:
        row, column = index % len(y), X[:, index % X.shape[1]]
        if flaw in ("duplicate row", "contradictory row"):
            label = y[row] if flaw == "duplicate row" else -y[row]
            X, y = np.vstack([X, X[row]]), np.append(y, label)
            continue
        extra = {
            "duplicate column": column,
            "zero column": np.zeros(len(y)),
            "constant column": np.ones(len(y)),
            "dependent column": column - 2 * X[:, -1],
            "wide": np.eye(len(y)),
        }
        X = np.column_stack([X, extra[flaw]])
    return Dataset(X, y)


def degenerate_datasets(*, n: Size = (2, 8), d: Size = (1, 3)) -> st.SearchStrategy[Dataset]:
    """Data of size `n` by `d` to which one to three flaws are then added.

    A flaw is a repeated row, with the same label or the other one; a repeated, zero, constant or
    linearly dependent column; or enough further columns that d > n.
    """
    kinds = ["duplicate row", "contradictory row", "wide"]
    kinds += [f"{kind} column" for kind in ("duplicate", "zero", "constant", "dependent")]
    flaw = st.tuples(st.sampled_from(kinds), st.integers(0, _bounds("n", n, 2)[1]))
    flaws = st.lists(flaw, min_size=1, max_size=3)
    return st.one_of(*(_built(_degenerate, datasets(n=n, d=w), flaws) for w in _widths(d)))


def finite_distributions(*, points: Size = (1, 5)) -> st.SearchStrategy[Distribution]:
    """Distributions of (x, y) on a few points x. Each η is a twentieth, 0, 1/2 and 1 included.

    >>> from hypothesis import find
    >>> find(finite_distributions(), lambda p: len(p.etas) == 2).probabilities
    (Fraction(1, 2), Fraction(1, 2))
    """
    fewest, most = _bounds("points", points, 1)

    def build(atoms: list[tuple[int, int]]) -> Distribution:
        total = sum(weight for weight, _ in atoms)
        return Distribution(
            tuple(Fraction(weight, total) for weight, _ in atoms),
            tuple(Fraction(10 + lean, 20) for _, lean in atoms),
        )

    atom = st.tuples(st.integers(1, 9), st.integers(-10, 10))
    return _built(build, st.lists(atom, min_size=fewest, max_size=most))


def convex_losses(*, curved: bool = True, above_zero_one: bool = False) -> st.SearchStrategy[Loss]:
    """Convex, non-negative losses with rational coefficients. They shrink to the hinge.

    Each is the maximum of 0 and some affine functions. With `curved`, a squared hinge or a
    logistic term may be added. With `above_zero_one`, the first affine function falls and is at
    least 1 at m = 0, which puts the loss on or above the 0/1 loss.

    >>> from hypothesis import find
    >>> find(convex_losses(), lambda loss: True).expr
    Max(0, 1 - m)
    """
    from surrogate.losses.loss import Loss

    positive = st.sampled_from(["1", "2", "1/2", "3", "3/2", "1/4"])
    number = st.sampled_from(["1", "0", "-1", "2", "-2", "1/2", "-1/2", "3", "-3"])
    height = st.sampled_from(["1", "2", "3/2"]) if above_zero_one else number
    line = "({}) - ({})*m".format
    first = st.builds(line, height, positive)
    others = st.lists(st.builds(line, number, number), max_size=3)
    curves = st.sampled_from(["max(0, 1 - m)**2", "log(1 + exp(-m))"])
    extra = st.just("") | st.builds(" + ({})*{}".format, positive, curves)

    def build(first: str, others: list[str], extra: str) -> Loss:
        return Loss(f"max(0, {', '.join([first, *others])}){extra}")

    return _built(build, first, others, extra if curved else st.just(""))
