"""A derivation as plain text, or as LaTeX for a handout."""

from __future__ import annotations

import itertools
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Protocol

import sympy as sp
from sympy import Basic

from surrogate.formulas.printing import latex, pretty
from surrogate.theory.steps.statements import Conditions, Step

Entry = Step | Conditions | str
WIDTH = 88
FOOTNOTE = "Each numbered step was checked. The text around the steps is commentary."

_SIGNS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">", "iff": "⇔"}
_JOINTS = {sp.And: "and", sp.Or: "or", sp.Implies: "⇒", sp.Equivalent: "⇔"}
_MATH = {
    **{"≠": r"\neq", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "<": "<", ">": ">"},
    **{"⇔": r"\Leftrightarrow", "⇒": r"\Rightarrow", "→": r"\to", "∈": r"\in", "∪": r"\cup"},
    **{"−": "-", "·": r"\cdot", "×": r"\times", "±": r"\pm", "√": r"\surd", "Σ": r"\sum"},
    **{"′": "{}'", "″": "{}''", "‴": "{}'''", "∂": r"\partial", "‖": r"\|", "|": "|"},
    **{"∞": r"\infty", "…": r"\ldots", "½": r"\tfrac12", "ℝ": r"\mathbf{R}", "φ": r"\varphi"},
}
_ESCAPES = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
}


def statement(node: Basic) -> str:
    """An expression or a statement, on one line."""
    if isinstance(node, sp.Derivative):
        ((x, order),) = node.variable_count
        above, below = pretty(sp.Symbol("d") ** order), pretty(x**order)
        return f"{above}/d{below} [{pretty(node.expr)}]"
    if isinstance(node, sp.Limit):
        function, x, point, side = node.args
        sign = {"+": "⁺", "-": "⁻"}.get(str(side), "") if point.is_finite else ""
        return f"lim({pretty(x)} → {pretty(point)}{sign}) [{pretty(function)}]"
    if isinstance(node, sp.Not):
        return f"not ({statement(node.args[0])})"
    if type(node) in _JOINTS:
        parts = [f"({statement(x)})" if type(x) in _JOINTS else statement(x) for x in node.args]
        return f" {_JOINTS[type(node)]} ".join(parts)
    return pretty(node)


def conditions(where: Conditions) -> str:
    return ", ".join(map(statement, where))


def _citation(step: Step) -> str:
    plural = "s" * (len(step.uses) > 1)
    return f" (By step{plural} {', '.join(map(str, step.uses))}.)" if step.uses else ""


def _links(step: Step) -> list[tuple[str, Basic]]:
    return [(_SIGNS[r], x) for r, x in zip(step.shown[1::2], step.shown[2::2], strict=True)]


def _text_step(step: Step) -> str:
    lines = textwrap.wrap(
        step.why + _citation(step),
        WIDTH,
        initial_indent=f"{step.number:>2}. ",
        subsequent_indent="    ",
    ) or [f"{step.number:>2}."]
    first = " " * 8 + statement(step.shown[0])
    links = [f"{sign} {statement(x)}" for sign, x in _links(step)]
    if links and len(first) + max(map(len, links)) < WIDTH:
        lines += [f"{first} {links[0]}", *(" " * (len(first) + 1) + link for link in links[1:])]
    else:
        lines += [first, *(" " * 10 + link for link in links)]
    if step.where:
        lines.append(f"    for {conditions(step.where)}")
    return "\n".join(lines)


def text_section(title: str, entries: Sequence[Entry]) -> str:
    blocks = [f"{title}\n{'=' * len(title)}"]
    for entry in entries:
        if isinstance(entry, Step):
            blocks.append(_text_step(entry))
        elif entry:
            text = entry if isinstance(entry, str) else f"Assume {conditions(entry)}."
            blocks.append(textwrap.fill(text, WIDTH))
    return "\n\n".join(blocks)


def _level(character: str) -> str:
    """The LaTeX mark for a raised or lowered character, and nothing for any other."""
    form = unicodedata.decomposition(character).partition(" ")[0]
    return {"<super>": "^", "<sub>": "_"}.get(form, "")


def _command(character: str) -> str | None:
    """The mathematical LaTeX for a symbol or a Greek letter."""
    if character in _MATH:
        return _MATH[character]
    match unicodedata.name(character, "").replace("LAMDA", "LAMBDA").split():
        case ["GREEK", "SMALL", "LETTER", name] if name != "OMICRON":
            return "\\" + name.lower()
        case ["GREEK", "CAPITAL", "LETTER", name] if character in "ΓΔΘΛΞΠΥΦΨΩ":
            return "\\" + name.capitalize()
    return None


def spell(text: str, *, prose: bool) -> str:
    """Spell Unicode mathematics for pdflatex. In prose, LaTeX's own characters are escaped too."""
    wrap = r"\ensuremath{{{}}}".format if prose else "{{{}}}".format
    pieces = []
    for level, run in itertools.groupby(text, _level):
        if level:
            lowered = spell(unicodedata.normalize("NFKC", "".join(run)), prose=False)
            pieces.append(wrap(f"{{}}{level}{{{lowered}}}"))
            continue
        for character in run:
            command = _command(character) if prose or not character.isascii() else None
            plain = _ESCAPES.get(character, character) if prose else character
            pieces.append(wrap(command) if command else plain)
    return "".join(pieces)


def _math(node: Basic) -> str:
    return spell(latex(node), prose=False)


def _latex_conditions(where: Conditions) -> str:
    return ", ".join(f"${_math(condition)}$" for condition in where)


def _latex_step(step: Step) -> str:
    links = [f"&{_MATH.get(sign, sign)} {_math(x)}" for sign, x in _links(step)]
    long = len(statement(step.shown[0])) > WIDTH // 2
    first = rf"&{_math(step.shown[0])} \\" if long and links else _math(step.shown[0])
    where = f" For {_latex_conditions(step.where)}:" if step.where else ""
    why = spell(step.why + _citation(step), prose=True)
    chain = " \\\\\n".join(links)
    heading = rf"\textbf{{{step.number}.}} {why}{where}"
    return "\n".join([heading, r"\begin{align*}", f"{first} {chain}", r"\end{align*}"])


def latex_section(title: str, entries: Sequence[Entry]) -> str:
    blocks = [rf"\section*{{{spell(title, prose=True)}}}"]
    for entry in entries:
        if isinstance(entry, Step):
            blocks.append(_latex_step(entry))
        elif isinstance(entry, str):
            blocks.append(spell(entry, prose=True))
        elif entry:
            blocks.append(f"Assume {_latex_conditions(entry)}.")
    return "\n\n".join(blocks)


class Section(Protocol):
    def latex(self) -> str: ...


def latex_document(derivations: Iterable[Section], footnote: str = FOOTNOTE) -> str:
    """A complete handout, which pdflatex compiles with no package but amsmath."""
    preamble = [
        r"\documentclass{article}",
        r"\usepackage{amsmath}",
        r"\allowdisplaybreaks",
        r"\setlength{\parindent}{0pt}",
        r"\setlength{\parskip}{0.5\baselineskip}",
        r"\begin{document}",
    ]
    sections = [derivation.latex() for derivation in derivations]
    closing = [rf"\emph{{{spell(footnote, prose=True)}}}", r"\end{document}"]
    return "\n\n".join(["\n".join(preamble), *sections, *closing])
