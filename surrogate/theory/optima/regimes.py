"""The minimum of a pencil for all t at once: ranges of t, with one formula on each.

The local minima keep their number and their pieces until t crosses a limit of g = −A′/B′ at the
end of a piece. Between two such values, one sample of t finds them all. Each is then written as
a function of t, and sign charts of their differences say which is lowest.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cmp_to_key
from itertools import pairwise
from typing import NamedTuple

import sympy

from surrogate.formulas.symbols import m
from surrogate.kernel.budget import UndecidedError
from surrogate.kernel.cells import Cell, by_sign
from surrogate.kernel.functions import derivative, substitute
from surrogate.kernel.limits import limit
from surrogate.kernel.points import INF, Point, compare, point_sign
from surrogate.kernel.prover import Prover
from surrogate.kernel.splitting import LINE, split
from surrogate.kernel.terms import ZERO, Term, X, product
from surrogate.kernel.writing import expression
from surrogate.search.guide import search
from surrogate.theory.optima.pencil import Optimum, Part, Pencil, Site


class Place(NamedTuple):
    """Minimisers: an open interval, or a point if `lo is hi`. A point may be a function of t.

    With `through`, it is the one point a of the cell `within` at which through(a) = lo.
    """

    lo: Point
    hi: Point
    through: Term = X
    within: Cell = LINE


class Regime(NamedTuple):
    """A cell of t, the infimum on it (None if it has no closed form), and where it is attained."""

    cell: Cell
    value: Point | None
    places: tuple[Place, ...]


def places_of(optimum: Optimum) -> tuple[Place, ...]:
    return tuple(Place(site.lo, site.hi) for site in optimum.sites if not site.side)


def regimes(pencil: Pencil, lo: Point, hi: Point, cuts: Sequence[Term] = ()) -> list[Regime]:
    """The minimum for every t from lo to hi, finite ends included."""
    pencil, prover = pencil.simplified(), Prover(search)
    pieces = [part for part in pencil.parts if not part.cell.is_point]
    limits = [t for part in pieces for t in (*part.reach, *_pauses(prover, part))]
    inner = [t for t in (ZERO, *cuts, *limits) if compare(lo, t) < 0 < compare(hi, t)]
    ends = [lo]
    for t in sorted(inner, key=cmp_to_key(compare)):
        ends += [t] if compare(t, ends[-1]) else []

    def at(t: Point) -> list[Regime]:
        if isinstance(t, float):
            return []
        best = pencil.optimum(t)
        return [Regime(Cell(t, t), best.value, places_of(best))]

    result = at(lo)
    for start, stop in pairwise([*ends, hi]):
        result += [*_lowest(prover, pencil, Cell(start, stop)), *at(stop)]
    return result


def _pauses(prover: Prover, part: Part) -> list[Term]:
    """The values at which a polynomial g is level. Its inverse changes its formula there."""
    if part.curve is None or len(part.curve.polynomial or ()) < 4:
        return []
    cuts = by_sign(prover, part.cell._replace(term=part.curve), derivative(part.curve))
    return [cell.value for cell, _ in cuts if cell.is_point]


def _lowest(prover: Prover, pencil: Pencil, where: Cell) -> list[Regime]:
    sites = pencil.sites(where.sample)
    if any(site.value == -INF for site in sites):
        return [Regime(where, -INF, ())]
    first, *rivals = (_follow(prover, site, where) for site in sites)
    best = [first]
    for rival in rivals:
        best = [part for regime in best for part in _lower(prover, regime, rival)]
    return best


def _lower(prover: Prover, held: Regime, rival: Regime) -> Iterator[Regime]:
    if not isinstance(held.value, Term) or not isinstance(rival.value, Term):
        raise UndecidedError("local minima with no closed form could not be compared")
    for cell, found in by_sign(prover, held.cell, rival.value - held.value):
        places = (held.places if found >= 0 else ()) + (rival.places if found <= 0 else ())
        yield Regime(cell, held.value if found >= 0 else rival.value, places)


def _follow(prover: Prover, site: Site, where: Cell) -> Regime:
    """A local minimum that was found at one t, as a function of t."""
    part = site.part
    if not site.is_turn or part.curve is None or not point_sign(site.of(derivative(part.rate))):
        base, rate = site.of(part.base), site.of(part.rate)
        if not isinstance(base, Term) or not isinstance(rate, Term):
            raise UndecidedError("a limit is infinite")
        return Regime(where, base + X * rate, () if site.side else (Place(site.lo, site.hi),))
    for through, inner in _coordinates(prover, part):
        if (point := inner.stationary(prover, X, where)) is not None:
            base, rate = (substitute(f, point, where.sample) for f in (inner.base, inner.rate))
            within = LINE if through == X else part.cell
            return Regime(where, base + X * rate, (Place(point, point, through, within),))
    return Regime(where, None, (Place(X, X, part.curve, part.cell),))


def _coordinates(prover: Prover, part: Part) -> Iterator[tuple[Term, Part]]:
    """The part itself, and the part in terms of an atan or erfc if it depends on nothing else."""
    yield X, part
    atoms = {a for f in (part.base, part.rate) for a in f.atoms() if a.kind in ("atan", "erfc")}
    atoms = {a for a in atoms if a.varies}
    if len(atoms) != 1 or len((a := atoms.pop()).argument.polynomial or ()) != 2:
        return
    through, w = product({a: 1}), sympy.Dummy("w", real=True)
    written = [expression(f).xreplace({expression(through): w}) for f in (part.base, part.rate)]
    if any(f.has(m, sympy.Float, sympy.CRootOf, sympy.LambertW, sympy.tan) for f in written):
        return
    start, stop = limit(through, part.cell.lo, 1), limit(through, part.cell.hi, -1)
    image = Cell(start, stop) if compare(start, stop) < 0 else Cell(stop, start)
    with suppress(UndecidedError):
        base, rate = (split(prover, f, image) for f in written)
        if len(base) == len(rate) == 1:
            yield through, Part(image, base[0].term, rate[0].term)
