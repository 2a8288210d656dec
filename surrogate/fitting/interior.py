"""A primal-dual interior point method for any convex loss.

A margin is cut into one part for each piece of the loss, and a barrier keeps each part inside its
piece. Convexity makes the parts fill up in order, so their losses add up to the loss. The method
thus meets only analytic functions, whatever happens at the breaks. Under L1 a coefficient is cut
in the same way, at the kink of |β|.

Margins and coefficients are both called items here. The price of a margin is its multiplier αᵢ.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from surrogate.fitting.curves import Spline
from surrogate.fitting.data import Array
from surrogate.fitting.linear import factorise
from surrogate.fitting.polish import Pattern, polish
from surrogate.fitting.problem import Guess, Problem, Solution, equilibrate, largest


def interior(problem: Problem, guess: Guess | None = None, *, careful: bool) -> Iterator[Solution]:
    """Yield a solution whenever one can be polished from the iterate, and the late iterates too."""
    problem, scale = equilibrate(problem)
    theta, doubt = guess or (np.zeros(len(scale)), problem.curve.reach)
    state = _Iterate(problem, Guess(theta / scale, doubt), careful)
    floor, size = problem.curve.floor * problem.total, np.inf
    previous, stalls, spline = None, 0, isinstance(problem.curve, Spline)
    for step in range(400 if careful else 80):
        state.linearise()
        state.advance()
        if step < 1:
            continue
        theta, alpha, pattern = state.theta, state.price[: state.n], state.pattern()
        late = state.barrier * state.slacks < 1e-5 * size
        if late:  # The objective only falls, so an old value of it is a safe screen.
            size = problem.weight.dot(problem.curve.value(problem.A.dot(theta))) - floor
            size += problem.penalty(theta) + problem.tiny
        gap = state.barrier * state.slacks / size
        if gap < (1e-7 if spline else 1e-5) or (
            spline and _is_promising(problem, pattern, previous)
        ):
            polished = polish(problem, pattern, theta, alpha, rounds=3 if problem.has_l2 else 1)
            if polished.settled:
                yield polished._replace(theta=polished.theta * scale)
        previous = pattern
        stalls = stalls + 1 if state.length < 1e-4 or gap < 1e-15 else 0
        finished = stalls > 3 or not 1e-250 < state.barrier < 1e100
        if gap < 1e-10 or finished:
            kept = (pattern.signs != 0) | (problem.l1 == 0)
            yield Solution(theta * kept * scale, alpha / problem.weight, settled=False)
        if finished:
            return
    yield Solution(state.theta * scale, None, settled=False)


def _is_promising(problem: Problem, pattern: Pattern, previous: Pattern | None) -> bool:
    """Whether the pattern has all but stopped changing, with no more equations than unknowns."""
    if previous is None:
        return False
    changes = np.count_nonzero(pattern.places != previous.places)
    unknowns = len(pattern.signs)
    if problem.has_l1:
        changes += np.count_nonzero(pattern.signs != previous.signs)
        unknowns = int(np.count_nonzero(pattern.signs)) + 1
    spare = unknowns - np.count_nonzero(pattern.places & 1)
    if problem.curve.polygonal and not problem.has_l2:
        return bool(not changes or not spare)
    return bool(not changes or (changes <= 3 and spare >= 0))


class _Step(NamedTuple):
    theta: Array
    price: Array
    pairs: Array


class _Iterate:
    """The state of the method.

    Each break of each item has two slacks: its distances from the parts on its left and its right.
    ``pairs`` holds the slacks and then their multipliers. The slacks come in three runs: those left
    of every break, those right of the last break, and those right of the other breaks. The first
    two runs have one slack for each part, and stand for the parts.
    """

    def __init__(self, problem: Problem, guess: Guess, careful: bool) -> None:
        self.problem, self.careful = problem, careful
        curve, (n, p) = problem.curve, problem.A.shape
        d, k = (p - 1) * problem.has_l1, len(curve.breaks)
        self.n, self.d, self.half = n, d, k * n + d
        self.slacks, self.parts = 2 * self.half, self.half + n + d
        self.middle = slice(n, k * n) if k > 1 else None
        items = np.arange(n + d)
        self.owner = np.concatenate([items[:n]] * (k - 1) + [items, items])
        self.side = np.ones(self.parts)
        self.side[: self.half] = -1
        self.of_rows = (self.owner < n).nonzero()[0]
        self.pieces = np.arange(k + 1).repeat(n)
        self.origins = curve.breaks.take(self.pieces, mode="clip")
        self.weights = np.concatenate([problem.weight] * (k + 1))
        self.base = (items < n) * curve.breaks[-1]
        self.cost = np.concatenate((np.zeros(n), problem.l1[1 : d + 1]))[self.owner]
        self.at_origin = self._measure(np.zeros(self.parts)) if isinstance(curve, Spline) else None

        self.theta, self.price = guess.theta, np.zeros(n + d)
        self.length = 1.0
        self.barrier = 0.7 * guess.doubt
        slack = self._starting_slacks(0.25 * guess.doubt)
        self.pairs = np.concatenate((slack, self.barrier / slack))

    def _starting_slacks(self, doubt: float) -> Array:
        """Each part is as near the item's value as its piece allows, but for some room."""
        problem, n, d, half = self.problem, self.n, self.d, self.half
        breaks, margins = problem.curve.breaks, problem.A.dot(self.theta)
        room = doubt / np.maximum(problem.weight, 1)
        columns, aside = self.theta[1 : d + 1], doubt / np.maximum(2 * problem.l1[1 : d + 1], 1)
        slack = np.empty(self.slacks)
        slack[:n] = np.maximum(breaks[0] - margins, 0) + room
        slack[half : half + n] = np.maximum(margins - breaks[-1], 0) + room
        slack[half - d : half] = np.maximum(-columns, 0) + aside
        slack[half + n : self.parts] = np.maximum(columns, 0) + aside
        if self.middle:
            widths = np.diff(breaks)[:, None]
            room = np.minimum(room, widths / 2)
            below = np.clip(breaks[1:, None] - margins, room, widths - room)
            slack[self.middle], slack[self.parts :] = below.ravel(), (widths - below).ravel()
        return slack

    def _by_item(self, values: Array) -> Array:
        """The sum over the parts of each item."""
        return np.bincount(self.owner, values).astype(float, copy=False)

    def _measure(self, parts: Array) -> tuple[Array, Array]:
        """The first and second derivative of the objective in each part."""
        rows, side = self.of_rows, self.side[self.of_rows]
        slope, curvature = self.problem.curve.within(self.pieces, self.origins, side * parts[rows])
        first, second = self.cost.copy(), np.zeros(self.parts)
        first[rows], second[rows] = side * slope * self.weights, curvature * self.weights
        return first, second

    def linearise(self) -> None:
        """Factor the Newton system, and find by how much each equation fails."""
        problem, n, theta, price = self.problem, self.n, self.theta, self.price
        parts = self.pairs[: self.parts]
        if self.at_origin is None:
            self.first, self.second = self._measure(parts)
        else:
            self.second = self.at_origin[1]
            self.first = self.at_origin[0] + self.second * parts
        self.ratio = self.pairs[self.slacks :] / self.pairs[: self.slacks]
        stiffness = self.ratio[: self.parts] + self.second
        if self.middle:
            stiffness[self.middle] += self.ratio[self.parts :]
        self.response = self.side / stiffness
        self.give = give = self._by_item(self.response * self.side)
        self.force = -self.first - self.side * price.take(self.owner)
        self.shortfall = self.base + self._by_item(self.side * parts)
        self.shortfall[:n] -= problem.A.dot(theta)
        columns = problem.l2
        if not self.d and not problem.has_l2:  # Without a ridge, the barrier pushes θ to infinity.
            columns = columns + 0.01 * self.barrier / problem.curve.reach**2
        self.imbalance = price[:n].dot(problem.A) - columns * theta
        if self.d:
            self.shortfall[n:] -= theta[1:]
            self.imbalance[1:] += price[n:]
            columns = columns.copy()
            columns[1:] += 1 / give[n:]
        self.solve = factorise(problem.A, give[:n], columns, self.careful)

    def _direction(self, aim: Array | None) -> _Step:
        """Newton's step towards slack × multiplier = aim, or 0 if there is no aim."""
        n, slacks, force = self.n, self.slacks, self.force
        if aim is not None:
            push = aim / self.pairs[:slacks]
            force = force + push[: self.parts]
            if self.middle:
                force[self.middle] -= push[self.parts :]
        drift = force * self.response
        b = self._by_item(drift) + self.shortfall
        if self.d:
            c = self.imbalance.copy()
            c[1:] += b[n:] / self.give[n:]
            theta, price = self.solve(b[:n], c)
            # Of the two equations that give these prices, this one has no cancellation.
            own = (self.problem.l2 * theta - self.imbalance - price.dot(self.problem.A))[1:]
            price = np.concatenate((price, own))
        else:
            theta, price = self.solve(b, self.imbalance)
        move = drift * self.side - self.response * price.take(self.owner)
        if self.middle:
            move = np.concatenate((move, -move[self.middle]))
        loss = self.pairs[slacks:] + self.ratio * move
        return _Step(theta, price, np.concatenate((move, -loss if aim is None else push - loss)))

    def advance(self) -> None:
        """Take one step of Mehrotra's predictor-corrector method."""
        pairs, slacks = self.pairs, self.slacks
        affine = self._direction(None).pairs
        self.trend = affine / pairs
        reach = 1 / max(largest(-self.trend), 1.0)
        aim = -affine[:slacks] * affine[slacks:]
        bent = float(affine[:slacks].dot(affine[slacks:])) / slacks / self.barrier
        share = min(1 - reach + reach * reach * bent, 1.0) ** 3  # Of the barrier, to aim at.
        if self.at_origin is None:
            # The barrier must not fade faster than Newton's method can follow the curves.
            bend = self.second.dot(affine[: self.parts] ** 2) / slacks / self.barrier
            least = 3.0 if self.length < 0.05 else 1.0 if self.length < 0.4 else 0.03
            share, aim = max(share, min(0.3 * bend, 0.9), least), 0 * aim
        elif self.careful:
            share, aim = max(share, 0.02), aim * reach**2
        step = self._direction(aim + share * self.barrier)
        length = 1 / max(largest(-step.pairs / pairs) / (0.95 if self.careful else 0.99), 1.0)
        if self.at_origin is None:
            length = self._trusted(step, length)
        self.theta = self.theta + length * step.theta
        self.price = self.price + length * step.price
        self.pairs = pairs = pairs + length * step.pairs
        self.barrier = pairs[:slacks].dot(pairs[slacks:]) / slacks
        self.length = length

    def _trusted(self, step: _Step, length: float) -> float:
        """Shorten a step until the loss bends along it not much more than the model says."""
        move = step.pairs[: self.parts]
        model = self.second.dot(move**2) + self.ratio.dot(step.pairs[: self.slacks] ** 2)
        model += self.problem.l2.dot(step.theta**2) + 1e-14 * np.abs(self.first).dot(np.abs(move))
        for _ in range(30):
            first = self._measure(self.pairs[: self.parts] + length * move)[0]
            if (first - self.first).dot(move) <= 1.5 * model:
                break
            length /= 2
        return length

    def pattern(self) -> Pattern:
        """Where each item is heading. A slack that falls faster than its multiplier will vanish."""
        n, half, parts, slacks = self.n, self.half, self.parts, self.slacks
        slack = self.pairs[:slacks] * (self.trend[:slacks] >= self.trend[slacks:])
        left, right = slack[:half], slack[half:]
        if self.middle:
            right = np.roll(right, slacks - parts)
        sides = np.sign(right - left)
        places = (sides[: half - self.d] + 1).astype(np.intp)
        if self.middle:
            places = places.reshape(-1, n).sum(axis=0)
        signs = np.zeros(len(self.theta))
        signs[1 : self.d + 1] = sides[half - self.d :]
        return Pattern(places, signs)
