"""Plots of fits: coefficient paths, and a classifier on its data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from surrogate.display.plots.style import (
    COLOURS,
    GREY,
    OURS,
    PALE,
    dots,
    finish,
    literal,
    new_axes,
    stroke,
)
from surrogate.errors import SurrogateError
from surrogate.fitting.data import Array, column_names, read_data, read_features
from surrogate.fitting.fit import path
from surrogate.fitting.result import Classifier, Fit
from surrogate.losses.loss import LossLike

NAMED = 6
"""How many coefficients of a path get a name and a style of their own."""
FEW = 60
"""Up to this many rows, markers are large and repeated rows are counted."""
BAND = "#ececec"


def plot_paths(
    X: Any,
    y: Any,
    loss: LossLike = "hinge",
    lams: Iterable[float] | None = None,
    *,
    axes: Sequence[Axes] | None = None,
    sample_weight: Any = None,
) -> tuple[Axes, Axes]:
    """Draw each coefficient against λ: under L1 on the left, and under L2 on the right.

    The number of nonzero coefficients runs along the top. The six largest are named.

    >>> from matplotlib.figure import Figure
    >>> axes = Figure().subplots(1, 2)
    >>> l1, l2 = plot_paths([[-1], [1]], [-1, 1], "squared", [1, 2, 4], axes=axes)
    >>> l1.lines[1].get_ydata().round(9)
    array([0.75, 0.5 , 0.  ])
    """
    if axes is not None and np.shape(np.asarray(axes, dtype=object)) != (2,):
        raise SurrogateError("axes must be a pair; pass the axes of plt.subplots(1, 2).")
    if lams is not None and np.iterable(lams) and not isinstance(lams, str):
        lams = list(lams)
        if not lams or any(np.all(lam == 0) for lam in lams):
            raise SurrogateError(
                f"lams is {lams!r:.60}, but λ is drawn on a log scale; give positive values."
            )
    paths = [
        sorted(path(X, y, loss, penalty, lams, sample_weight=sample_weight), key=lambda f: f.lam)
        for penalty in ("l1", "l2")
    ]
    if axes is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(9.6, 4.2), layout="constrained", gid=OURS)
        axes = figure.subplots(1, 2)
    left, right = axes
    betas = [np.array([fit.beta for fit in fits]) for fits in paths]
    largest = sorted(np.argsort(-np.abs(betas[0]).mean(axis=0), kind="stable")[:NAMED])
    names = _feature_names(X, betas[0].shape[1], "β")
    for ax, fits, beta, penalty in zip(axes, paths, betas, ("L1", "L2"), strict=True):
        strengths = np.array([fit.lam for fit in fits])
        ax.axhline(0, color=GREY, linewidth=0.6)
        for index, column in enumerate(largest):
            look = stroke(index)
            look.update(marker="o" if len(fits) < 8 else "", ms=4, zorder=3)
            ax.plot(strengths, beta[:, column], **look, label=names[column])
        if (rest := np.delete(beta, largest, axis=1)).size:
            lines = ax.plot(strengths, rest, color=PALE, linewidth=0.8)
            lines[0].set_label(f"{len(lines)} more")
        ax.set(xscale="log", title=f"{penalty} penalty")
        shown = np.unique(np.linspace(0, len(fits) - 1, 8).round().astype(int))
        top = ax.secondary_xaxis("top")
        top.set_xticks(strengths[shown], np.count_nonzero(beta[shown], axis=1).astype(str))
        top.minorticks_off()
        top.set_xlabel("nonzero coefficients", fontsize="small")
    for line in left.lines:  # One legend serves both.
        line.set_label(None)
    return finish(left, "λ", "coefficient"), finish(right, "λ", "coefficient")


def plot_fit(X: Any, y: Any, fit: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw data with one or two features, and a classifier's boundary, margins and support vectors.

    `fit` is a fit, a pair (β, β0), or None for the data alone. With one feature, the labels and
    the score f(x) are drawn against x.

    >>> from matplotlib.figure import Figure
    >>> from surrogate.fitting.fit import fit
    >>> X, y = [[0, 0], [2, 2], [3, 4]], [-1, 1, 1]
    >>> ax = plot_fit(X, y, fit(X, y, lam=0.1), ax=Figure().subplots())
    >>> [line.get_xydata().tolist() for line in ax.lines if line.get_label() == "support vector"]
    [[[0.0, 0.0], [2.0, 2.0]]]
    """
    if isinstance(X, Classifier):
        raise SurrogateError("X is a fit, but the fit comes last; call plot_fit(X, y, fit).")
    features = read_features(X)
    rows, d = features.shape
    if d > 2:
        raise SurrogateError(
            f"X has {d} columns, but only one or two can be drawn; choose two, and fit to those."
        )
    signs, classes = _read_labels(features, y, getattr(fit, "classes", None))
    model = _read_model(fit, d)
    points = features if d == 2 else np.column_stack([features, signs])
    ax = new_axes(ax)
    size = 7 if rows <= FEW else 4.5 if rows <= 1000 else 2
    for sign, label, colour in zip((-1, 1), classes, COLOURS[1::-1], strict=True):
        look = dots(colour, "o" if sign > 0 else "s", size, mfc=colour if sign > 0 else "white")
        if (chosen := points[signs == sign]).size:
            ax.plot(*chosen.T, **look, label=literal(f"y = {label}"), rasterized=rows > 5000)
    if rows <= FEW:
        _count_repeats(ax, points, signs)
    box = _box(points, flat=d == 1)
    if model is not None:
        scores = model.decision_function(X)
        _draw_model(ax, model, box)
        if isinstance(fit, Fit) and _was_fitted_to(fit, signs * scores.astype(float)):
            _ring(ax, points[fit.support], size, everyone=len(fit.support) == rows > 12)
        if (wrong := points[signs.astype(int) * scores <= 0]).size:
            look = dots("black", "x", size + 2, zorder=4, mew=size / 7)
            ax.plot(*wrong.T, **look, label="mistake", rasterized=rows > 5000)
    ax.set(xlim=box[:, 0], ylim=box[:, 1])
    width, height = np.ptp(box, axis=0)
    if d == 2 and 1 / 3 < width / height < 3:  # Then the margin's width can be seen truly.
        ax.set_aspect("equal")
    names = [*_feature_names(X, d, "x"), "label y" if model is None else "label y, score f(x)"]
    return finish(ax, names[0], names[1], below=True)


