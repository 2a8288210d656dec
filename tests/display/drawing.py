"""Reading back what was drawn."""

import numpy as np
from matplotlib.figure import Figure


def axes():
    return Figure(layout="constrained").subplots()


def drawn(ax, name):
    """The points of every line with this label or id."""
    lines = [line for line in ax.lines if name in (line.get_label(), line.get_gid())]
    return np.concatenate([line.get_xydata() for line in lines] or [np.empty((0, 2))])


def graph(ax):
    """The points of the first loss, which follows the 0/1 step and its riser."""
    return ax.lines[2].get_xydata()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def in_view(ax, points):
    (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
    return all(left < x < right and low < y < high for x, y in points)
