"""The closing table of claims, and the same facts as JSON."""

from __future__ import annotations

import json
import math
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

from surrogate.errors import SurrogateError
from surrogate.files import replace_file

Check = dict[str, Any]
COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow"}


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _effect(label: str, mean: float, half_width: float, replicates: int) -> str:
    """Round both numbers at the second significant digit of the half-width."""
    if not half_width:  # Replicates that all agree give no interval.
        return f"{label}: {mean:g} in all {replicates:,} replicates"
    digits = max(0, 1 - math.floor(math.log10(half_width)))
    return f"{label}: {mean:+.{digits}f} ± {half_width:.{digits}f}"


def status_of(checks: list[Check]) -> str:
    """A claim passes if a check of it passed and none failed."""
    outcomes = {check["outcome"] for check in checks}
    return next((worst for worst in ("failed", "passed") if worst in outcomes), "skipped")


def established(checks: list[Check]) -> list[str]:
    """What the checks that passed have shown, in words."""
    passed = [check for check in checks if check["outcome"] == "passed"]
    direct = [check for check in passed if not check["refutes"]]
    refuted, findings = len(direct) < len(passed), []
    if any(check["kind"] == "proof" for check in direct):
        findings.append("true form proved" if refuted else "proved")
    if examples := sum(check["examples"] for check in direct):
        findings.append(f"held on {_count(examples, 'example')}")
    if worked := sum(check["kind"] == "example" for check in direct):
        findings.append(_count(worked, "worked case"))
    if refuted:
        findings.append("loose form refuted")
    return findings + [_effect(**found) for check in passed for found in check["effects"]]


def _details(checks: list[Check], own_losses: list[str], *, verbose: bool) -> list[list[str]]:
    """The phrases about one claim, in groups that each start a new line."""
    findings = established(checks)
    passed = [check for check in checks if check["outcome"] == "passed"]
    split = len(findings) - sum(len(check["effects"]) for check in passed)
    lines = findings[split:]
    lines += [f"found: {what}" for check in passed for what in check["discoveries"]]
    # Why a loss of the user's was skipped is said once, under the table.
    lines += _troubles(c for c in checks if c["outcome"] == "failed" or c["loss"] not in own_losses)
    if verbose:
        lines += [f"false: {check['refutes']}" for check in passed if check["refutes"]]
        lines += _shares(passed)
    return [findings[:split], *([line] for line in dict.fromkeys(lines))]


def _troubles(checks: Iterable[Check]) -> list[str]:
    """Which tests failed, and why others were skipped."""
    lines = []
    for check in checks:
        if check["outcome"] == "failed":
            lines.append(f"failed: {check['test'].partition('::')[2].partition('[')[0]}")
        elif check["outcome"] == "skipped":
            lines.append(f"skipped: {check['reason']}")
    return list(dict.fromkeys(lines))


def _shares(checks: list[Check]) -> Iterator[str]:
    """How often each interesting case occurred, in the check where it was rarest."""
    shares: dict[tuple[str, float], list[float]] = {}
    for check in checks:
        for case in check["cases"]:
            share = case["count"] / check["examples"]
            shares.setdefault((case["label"], case["at_least"]), []).append(share)
    for (label, at_least), seen in shares.items():
        yield f"{label}: {min(seen):.0%} of examples ({at_least:.0%} required)"


