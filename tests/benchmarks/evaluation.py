"""A million margins against hand-written stable NumPy, and the time to read a formula."""

import time
import timeit

import numpy as np
from sympy.core.cache import clear_cache

from surrogate import CATALOGUE, Loss
from surrogate.formulas.reader import read_formula
from tests.losses.oracle import FORMULAS

BY_HAND = [
    ("hinge", "maximum(0, 1 - m)", lambda m: np.maximum(0, 1 - m)),
    ("logistic", "logaddexp(0, -m)", lambda m: np.logaddexp(0, -m)),
    (
        "logistic",
        "maximum(0, -m) + log1p(exp(-abs(m)))",
        lambda m: np.maximum(0, -m) + np.log1p(np.exp(-np.abs(m))),
    ),
]


def milliseconds(function, argument, repeat=15):
    runs = timeit.repeat(
        lambda: function(argument), timer=time.process_time, number=1, repeat=repeat
    )
    return 1000 * min(runs)


def main():
    # Freeing a large array makes the allocator reuse memory, which is NumPy's best case.
    np.ones(3 * 10**6)
    margins = 3 * np.random.default_rng(0).standard_normal(10**6)
    print(f"{'loss':10} {'NumPy':38} {'ours ms':>8} {'NumPy ms':>9} {'ratio':>6}")
    for name, text, by_hand in BY_HAND:
        ours, theirs = milliseconds(Loss(name), margins), milliseconds(by_hand, margins)
        print(f"{name:10} {text:38} {ours:8.2f} {theirs:9.2f} {ours / theirs:6.2f}")

    times = {name: milliseconds(Loss(name), margins, repeat=2) for name in CATALOGUE}
    slowest = max(times, key=times.get)
    median = np.median(list(times.values()))
    print(f"\ncatalogue: median {median:.0f} ms, slowest {times[slowest]:.0f} ms ({slowest})")

    total = 0.0
    for formula in FORMULAS.values():
        clear_cache()
        total += milliseconds(read_formula, formula, repeat=1)
    print(f"reading: {total / len(FORMULAS):.2f} ms a formula, over {len(FORMULAS)}")


if __name__ == "__main__":
    main()
