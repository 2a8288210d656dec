"""CPU time of `derive` on each catalogue loss, and of `prox` and `conjugate` on arrays."""

import subprocess
import sys
import time
from statistics import median

import numpy as np

import surrogate as sg

# A process of its own for each loss, so that nothing is cached. Imports are not counted.
TIMED = """
import sys, time
from surrogate.theory.derivation import derive
start = time.process_time()
str(derive(sys.argv[1]))
print(time.process_time() - start)
"""


def nanoseconds(function, loss, values, *more):
    function(loss, values[:100], *more)
    start = time.process_time()
    function(loss, values, *more)
    return 1e9 * (time.process_time() - start) / values.size


def main():
    times = {}
    print("derive | s")
    for name in sg.CATALOGUE:
        times[name] = float(subprocess.check_output([sys.executable, "-c", TIMED, name]))
        print(f"{name} | {times[name]:.2f}", flush=True)
    print(f"median | {median(times.values()):.2f}\nslowest | {max(times.values()):.2f}")
    rng = np.random.default_rng(0)
    v, u = 3 * rng.normal(size=10**6), -rng.random(10**6)
    print("\nns a value | prox | conjugate")
    for name in ("hinge", "modified_huber", "logistic", "exponential", "ramp", "focal"):
        found = nanoseconds(sg.prox, name, v, 0.5), nanoseconds(sg.conjugate, name, u)
        print(f"{name} | {found[0]:.0f} | {found[1]:.0f}", flush=True)


if __name__ == "__main__":
    main()