class Summary:
    """Gathers the reports of a run, in the one process that sees them all."""

    def __init__(self, json_path: Path | None, own_losses: list[str]) -> None:
        self.own_losses = own_losses
        self.json_path = json_path
        self.json_error: str | None = None
        self.checks: dict[str, dict[str, Check]] = {}  # test -> claim -> check
        self.places: dict[str, int] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for claim, evidence in getattr(report, "surrogate_claims", {}).items():
            unfinished = {**evidence, "outcome": "skipped", "reason": "the test did not finish"}
            self.checks.setdefault(report.nodeid, {}).setdefault(claim, unfinished).update(evidence)
            self.places[report.nodeid] = vars(report)["surrogate_place"]
        # The report of a crashed worker carries no evidence, but it still fails its claims.
        for check in self.checks.get(report.nodeid, {}).values():
            if check["outcome"] == "failed":
                continue
            if report.failed:
                check.update(outcome="failed", reason=None)
            elif report.skipped:
                why = (
                    report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected to fail"
                )
                check.update(outcome="skipped", reason=why.removeprefix("Skipped: "))
            elif report.when == "call":
                check.update(outcome="passed", reason=None)

    def claims(self) -> dict[str, list[Check]]:
        """The checks of each claim, in the order of the source, however they were run."""
        claims: dict[str, list[Check]] = {}
        for test in sorted(self.checks, key=self.places.__getitem__):
            for claim, check in self.checks[test].items():
                claims.setdefault(claim, []).append(check)
        return claims

    def _tally(self, loss: str) -> list[str]:
        """How the general theorems fared on one of the user's losses."""
        tests = {check["test"]: check for checks in self.claims().values() for check in checks}
        checks = [check for check in tests.values() if check["loss"] == loss]
        counts = Counter(check["outcome"] for check in checks)
        tally = ", ".join(f"{n} {outcome}" for outcome, n in sorted(counts.items()))
        heading = f"Your loss {loss}: {tally or 'no general theorem was run'}"
        return [heading, *(f"  {line}" for line in _troubles(checks))]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.json_path is None or session.config.getoption("collectonly"):
            return
        document = {
            claim: {
                "passed": status_of(checks) == "passed",
                "status": status_of(checks),
                "established": established(checks),
                "checks": checks,
            }
            for claim, checks in self.claims().items()
        }
        try:
            replace_file(self.json_path, json.dumps(document, indent=2, allow_nan=False) + "\n")
        except SurrogateError as error:
            self.json_error = str(error)
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        if claims := self.claims():
            terminalreporter.section("claims")
            _write_table(terminalreporter, claims, self.own_losses, config)
        for loss in [] if config.getoption("collectonly") else self.own_losses:
            terminalreporter.line("\n".join(self._tally(loss)))
        if self.json_error:
            terminalreporter.line(f"--claims-json: {self.json_error}", red=True)


def _pack(phrases: list[str], width: int) -> list[str]:
    """Lines that break between phrases, and within one only if it is too long by itself."""
    lines: list[str] = []
    for phrase in phrases:
        if lines and len(lines[-1]) + len(phrase) + 2 <= width:
            lines[-1] += f"; {phrase}"
        else:
            glued = phrase.replace(" ± ", "\0")  # An interval stays on one line.
            parts = textwrap.wrap(glued, width - 2, subsequent_indent="  ", break_long_words=False)
            lines += [part.replace("\0", " ± ") for part in parts]
    return lines


def _write_table(
    out: Any, claims: dict[str, list[Check]], own_losses: list[str], config: pytest.Config
) -> None:
    statuses = {claim: status_of(checks) for claim, checks in claims.items()}
    first, second = (max(map(len, column)) + 2 for column in (statuses, statuses.values()))
    columns = config.get_terminal_writer().fullwidth
    stacked = columns - first - second < 30  # too narrow for a third column
    indent = 2 if stacked else first + second
    for claim, status in statuses.items():
        groups = _details(claims[claim], own_losses, verbose=config.get_verbosity() > 0)
        lines = [line for phrases in groups for line in _pack(phrases, columns - indent)]
        out.write(claim.ljust(first))
        out.write(status.replace("failed", "FAILED"), **{COLOURS[status]: True})
        rest = ("\n" + " " * indent).join(["", *lines] if stacked else lines)
        out.write(_printable(rest if stacked else " " * (second - len(status)) + rest) + "\n")
    passed = list(statuses.values()).count("passed")
    out.write(f"{passed} of {_count(len(claims), 'claim')} passed\n")


def _printable(text: str) -> str:
    """Spell ± in ASCII for a console that lacks it. pytest escapes any other character."""
    encoding = getattr(sys.stdout, "encoding", None) or "ascii"
    return text if "±".encode(encoding, "ignore") else text.replace("±", "+/-")
