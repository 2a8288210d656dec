"""The time that the textbook of claims takes, and whether it passes under other seeds.

python -m tests.benchmarks.theory_suite              # the quick profile, on one core and on two
python -m tests.benchmarks.theory_suite --thorough   # the thorough profile, on two
python -m tests.benchmarks.theory_suite --seeds 30   # and the rarest share of each interesting case
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def run(label, *options):
    """Run the suite once, print its row, and return its claims."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "claims.json")
        command = [sys.executable, "-m", "pytest", "tests/theory", f"--claims-json={path}"]
        before, start = os.times(), time.perf_counter()
        subprocess.run([*command, *options], cwd=Path(__file__).parents[2], capture_output=True)
        wall, after = time.perf_counter() - start, os.times()
        claims = json.loads(path.read_text())
    cpu = sum(after[2:4]) - sum(before[2:4])
    checks = {check["test"]: check for claim in claims.values() for check in claim["checks"]}
    passed = sum(claim["passed"] for claim in claims.values())
    examples = sum(check["examples"] for check in checks.values())
    print(f"{label:<20}{passed:>3}/{len(claims)}{examples:>10,}{wall:>9.1f}{cpu:>8.1f}", flush=True)
    for test, check in checks.items():
        if check["outcome"] != "passed":
            print(f"  {check['outcome']}: {test}", flush=True)
    return list(checks.values())


def print_shares(checks):
    shares = {}
    for check in checks:
        for case in check["cases"] if check["outcome"] == "passed" else ():
            key = (
                check["test"].partition("::")[2].partition("[")[0],
                case["label"],
                case["at_least"],
            )
            shares.setdefault(key, []).append(case["count"] / check["examples"])
    print("\nstated  least  mean  interesting case")
    for (test, label, stated), seen in shares.items():
        print(f"{stated:>6.0%}{min(seen):>7.0%}{sum(seen) / len(seen):>6.0%}  {test}: {label}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seeds", type=int, default=0)
    parser.add_argument("--thorough", action="store_true")
    arguments = parser.parse_args()
    print(f"{'run':<20}{'claims':>6}{'examples':>10}{'wall s':>9}{'CPU s':>8}")
    if arguments.seeds:
        seeds = range(1, arguments.seeds + 1)
        print_shares([c for s in seeds for c in run(f"seed {s}", f"--hypothesis-seed={s}", "-n2")])
    elif arguments.thorough:
        run("thorough, 2 cores", "--claims-profile=thorough", "-n2")
    else:
        run("quick, 1 core")
        run("quick, 2 cores", "-n2")


if __name__ == "__main__":
    main()
