"""CPU time of `derive` on each catalogue loss, and of the functions behind it on numbers."""

import resource
import subprocess
import sys
import time
from statistics import median

import numpy as np

import surrogate as sg

LOSSES = ("hinge", "modified_huber", "logistic", "exponential", "ramp", "savage", "focal")


def command_seconds(name):
    """The whole command, with its imports and nothing cached."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.check_output([sys.executable, "-m", "surrogate", "derive", name])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def seconds(function, loss, values, *more):
    """For values that are all new, after a first call has prepared the loss."""
    function(loss, values[:1] / 2, *more)
    start = time.process_time()
    function(loss, values, *more)
    return time.process_time() - start


def main():
    times = {name: command_seconds(name) for name in sg.CATALOGUE}
    slowest = max(times, key=times.get)
    print(f"surrogate derive, {len(times)} catalogue losses: median {median(times.values()):.2f} s")
    print(f"slowest {times[slowest]:.2f} s ({slowest})\n")
    rng = np.random.default_rng(0)
    v, u, theta = 3 * rng.normal(size=10**6), -rng.random(10**6), rng.random(100)
    print("| Loss | prox, 10⁶ points (s) | conjugate, 10⁶ points (s) | ψ, one value (ms) |")
    print("|---|---|---|---|")
    for name in LOSSES:
        prox, conjugate = seconds(sg.prox, name, v, 0.5), seconds(sg.conjugate, name, u)
        psi = 1000 * seconds(sg.psi, name, theta) / theta.size
        print(f"| {name} | {prox:.3f} | {conjugate:.3f} | {psi:.1f} |", flush=True)


if __name__ == "__main__":
    main()
