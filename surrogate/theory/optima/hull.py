"""The convex envelope of ψ̃ = H⁻ − H at one point, squeezed between two polygons.

H⁻ and H are concave. Between two nodes, H⁻ lies above its chord and H below its tangents, which
gives a polygon under ψ̃. The nodes themselves lie on ψ̃. The lower hulls of the two enclose ψ,
and nodes are added where they differ.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from flint import fmpq

from surrogate.kernel.balls import ball
from surrogate.kernel.budget import tick
from surrogate.kernel.points import Point, bounds, simplest
from surrogate.kernel.prover import require
from surrogate.kernel.terms import Term, number
from surrogate.theory.optima.pencil import Pencil, Site

DIGITS = 13
NEGLIGIBLE = fmpq(1, 10**30)
BITS = 192


class Node(NamedTuple):
    """At one η: a floor for H⁻, a ceiling for ψ̃, and a line (intercept, slope) above H."""

    eta: fmpq
    wrong: fmpq
    ceiling: fmpq
    line: tuple[fmpq, fmpq] | None


class Vertex(NamedTuple):
    """A corner of a polygon, with the η whose evaluation would raise it, if there is one."""

    eta: fmpq
    height: fmpq
    probe: fmpq | None = None


def enclose(every: Pencil, wrong: Pencil, eta: Term) -> tuple[fmpq, fmpq]:
    """Bounds on ψ(2η − 1) for 1/2 < η < 1, from the risk over all scores and over wrong ones."""
    left, right = _ends(eta)
    etas = {fmpq(1, 2), left, fmpq(1)}
    while True:
        tick()
        nodes = [_node(every, wrong, at) for at in sorted(etas)]
        floor, support = _hull_at(list(_floor(nodes)), left)  # ψ does not fall.
        ceiling, _ = _hull_at([Vertex(node.eta, node.ceiling) for node in nodes], right)
        floor = max(floor, fmpq(0))
        if ceiling - floor <= max(floor / 10**DIGITS, NEGLIGIBLE):
            return floor, ceiling
        probes = {vertex.probe for vertex in support if vertex.probe is not None}
        require(probes, "the convex envelope could not be enclosed")
        etas |= probes


def _ends(value: Point) -> tuple[fmpq, fmpq]:
    require(isinstance(value, Term), "the risk has no finite infimum")
    assert isinstance(value, Term)
    return bounds(ball(value, BITS)) if value.rational is None else (value.rational,) * 2


def _best(pencil: Pencil, eta: fmpq) -> tuple[fmpq, fmpq, Site]:
    """Bounds on the infimum, and a site that comes within them."""
    found = [(*_ends(site.value), site) for site in pencil.sites(number(eta), explicit=False)]
    _, high, site = min(found, key=lambda entry: entry[1])
    return min(entry[0] for entry in found), high, site


@lru_cache(maxsize=1 << 12)
def _node(every: Pencil, wrong: Pencil, eta: fmpq) -> Node:
    wrong_low, wrong_high, _ = _best(wrong, eta)
    low, _, site = _best(every, eta)
    base, rate = site.of(site.part.base), site.of(site.part.rate)
    finite = isinstance(base, Term) and isinstance(rate, Term)
    line = (_ends(base)[1], _ends(rate)[1]) if finite else None
    return Node(eta, wrong_low, wrong_high - low, line)


def _floor(nodes: Sequence[Node]) -> Iterator[Vertex]:
    """The corners of a polygon that lies under ψ̃."""
    for a, b in pairwise(nodes):
        lines = [node.line for node in (a, b) if node.line]
        require(lines, "the risk has no finite tangent")
        width = b.eta - a.eta
        corners = [(node.eta, None if node.line else a.eta + width / 2) for node in (a, b)]
        if a.line and b.line and a.line[1] != b.line[1]:
            crossing = (b.line[0] - a.line[0]) / (a.line[1] - b.line[1])
            if a.eta < crossing < b.eta:
                middle = min(max(crossing, a.eta + width / 8), b.eta - width / 8)
                simple = simplest(middle - width / 16, middle + width / 16)
                corners.insert(1, (crossing, crossing if crossing.height_bits() < 64 else simple))
        for eta, probe in corners:
            chord = a.wrong + (b.wrong - a.wrong) * (eta - a.eta) / width
            yield Vertex(eta, chord - min(base + rate * eta for base, rate in lines), probe)


def _hull_at(vertices: Sequence[Vertex], eta: fmpq) -> tuple[fmpq, tuple[Vertex, Vertex]]:
    """The height of the lower convex hull at η, and the edge that it lies on."""
    hull: list[Vertex] = []
    for vertex in vertices:
        if hull and hull[-1].eta == vertex.eta:
            vertex = min(hull.pop(), vertex, key=lambda v: v.height)
        while len(hull) > 1 and _height(hull[-2], vertex, hull[-1].eta) <= hull[-1].height:
            hull.pop()
        hull.append(vertex)
    edge = next((a, b) for a, b in pairwise(hull) if eta <= b.eta)
    return _height(*edge, eta), edge


def _height(a: Vertex, b: Vertex, eta: fmpq) -> fmpq:
    return a.height + (b.height - a.height) * (eta - a.eta) / (b.eta - a.eta)
