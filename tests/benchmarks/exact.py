"""CPU time of exact fits and of best_zero_one, from tiny data up to their size limits."""

import time
from statistics import median

import numpy as np
from threadpoolctl import threadpool_limits

import surrogate as sg
from surrogate.fitting.zero_one import MOST_POINTS, MOST_POINTS_OTHERWISE


def problem(n, d, seed=0):
    """Overlapping Gaussian classes, with all 17 digits."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, d)), np.resize([-1, 1], n)
    X[:, 0] += y / 2
    return X, y


def seconds(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def main():
    kinds = [(loss, penalty) for loss in ("hinge", "squared_hinge") for penalty in ("l1", "l2")]
    print("exact fit, ms", *(f"{loss} {penalty}" for loss, penalty in kinds), sep=" | ")
    for kind in kinds:
        sg.fit(*problem(30, 3), *kind, exact=True)
    for n, d, repeats in [(8, 3, 21), (50, 5, 5), (200, 10, 3), (2000, 10, 1), (200, 100, 1)]:
        times = [
            median(seconds(sg.fit, *problem(n, d, s), *kind, exact=True) for s in range(repeats))
            for kind in kinds
        ]
        print(f"{n} x {d}", *(f"{1000 * t:.1f}" for t in times), sep=" | ", flush=True)
    threshold = seconds(sg.lambda_max, *problem(2000, 10), exact=True)
    print(f"hinge lambda_max, 2000 x 10 | {1000 * threshold:.0f}")
    print("\nbest_zero_one | s")
    limits = [(n, d) for d, n in MOST_POINTS.items()]
    for n, d in [(12, 2), (200, 2), (100, 3), *limits, (MOST_POINTS_OTHERWISE, 9)]:
        X, y = problem(n, d)
        X[1], X[2] = 0, -X[0]  # One point between two of the other class: not separable.
        print(f"{n} x {d} | {seconds(sg.best_zero_one, X, y):.3f}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
