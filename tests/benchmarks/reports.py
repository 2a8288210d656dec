"""A whole report against `sympy.is_convex` alone, and proving against verifying.

Run with `python -m tests.benchmarks.reports`. Every cache is cleared before each measurement.
"""

import gc
import multiprocessing
import time
from functools import _lru_cache_wrapper

import sympy

import surrogate as sg
from tests.verdicts.oracle import LABELLED


def cold(action, *arguments):
    for thing in gc.get_objects():
        if type(thing) is _lru_cache_wrapper:
            thing.cache_clear()
    gc.collect()
    start = time.process_time()
    result = action(*arguments)
    return time.process_time() - start, result


def peer(text):
    expr = sympy.sympify(text, {"m": sg.m})
    return cold(lambda: bool(sympy.is_convex(expr, sg.m)))


def ask_peer(text):
    """In a process of its own, since it can hang or die."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(peer, [text]).get(timeout=10)
        except Exception:
            return 0.0, None


def main():
    sympy.is_convex(sympy.exp(3 * sg.m) + sg.m**4, sg.m)  # Neither side pays for its imports.
    sg.verify(sg.certify("exp(-3*m) + max(0, 2 - m)"))
    times, ours, theirs, count, verifying = [], 0.0, 0.0, 0, 0.0
    for row in LABELLED:
        seconds, _ = cold(lambda text: sg.check(text).to_dict(), row["expr"])
        times.append((seconds, row["name"]))
        verifying += cold(sg.verify, sg.certify(row["expr"]))[0]
        if "sin(" in row["expr"] or "cos(" in row["expr"]:
            continue
        peer_seconds, answer = ask_peer(row["expr"])
        if answer is row["properties"]["convex"]:
            ours, theirs, count = ours + seconds, theirs + peer_seconds, count + 1
    times.sort()
    print(f"{len(times)} reports: median {times[len(times) // 2][0] * 1e3:.0f} ms, ", end="")
    print(f"slowest {times[-1][0]:.2f} s ({times[-1][1]})")
    print(f"is_convex is right on {count}: {theirs:.2f} s, against {ours:.2f} s for whole reports")
    print(f"speed-up {theirs / ours:.1f}×")
    print(f"proving {sum(t for t, _ in times):.2f} s, verifying {verifying:.2f} s")


if __name__ == "__main__":
    main()
