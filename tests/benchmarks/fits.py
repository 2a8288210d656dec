"""Time `fit` against the fastest peer that gets within 1e-6 of the optimum, on one thread.

python -m tests.benchmarks.fits            all three tables
python -m tests.benchmarks.fits WORD ...   only the cells whose names hold every word
python -m tests.benchmarks.fits scaling    time and peak memory as the rows grow
python -m tests.benchmarks.fits certified  the share of degenerate problems that is not certified
"""

import itertools
import multiprocessing
import signal
import sys
import time
import timeit
import tracemalloc
import warnings
from collections import Counter
from functools import partial

import numpy as np
from sklearn.datasets import load_breast_cancer
from threadpoolctl import threadpool_limits

import surrogate as sg
from surrogate.fitting.result import NoMinimizerError
from tests.benchmarks.fits_peers import peers
from tests.fitting.problems import LOSSES, degenerate, objective

CELLS = list(itertools.product(["hinge", "logistic", "squared_hinge"], ["l1", "l2"]))
DATA = ["20x3", "200x10", "cancer-scaled", "cancer-raw", "100x1000", "5000x50", "50000x50"]
PATIENCE = 5
"""Seconds of processor time. If no peer finishes, a cell is scored as if one had finished then."""


def dataset(name, seed=0):
    """Breast cancer, or Gaussian features of which up to ten decide the label, with noise."""
    if name.startswith("cancer"):
        X, y = load_breast_cancer(return_X_y=True)
        return (X if name.endswith("raw") else (X - X.mean(axis=0)) / X.std(axis=0)), 2.0 * y - 1
    n, d = map(int, name.split("x"))
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, np.sign(X[:, :10] @ rng.normal(size=min(d, 10)) + rng.normal(size=n) + 0.3)


def seconds(*runs):
    """The least processor time of each. They take turns, up to 30 times or for 0.6 s in all."""
    rounds = []
    while len(rounds) < 30 and np.sum(rounds) < 0.6:
        rounds.append([timeit.timeit(run, timer=time.thread_time, number=1) for run in runs])
    return np.min(rounds, axis=0)


def attempt(settings, ours, X, y, is_close, limit, sender):
    for setting in settings:
        signal.setitimer(signal.ITIMER_PROF, limit)  # This ends the process, even inside C code.
        beta, beta0 = setting(X, y)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if beta is not None and is_close(beta, beta0):
            ours()  # Like the peer, it has now run once in this process.
            sender.send(tuple(seconds(partial(setting, X, y), ours)))
            return


def race(*arguments):
    """The times of the loosest setting that is close enough, and of `fit`. It can be stopped."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=attempt, args=(*arguments, sender))
    child.start()
    child.join()
    if child.exitcode not in (0, -signal.SIGPROF):
        raise RuntimeError("A peer crashed, so the comparison would be unfair.")
    return receiver.recv() if receiver.poll() else (np.inf, np.inf)


def fastest_peer(X, y, loss, penalty):
    """Its time, the time of `fit` beside it, and its name."""
    ours = partial(sg.fit, X, y, loss, penalty)
    optimum = ours().objective

    def is_close(beta, beta0):
        strengths = penalty == "l1", penalty == "l2"
        return objective(loss, X, y, np.ones(len(y)), *strengths, beta, beta0) <= optimum * 1.000001

    best = PATIENCE, *seconds(ours), "none"
    for name, settings in peers(loss, penalty).items():
        if name == "skglm":
            settings[0](*dataset("20x3"))  # Compile it before the clock starts.
        limit = min(1.5 * best[0] + 0.1, PATIENCE)
        best = min(best, (*race(settings, ours, X, y, is_close, limit), name))
    return best


def compare(words):
    ratios = []
    print(f"{'cell':32}{'fit, ms':>9}{'peer, ms':>10}{'ratio':>8}  peer")
    for (loss, penalty), name in itertools.product(CELLS, DATA):
        if not set(words) <= {loss, penalty, name}:
            continue
        theirs, ours, peer = fastest_peer(*dataset(name), loss, penalty)
        ratios.append(theirs / ours)
        cell = f"{loss} {penalty} {name}"
        print(
            f"{cell:32}{1e3 * ours:9.2f}{1e3 * theirs:10.2f}{ratios[-1]:8.1f}  {peer}", flush=True
        )
    print(
        f"geometric mean {np.exp(np.log(ratios).mean()):.1f}, worst {min(ratios):.2f}, "
        f"{sum(ratio > 2 for ratio in ratios)} of {len(ratios)} above 2"
    )


def scaling():
    sizes = 5_000, 50_000, 500_000, 2_000_000
    tables = [dataset(f"{n}x50") for n in sizes]
    print("ms at 50 columns  ", *(f"{n:9,}" for n in sizes), " peak memory / data at 500,000")
    for loss, penalty in CELLS:
        runs = [partial(sg.fit, *table, loss, penalty) for table in tables]
        times = [min(seconds(run)[0] for _ in range(3)) for run in runs]
        tracemalloc.start()
        runs[2]()
        peak = 1 + tracemalloc.get_traced_memory()[1] / tables[2][0].nbytes  # With the data.
        tracemalloc.stop()
        print(f"{loss + ' ' + penalty:18}", *(f"{1e3 * t:9.0f}" for t in times), f" {peak:.1f}")


def certified(count=20_000):
    outcomes = Counter()
    for seed in range(10**6, 10**6 + count):
        X, y, weight, *lam = degenerate(seed)
        try:
            fit = sg.fit(X, y, list(LOSSES)[seed % len(LOSSES)], "l1+l2", lam, sample_weight=weight)
            outcomes["certified" if fit.gap <= 1e-8 * fit.objective else "at rounding level"] += 1
        except NoMinimizerError:
            outcomes["no minimiser"] += 1
        except sg.NotCertifiedError:
            outcomes["not certified"] += 1
    print(f"{count} degenerate problems:", ", ".join(f"{n} {k}" for k, n in outcomes.most_common()))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        words = sys.argv[1:]
        if not {"scaling", "certified"} & set(words):
            compare(words)
        for table in (scaling, certified):
            if not words or table.__name__ in words:
                table()
