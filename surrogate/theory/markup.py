"""Reports as a fragment of HTML, for a notebook or a page. All text is escaped here."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from latex2mathml.converter import convert

from surrogate.formulas.printing import latex, plain, pretty

if TYPE_CHECKING:
    from surrogate.losses.loss import Loss
    from surrogate.theory.report import Report
    from surrogate.theory.verdicts import Verdict

# A badge sets both its colours, so that it can be read in a dark notebook too.
STYLE = """<style>
.surrogate .wide { overflow-x: auto; overflow-y: hidden; }
.surrogate .formula { margin: .5em 0; padding: .2em 0; }
.surrogate .formula > * { margin-right: .4em; }
.surrogate math { font-size: 1.2em; math-style: normal; }
.surrogate mtd { text-align: left; text-align: -webkit-left; }
.surrogate table { border-collapse: collapse; table-layout: auto; margin: .5em 0; }
.surrogate table :is(th, td) { text-align: left; vertical-align: baseline; padding: .35em .6em;
  border-bottom: 1px solid #8884; }
.surrogate tbody th { font-weight: normal; }
.surrogate .prose { overflow-wrap: anywhere; }
.surrogate .witness { min-width: 9em; }
.surrogate .status { white-space: nowrap; padding: .1em .5em; border-radius: .3em;
  color: #222; background: #e6e6e6; }
.surrogate .proved { color: #063a5e; background: #d6eaf8; }
.surrogate .refuted { color: #7a2e00; background: #fde3d0; }
.surrogate .unknown { color: #222; background: #fbf3a6; }
@media (min-width: 60em) { .surrogate .reasons tbody th { min-width: 15.5em; } }
@media (max-width: 40em) {
  .surrogate .wide table { font-size: .8em; }
  .surrogate math { font-size: 1.05em; }
  .surrogate .reasons thead, .surrogate .reasons td:empty { display: none; }
  .surrogate .reasons tbody tr { display: flex; flex-wrap: wrap; justify-content: space-between;
    padding: .4em 0; border-bottom: 1px solid #8884; }
  .surrogate .reasons :is(th, td) { border: 0; padding: .15em 0; }
  .surrogate .reasons tbody th { font-weight: bold; }
  .surrogate .reasons .prose { flex-basis: 100%; }
  .surrogate .reasons .witness::before { content: "Witness: "; }
}
</style>"""
SIGNS = {"proved": "✓", "refuted": "✗", "unknown": "?", "inapplicable": "–"}
ABOUT_ETA = ("calibrated", "recovers_probabilities")
"""The properties whose witnesses are probabilities. All others are margins."""

_SAFE_NAME = re.compile(r"[^\W_]+(_[^\W_]+)?")
_LOW_BRACKETS = re.compile(r"\\left\(((?:(?!\\left|\\frac|\\begin).)*?)\\right\)")


def typeset(expr: Any, before: str = "") -> str:
    """MathML for an expression, after some LaTeX of our own.

    A SymPy symbol can have any name. One that LaTeX would interpret stays plain text.
    """
    if all(_SAFE_NAME.fullmatch(symbol.name) for symbol in expr.free_symbols):
        text, changes = latex(expr), 1
        while changes:  # Chromium pads brackets that may stretch, even where they need not.
            text, changes = _LOW_BRACKETS.subn(r"(\1)", text)
        return convert(before + text)
    return f"{convert(before) if before else ''} <code>{escape(plain(expr))}</code>"


def formula(loss: Loss, label: str = "") -> str:
    """The formula as it was understood, with what is assumed of its parameters."""
    text = typeset(loss.expr, r"\varphi(m) = ")
    if loss.parameters:
        text += f" <span>for</span> {typeset(loss.assumption)}"
    name = f"<b>{escape(label)}</b> " if label else ""
    return f'<div class="formula wide">{name}{text}</div>'


def title(loss: Loss, number: int | None = None) -> str:
    """The catalogue name of a loss, or else its number among several."""
    if loss.name != plain(loss.expr):
        return loss.name
    return "" if number is None else f"[{number}]"


def table(
    reports: Sequence[Report], names: Sequence[str], values: Sequence[Mapping[str, str]] = ()
) -> str:
    """One report with its reasons and witnesses, or the verdicts of several side by side.

    `values` gives further rows of text, such as constants, for each report.
    """
    values = values or [{}] * len(reports)
    parts = (
        _reasons(reports[0], names, values[0])
        if len(reports) == 1
        else _comparison(reports, names, values)
    )
    return "\n".join(['<div class="surrogate">', STYLE, *parts, "</div>"])


def _reasons(report: Report, names: Sequence[str], values: Mapping[str, str]) -> Iterator[str]:
    yield formula(report.loss, title(report.loss))
    yield f'<table class="reasons">{_head(["Property", "Verdict", "Reason", "Witness"])}<tbody>'
    for name in names:
        verdict = report[name]
        reason = f'<td class="prose">{escape(verdict.reason)}</td>'
        witness = f'<td class="prose witness">{escape(_witness(name, verdict))}</td>'
        yield _row(name, [f"<td>{_badge(verdict)}</td>", reason, witness])
    for name, text in values.items():
        yield _row(name, [f'<td class="prose" colspan="3">{escape(text)}</td>'])
    yield "</tbody></table>"


def _comparison(
    reports: Sequence[Report], names: Sequence[str], values: Sequence[Mapping[str, str]]
) -> Iterator[str]:
    titles = [title(report.loss, number) for number, report in enumerate(reports, 1)]
    yield from (formula(report.loss, text) for report, text in zip(reports, titles, strict=True))
    yield f'<div class="wide" tabindex="0"><table>{_head(["Property", *titles])}<tbody>'
    for name in names:
        yield _row(name, (_brief(report[name]) for report in reports))
    for name in dict.fromkeys(name for column in values for name in column):
        yield _row(name, (f"<td>{escape(column.get(name, ''))}</td>" for column in values))
    yield "</tbody></table></div>"


def _head(titles: Iterable[str]) -> str:
    cells = "".join(f'<th scope="col">{_breakable(text)}</th>' for text in titles)
    return f"<thead><tr>{cells}</tr></thead>"


def _row(name: str, cells: Iterable[str]) -> str:
    return f'<tr><th scope="row">{_breakable(name)}</th>{"".join(cells)}</tr>'


def _breakable(name: str) -> str:
    return escape(name).replace("_", "_<wbr>")


def _badge(verdict: Verdict) -> str:
    return f'<span class="status {verdict.status}">{SIGNS[verdict.status]} {verdict.status}</span>'


def _brief(verdict: Verdict) -> str:
    """The status, with the reason as a tooltip and any condition under which it does hold."""
    condition = verdict.holds_when
    partly = condition is not None and condition.free_symbols
    note = f"<br>holds when {escape(pretty(condition))}" if partly else ""
    return f'<td title="{escape(verdict.reason)}">{_badge(verdict)}{note}</td>'


def _witness(name: str, verdict: Verdict) -> str:
    parts = [f"{symbol} = {pretty(value)}" for symbol, value in (verdict.setting or {}).items()]
    if verdict.witness:
        points = ", ".join(map(pretty, verdict.witness))
        parts.append(f"{'η' if name in ABOUT_ETA else 'm'} = {points}")
    return "; ".join(parts)
