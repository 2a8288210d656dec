"""How long audits take, and whether their verdicts hold across seeds.

python -m tests.benchmarks.audits          # times, each in a fresh process after imports
python -m tests.benchmarks.audits seeds    # every right and wrong answer, with 20 seeds
"""

import contextlib
import io
import multiprocessing
import sys
import time

import surrogate.auditing  # noqa: F401 (so that no import is timed)
from tests.auditing import zoo
from tests.auditing.submissions import AUDITS, KEY, functions

SEEDS = 20


def timed(task):
    function = functions("right_01.py")[task]
    wall, cpu = time.perf_counter(), time.process_time()
    audit = AUDITS[task](function)
    assert audit.ok
    return audit.calls, time.perf_counter() - wall, time.process_time() - cpu


def times():
    print(f"{'right function':24}{'inputs':>8}{'wall s':>8}{'CPU s':>8}")
    for task in AUDITS:
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            calls, wall, cpu = fresh.apply(timed, [task])
        print(f"{task:24}{calls:8}{wall:8.2f}{cpu:8.2f}")


def answers():
    """Each function as (name, task, function, whether it is right)."""
    for file, entry in KEY.items():
        for task in [entry["wrong"]] if entry["wrong"] else AUDITS:
            yield file, task, functions(file)[task], not entry["wrong"]
    for task in AUDITS:
        yield from ((name, task, f, True) for name, f in zoo.RIGHT[task].items())
        yield from ((name, task, f, False) for name, (_, f) in zoo.WRONG[task].items())


def seeds():
    errors = {True: [], False: []}
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        every = list(answers())
        for seed in range(SEEDS):
            for name, task, function, right in every:
                if AUDITS[task](function, seed=seed, max_findings=1).ok != right:
                    errors[right].append((name, task, seed))
    for right, label in ((True, "right functions, flagged"), (False, "wrong functions, missed")):
        count = sum(answer[-1] == right for answer in every)
        print(f"{count} {label} {len(errors[right])} times in {SEEDS} seeds", *errors[right])


if __name__ == "__main__":
    seeds() if sys.argv[1:] == ["seeds"] else times()
