"""A derivation as plain text, or as LaTeX for a handout."""

from __future__ import annotations

import itertools
import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import sympy as sp
from sympy import Basic

from surrogate.formulas.printing import latex, pretty
from surrogate.theory.steps.statements import Conditions, Step

Entry = Step | Conditions | str
WIDTH = 88
FOOTNOTE = "Each numbered step was checked. The text around the steps is commentary."

_SIGNS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">", "iff": "⇔"}
_OPERATOR = re.compile(" ([-+−=≠<>≤≥⇒]) ")
_GLUE = "\0"  # a space at which no line may break
_BOUNDS = (sp.Lt, sp.Le, sp.Gt, sp.Ge)
_JOINTS = {sp.And: "and", sp.Or: "or", sp.Implies: "⇒", sp.Equivalent: "⇔"}
_MATH = {
    **{"≠": r"\neq", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "<": "<", ">": ">"},
    **{"⇔": r"\iff", "⇒": r"\Rightarrow", "→": r"\to", "∈": r"\in", "∪": r"\cup"},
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


def _ranges(where: Conditions) -> list[tuple[Basic | str, ...]]:
    """Conditions as chains, with a lower and an upper bound side by side joined: 0 ≤ t ≤ 1."""
    chains: list[tuple[Any, ...]] = []
    for condition in where:
        pair = (*chains[-1], condition) if chains else ()
        if len(pair) == 2 and all(isinstance(x, _BOUNDS) for x in pair):
            low, high = pair if pair[0].gts == pair[1].lts else pair[::-1]
            if low.gts == high.lts and low.gts.is_Symbol:
                below, above = ("<=" if "=" in x.rel_op else "<" for x in (low, high))
                chains[-1] = (low.lts, below, low.gts, above, high.gts)
                continue
        chains.append((condition,))
    return chains


def conditions(where: Conditions) -> str:
    return ", ".join(
        " ".join(_SIGNS[x] if i % 2 else statement(x) for i, x in enumerate(chain))
        for chain in _ranges(where)
    )


def _citation(step: Step) -> str:
    plural = "s" * (len(step.uses) > 1)
    return f" (By step{plural} {', '.join(map(str, step.uses))}.)" if step.uses else ""


def _links(step: Step) -> list[tuple[str, Basic]]:
    return [(_SIGNS[r], x) for r, x in zip(step.shown[1::2], step.shown[2::2], strict=True)]


@dataclass(frozen=True)
class Page:
    """Lays out text for a console of some width, as that console will spell it."""

    width: int = WIDTH
    spell: Callable[[str], str] = str

    def paragraph(self, text: str, first: str = "", rest: str = "") -> str:
        """Wrapped prose, in which a formula stays on one line if it can."""
        return self._fill(_OPERATOR.sub(rf"{_GLUE}\1{_GLUE}", text), first, rest)

    def formula(self, text: str, first: str, rest: str) -> str:
        """A formula, wrapped before an operator that is outside all brackets if it can be."""
        depths = itertools.accumulate((c in "([{") - (c in ")]}") for c in text)
        glued = "".join(
            _GLUE if c == " " and depth else c for c, depth in zip(text, depths, strict=True)
        )
        return self._fill(_OPERATOR.sub(rf" \1{_GLUE}", glued), first, rest)

    def _fill(self, glued: str, first: str, rest: str) -> str:
        room, words = self.width - len(rest), self.spell(glued).split()
        text = " ".join(word if len(word) <= room else word.replace(_GLUE, " ") for word in words)
        wrapper = textwrap.TextWrapper(
            self.width, first, rest, break_long_words=False, break_on_hyphens=False
        )
        return wrapper.fill(text).replace(_GLUE, " ") or first.rstrip()

    def step(self, step: Step) -> str:
        lines = [self.paragraph(step.why + _citation(step), f"{step.number:>2}. ", " " * 4)]
        start, links = (
            statement(step.shown[0]),
            [f"{sign} {statement(x)}" for sign, x in _links(step)],
        )
        first, spelt = " " * 8 + self.spell(start), [self.spell(link) for link in links]
        if links and len(first) + max(map(len, spelt)) < self.width:
            lines += [f"{first} {spelt[0]}", *(" " * (len(first) + 1) + link for link in spelt[1:])]
        else:
            lines.append(self.formula(start, " " * 8, " " * 12))
            lines += [self.formula(link, " " * 10, " " * 12) for link in links]
        if step.where:
            lines.append(self.paragraph(f"for {conditions(step.where)}", " " * 4, " " * 8))
        return "\n".join(lines)

    def section(self, title: str, entries: Sequence[Entry]) -> str:
        heading = self.paragraph(title)
        blocks = [f"{heading}\n{'=' * max(map(len, heading.splitlines()), default=0)}"]
        for entry in entries:
            if isinstance(entry, Step):
                blocks.append(self.step(entry))
            elif entry:
                text = entry if isinstance(entry, str) else f"Assume {conditions(entry)}."
                blocks.append(self.paragraph(text))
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
    chains = (
        " ".join(_MATH[_SIGNS[x]] if i % 2 else _math(x) for i, x in enumerate(chain))
        for chain in _ranges(where)
    )
    return ", ".join(f"${chain}$" for chain in chains)


def _latex_step(step: Step) -> str:
    links = [f"&{_MATH.get(sign, sign)} {_math(x)}" for sign, x in _links(step)]
    long = len(statement(step.shown[0])) > WIDTH // 2
    first = rf"&{_math(step.shown[0])} \\*" if long and links else _math(step.shown[0])
    where = f" For {_latex_conditions(step.where)}:" if step.where else ""
    why = spell(step.why + _citation(step), prose=True)
    chain = " \\\\*\n".join(links)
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