def _feature_names(X: Any, d: int, letter: str) -> list[str]:
    lowered = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
    numbered = [letter + str(j + 1).translate(lowered) * (d > 1) for j in range(d)]
    return [literal(name) for name in column_names(X) or numbered]


def _read_labels(X: Array, y: Any, classes: Any) -> tuple[Array, Sequence[Any]]:
    """Labels as ±1. Unlike a training set, a counterexample may have only one class."""
    known = [-1, 1] if classes is None else classes.tolist()
    labels = np.asarray(y, dtype=object).ravel().tolist()
    if len(labels) == len(X) and all(label in known for label in labels):
        signs = np.array([1.0 if label == known[1] else -1.0 for label in labels])
    else:
        data = read_data(X, y)
        if classes is not None:
            raise SurrogateError(
                f"y has the labels {data.classes.tolist()}, but the fit was made with {known}; "
                "use the same labels."
            )
        signs, known = data.y, data.classes.tolist()
    return signs, ["−1", "+1"] if known == [-1, 1] else known


def _read_model(fit: Any, d: int) -> Classifier | None:
    if fit is None or isinstance(fit, Classifier):
        model = fit
    else:
        try:
            beta, beta0 = fit
            beta, beta0 = np.asarray(beta, dtype=float).ravel(), float(np.squeeze(beta0))
            np.asarray_chkfinite([*beta, beta0])
        except (TypeError, ValueError):
            raise SurrogateError(
                f"fit is {fit!r:.60}, but it must be a fit or a finite pair (beta, beta0)."
            ) from None
        model = Classifier(beta=beta, beta0=beta0, classes=np.array([-1, 1]))
    if model is not None and len(model.beta) != d:
        raise SurrogateError(
            f"The fit has {len(model.beta)} coefficients, but X has {d} columns; give the features "
            "that it was made with."
        )
    return model


