"""Time `surrogate grade` on one right answer and on a class, and watch each worker's memory.

python -m tests.benchmarks.grading [STUDENTS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil

SUBMISSIONS = Path(__file__).parents[1] / "data" / "submissions"
# One student in twenty has one of these in place of soft_threshold.
TROUBLE = [
    "while True: pass",
    "import os; os._exit(1)",
    "return input()",
    "while True: print('x' * 1000)",
    "return [bytearray(b'x' * 10**6) for _ in range(10**4)]",
]


def make_class(path, size):
    """Write a Canvas download in which no two files are equal. Returns each one's buggy task."""
    key = list(json.loads((SUBMISSIONS / "key.json").read_text()).items())
    expected = {}
    with zipfile.ZipFile(path, "w") as archive:
        for n in range(size):
            file, label = key[n % len(key)]
            source, wrong = (SUBMISSIONS / file).read_text(), {label["wrong"]} - {None}
            if n % 20 == 19:
                source += f"\ndef soft_threshold(v, t):\n    {TROUBLE[n // 20 % len(TROUBLE)]}\n"
                wrong.add("soft_threshold")
            archive.writestr(f"s{n}_{n + 1}_{n + 1000}_solution.py", f"{source}\n# {n}\n")
            expected[f"s{n}"] = wrong
    return expected


def family_memory(process):
    return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])


def timed(path, folder):
    """The results, the seconds taken, and the most memory that a worker and its student held."""
    command = [sys.executable, "-m", "surrogate", "grade", "hinge-basics", path, "--json"]
    output, peak, start = folder / "results.json", 0, time.perf_counter()
    with output.open("w") as file:
        env = os.environ | {"XDG_CACHE_HOME": str(folder)}
        process = psutil.Popen([*command, "--jobs", "2"], stdout=file, env=env)
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                if path.suffix == ".zip":
                    peak = max([peak, *map(family_memory, process.children())])
                process.wait(0.1)
    return json.loads(output.read_text()), time.perf_counter() - start, peak


def main(size=200):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runs = [timed(SUBMISSIONS / "right_01.py", folder) for _ in range(5)]
        assert all(results[0]["score"] == 100 for results, _, _ in runs)
        print(f"one right submission  {statistics.median(run[1] for run in runs):6.1f} s")
        expected = make_class(folder / "class.zip", size)
        results, seconds, peak = timed(folder / "class.zip", folder)
    failing = {
        entry["student"]: {name for name, task in entry["tasks"].items() if not task["passed"]}
        for entry in results
    }
    print(f"a class of {size:<10} {seconds:6.1f} s")
    print(f"largest worker        {peak / 2**20:6.0f} MB")
    print(f"graded as expected    {sum(failing[s] == expected[s] for s in expected):6} of {size}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
