"""A sheet of results, and how it reads as text, as Markdown in Jupyter and as LaTeX."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import sympy

from surrogate.formulas.printing import latex, pretty
from surrogate.theory.steps.writing import latex_document, spell

DIGITS = 10
PAGE = 76
"""A formula of about this many characters fills a line of a LaTeX article."""
CLOSING = "Every formula was proved before it was shown. Decimals come from rigorous enclosures."
Spelling = Callable[[str], str]
_OPERATOR = re.compile(
    r"(?<!\^)\{(-|\\leq?|\\geq?|\\cup)\}"
)  # In braces it would lose its spacing.


class Math(NamedTuple):
    """One line of mathematics, as text and as LaTeX."""

    text: str
    tex: str


def line(*parts: Any) -> Math:
    """Join strings of Unicode mathematics, SymPy objects and other lines."""
    pieces = [_math(part) for part in parts]
    return Math("".join(p.text for p in pieces), " ".join(p.tex for p in pieces))


def words(text: str) -> Math:
    """A minus that follows the words is a sign, and not a subtraction."""
    return Math(text, rf"\text{{{text}}}" + r"\mathopen{}" * text.endswith(" "))


def enclosed(opening: str, inside: Any, closing: str) -> Math:
    """Between brackets that grow with it."""
    left, right, inside = line(opening), line(closing), line(inside)
    return Math(opening + inside.text + closing, rf"\left{left.tex} {inside.tex} \right{right.tex}")


def _math(node: Any) -> Math:
    if isinstance(node, Math):
        return node
    if isinstance(node, str):
        tex = re.sub("[{}]", r"\\\g<0>", node).replace("*", "^*")
        return Math(node, _OPERATOR.sub(r" \1 ", spell(tex, prose=False)))
    if isinstance(node, sympy.Set):
        return _set(node)
    if node.is_Float:
        digits = str(sympy.Float(node, DIGITS))
        return Math(digits.replace("-", "−"), latex(sympy.Float(node, DIGITS)))
    short = node.xreplace({x: sympy.Float(x, DIGITS) for x in node.atoms(sympy.Float)})
    return Math(pretty(node, DIGITS), spell(latex(short), prose=False))


def _set(node: Any) -> Math:
    if node is sympy.EmptySet:
        return words("empty")
    if isinstance(node, sympy.Interval):
        opening, closing = "[("[bool(node.left_open)], "])"[bool(node.right_open)]
        return enclosed(opening, line(node.start, ", ", node.end), closing)
    joint = " ∪ " if node.is_Union else ", "
    members = [part for member in node.args for part in (joint, member)][1:]
    return line(*members) if node.is_Union else enclosed("{", line(*members), "}")


class Definition(NamedTuple):
    """A left side with its relation, and each right side with its condition, if it has one."""

    left: Math
    rows: Sequence[tuple[Math, Math | None]]

    def lines(self, width: int, spelt: Spelling) -> Iterator[str]:
        left = f"  {spelt(self.left.text)} "
        rows = [(spelt(value.text), spelt(test.text) if test else "") for value, test in self.rows]
        room = width - len(left) - 3 - max(len(test) for _, test in rows)
        column = max((len(value) for value, _ in rows if len(value) <= room), default=0)
        for value, test in rows:
            indent = " " * len(left)
            if len(value) <= room:
                yield f"{left}{value:<{column}}   {test}".rstrip()
            else:
                yield from _wrap(value, width, left, indent + "  ")
                yield from _wrap(test, width, indent + "    ", indent + "    ")
            left = indent

    def tex(self) -> str:
        room = PAGE - len(self.left.text)
        values = max(len(value.text) for value, _ in self.rows)
        if values + max(len(test.text) if test else 0 for _, test in self.rows) > room:
            rows = [row for value, test in self.rows for row in _stacked(value, test, room)]
            name, options = ("cases", "") if self.rows[1:] else ("array", "[t]{l}")
            return _environment(name, rows, self.left.tex + " ", options)
        if len(self.rows) == 1:
            value, test = self.rows[0]
            return f"{self.left.tex} {value.tex}" + (rf" \qquad {test.tex}" if test else "")
        rows = [rf"{value.tex} & {test.tex if test else ''}" for value, test in self.rows]
        return _environment("cases", rows, before=self.left.tex + " ")


def _stacked(value: Math, test: Math | None, room: int) -> list[str]:
    """One case on as many rows as it needs. A long sum is broken between its terms."""
    rows, depth, start = [], 0, 0
    most = room * len(value.tex) / len(value.text)
    cuts = []
    for token in re.finditer(r"\\left|\\right|\\begin|\\end|\\.|[{}]| [+-] ", value.tex):
        depth += _DEPTHS.get(token[0], 0)
        cuts += [token.start()] * (not depth and token[0].startswith(" "))
    for cut, following in pairwise([*cuts, len(value.tex)]):
        if following - start > most:
            rows.append(value.tex[start:cut])
            start = cut
    rows.append(value.tex[start:])
    rows[1:] = [rf"\quad {{}}{row}" for row in rows[1:]]
    if test and len(value.text) + len(test.text) <= room:
        rows[-1] += rf" \quad {test.tex}"
    elif test:
        rows.append(rf"\qquad {test.tex}")
    return rows


_DEPTHS = {"{": 1, r"\left": 1, r"\begin": 1, "}": -1, r"\right": -1, r"\end": -1}


class Table(NamedTuple):
    """Values of a function: a heading and the rows under it, two columns each."""

    rows: Sequence[tuple[Math, Math]]

    def lines(self, width: int, spelt: Spelling) -> Iterator[str]:
        rows = [(spelt(x.text), spelt(y.text)) for x, y in self.rows]
        column = max(len(x) for x, _ in rows)
        for x, y in rows:
            yield from _wrap(y, width, f"  {x:<{column}}   ", " " * (column + 7))

    def tex(self) -> str:
        head, first, *rest = (f"{x.tex} & {y.tex}" for x, y in self.rows)
        return _environment("array", [head, rf"\hline {first}", *rest], options="{c|l}")


def _environment(name: str, rows: Sequence[str], before: str = "", options: str = "") -> str:
    body = " \\\\\n".join(f"{{}}{row}" if row.startswith("[") else row for row in rows)
    return f"{before}\\begin{{{name}}}{options}\n{body}\n\\end{{{name}}}"


def _wrap(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    return textwrap.wrap(
        text,
        width,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )


Block = str | Definition | Table


@dataclass(frozen=True, repr=False)
class Section:
    """One topic: prose, definitions and tables."""

    title: str
    blocks: Sequence[Block]

    def text(self, width: int = 88, spelt: Spelling = str) -> str:
        """`spelt` gives any text as the console will show it, so that columns line up."""
        title = spelt(self.title)
        lines = [title, "-" * min(len(title), width)]
        for before, block in zip([None, *self.blocks], self.blocks, strict=False):
            lines += [""] * (isinstance(block, Table) and isinstance(before, Definition))
            lines += (
                _wrap(spelt(block), width) if isinstance(block, str) else block.lines(width, spelt)
            )
        return "\n".join(lines)

    def latex(self) -> str:
        blocks = [
            f"\n{spell(block, prose=True)}"
            if isinstance(block, str)
            else f"\\[\n{block.tex()}\n\\]"
            for block in self.blocks
        ]
        return "\n".join([rf"\subsection*{{{spell(self.title, prose=True)}}}", *blocks])

    def _repr_markdown_(self) -> str:
        blocks = [
            re.sub(r"[\\`*_\[\]<>|$&]", lambda found: f"&#{ord(found[0])};", block)
            if isinstance(block, str)
            else f"$${block.tex()}$$"
            for block in self.blocks
        ]
        return "\n\n".join([f"#### {self.title}", *blocks])

    def _repr_latex_(self) -> str:
        return "\n".join(f"$${b.tex()}$$" for b in self.blocks if not isinstance(b, str))

    def __repr__(self) -> str:
        return self.text()


class Sheet(Mapping[str, Section]):
    """Sections by name, each worked out when it is first wanted."""

    def __init__(self, makers: Mapping[str, Callable[[], Section]]) -> None:
        self._makers = makers
        self._sections: dict[str, Section] = {}

    def __getitem__(self, name: str) -> Section:
        if name not in self._makers:
            raise KeyError(f"{name!r} is not a section; choose one of {', '.join(self)}.")
        if name not in self._sections:
            self._sections[name] = self._makers[name]()
        return self._sections[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def paragraphs(self, width: int = 88, spelt: Spelling = str) -> Iterator[str]:
        """The text of each section as soon as it is known, and a closing note."""
        yield from (section.text(width, spelt) for section in self.values())
        yield "\n".join(_wrap(CLOSING, width))

    def latex(self) -> str:
        """A whole document, which pdflatex compiles with no package but amsmath."""
        return latex_document(self.values(), CLOSING)

    def _repr_markdown_(self) -> str:
        return "\n\n".join([*(section._repr_markdown_() for section in self.values()), CLOSING])

    def _repr_latex_(self) -> str:
        return "\n".join(section._repr_latex_() for section in self.values())

    def __repr__(self) -> str:
        return "\n\n".join(self.paragraphs())