def _was_fitted_to(fit: Fit, margins: Array) -> bool:
    """Support vectors are rows of the training set, so they mean nothing on other data."""
    own = fit.margins.astype(float)
    return own.shape == margins.shape and np.allclose(own, margins, rtol=1e-6, atol=1e-6)


def _box(points: Array, flat: bool) -> Array:
    """The lower left and upper right corners of the picture."""
    extent = np.ptp(points, axis=0)
    lone = extent.max() or max(np.abs(points).max(), 1)
    room = np.where(extent > 0, extent, np.maximum(lone, np.abs(points[0]) / 1000)) * 0.15
    box = np.array([points.min(axis=0) - room, points.max(axis=0) + room])
    if flat:
        box[:, 1] = -2, 2
    return box


def _draw_model(ax: Axes, model: Classifier, box: Array) -> None:
    beta, beta0 = model.beta.astype(float), float(model.beta0)
    solid: dict[str, Any] = {"color": "black", "linewidth": 1.5}
    dashed: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": "--"}
    # The scale of a 0/1 minimiser is arbitrary, so it has no margins.
    has_margins = type(model) is Classifier or isinstance(model, Fit)
    if not beta.any():
        ax.set_title(f"β = 0, so f(x) = {beta0:.4g} everywhere", fontsize="medium")
    if len(beta) == 1:
        ax.axhline(0, color=PALE, linewidth=0.8)
        ax.plot(box[:, 0], beta[0] * box[:, 0] + beta0, color=COLOURS[2], label="f(x)")
        beta = np.append(beta, 0)
    if not beta.any():
        return
    if has_margins:  # An affine function's contours are exact on any grid.
        scores = np.add.outer(beta[1] * box[:, 1], beta[0] * box[:, 0]) + beta0
        ax.contourf(box[:, 0], box[:, 1], scores, [-1, 1], colors=[BAND], zorder=0)
    solved = int(np.argmax(np.abs(beta) * np.ptp(box, axis=0)))
    for level in (0, -1, 1) if has_margins else (0,):
        ends = box.copy()
        ends[:, solved] = (level - beta0 - beta[1 - solved] * box[:, 1 - solved]) / beta[solved]
        label, look = ("margins f = ±1", dashed) if level else ("boundary f = 0", solid)
        ax.plot(*ends.T, **look, label=label)


def _ring(ax: Axes, points: Array, size: float, everyone: bool) -> None:
    if everyone:
        ax.set_title("Every row is a support vector", loc="right", fontsize="small", color=GREY)
    elif points.size:
        look = dots(GREY, "o", 2.2 * size, mfc="none", mew=size / 7)
        ax.plot(*points.T, **look, label="support vector", rasterized=len(points) > 5000)


def _count_repeats(ax: Axes, points: Array, signs: Array) -> None:
    """Say how many rows share a marker, and of which class if both are there."""
    counts = Counter(zip(map(tuple, points.tolist()), signs.tolist(), strict=True))
    for spot in dict.fromkeys(spot for spot, _ in counts):
        plus, minus = counts[spot, 1], counts[spot, -1]
        if plus + minus > 1:
            text = f"{plus} ● {minus} □" if plus and minus else f"{plus + minus} rows"
            ax.annotate(text, spot, (8, 7), textcoords="offset points", fontsize="small")
