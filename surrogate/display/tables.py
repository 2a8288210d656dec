"""Reports as lines of text for a terminal."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import sympy
from typer import style

from surrogate.formulas.printing import plain
from surrogate.theory.report import Report

COLOURS = {"proved": "green", "refuted": "red", "unknown": "yellow"}


def heading(report: Report) -> str:
    """The formula as it was understood."""
    loss = report.loss
    formula = plain(loss.expr)
    name = "" if loss.name == formula else f"{loss.name}: "
    return f"{name}φ(m) = {formula}" + (
        f", for {plain(loss.assumption)}" if loss.parameters else ""
    )


def _number(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.10g}"


def values(report: Report, names: Sequence[str]) -> dict[str, str]:
    """The kinks and constants, in words. A loss with free parameters has none."""
    if report.loss.parameters:
        return {}

    def constant(value: float | None, given: str) -> str:
        return (
            "none"
            if report[given].status == "refuted"
            else "unknown"
            if value is None
            else _number(value)
        )

    kinks = [
        f"{_number(k.at)} (slope {_number(k.left)} to {_number(k.right)})"
        for k in report.kinks or ()
    ]
    found = {
        "kinks": "unknown" if report.kinks is None else ", ".join(kinks) or "none",
        "Lipschitz constant": constant(report.lipschitz_constant, "lipschitz"),
        "smoothness constant": constant(report.smoothness_constant, "smooth"),
    }
    if "strongly_convex" in names:
        found["strong convexity modulus"] = constant(
            report.strong_convexity_modulus, "strongly_convex"
        )
    return found


class Layout(NamedTuple):
    """Which properties to show, in how many columns, and how the console will spell text."""

    names: Sequence[str]
    width: int
    spell: Callable[[str], str] = str

    def _wrap(self, text: str, indent: int = 0) -> list[str]:
        """Lines that keep the two sides of a relation together, where there is room."""
        width, text = max(self.width - indent, 20), self.spell(text)
        if width >= 50:
            text = re.sub(r" ([=<>≤≥≈→]) ", "\N{NO-BREAK SPACE}\\1\N{NO-BREAK SPACE}", text)
        lines = textwrap.wrap(text, width, break_on_hyphens=False)
        return [line.replace("\N{NO-BREAK SPACE}", " ") for line in lines]

    def _row(self, label: str, used: int, text: str) -> Iterator[str]:
        """Text beside a label that takes `used` columns, or under it where there is no room."""
        if self.width - used < 36 and len(self.spell(text)) > self.width - used:
            yield label.rstrip()
            yield from ("    " + line for line in self._wrap(text, 4))
            return
        for index, line in enumerate(self._wrap(text, used)):
            yield (" " * used if index else label) + line

    def report(self, report: Report) -> Iterator[str]:
        """Each verdict with its reason, then the kinks and constants."""
        left = max(map(len, self.names)) + 2
        middle = max(len(report[name].status) for name in self.names) + 2
        yield from self._wrap(heading(report))
        yield ""
        for name in self.names:
            label = name.ljust(left) + _status(report[name].status, middle)
            yield from self._row(label, left + middle, report[name].reason)
        for index, (name, text) in enumerate(values(report, self.names).items()):
            yield from [""][index:]
            yield from self._row(name.ljust(left), left, text)

    def comparison(self, reports: Sequence[Report]) -> Iterator[str]:
        """A column for each loss, in as many blocks as the width needs."""
        columns = []
        for index, report in enumerate(reports, 1):
            named = report.loss.name != plain(report.loss.expr)
            title = report.loss.name if named else f"[{index}]"
            yield from self._wrap(heading(report) if named else f"{title} {heading(report)}")
            cells = {"": title} | {name: report[name].status for name in self.names}
            cells |= values(report, self.names)
            if report.kinks:
                spots = ", ".join(f"{kink.at:.4g}" for kink in report.kinks)
                cells["kinks"] = spots if len(spots) < 20 else f"{len(report.kinks)} kinks"
            columns.append(cells)
        rows = list(dict.fromkeys(row for cells in columns for row in cells))
        left = max(map(len, rows)) + 2
        size = max(len(text) for cells in columns for text in cells.values()) + 2
        step = max((self.width - left) // size, 1)
        for start in range(0, len(columns), step):
            yield ""
            for row in rows:
                block = [
                    _status(cells.get(row, ""), size) for cells in columns[start : start + step]
                ]
                yield (row.ljust(left) + "".join(block)).rstrip()
        for index, report in enumerate(reports):
            for name in self.names:
                if (condition := report[name].holds_when) not in (None, sympy.false):
                    yield from self._wrap(f"{columns[index]['']} is {name} when {condition}")


def _status(text: str, width: int) -> str:
    return (style(text, fg=COLOURS[text]) if text in COLOURS else text) + " " * (width - len(text))
