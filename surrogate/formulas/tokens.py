"""Text to tokens. Typography (Unicode and a little LaTeX) is settled here."""

import re
import unicodedata
from typing import NamedTuple

from surrogate.errors import SurrogateError
from surrogate.formulas import limits
from surrogate.formulas.vocabulary import MODULES

BRACKETS = {"(": ")", "[": "]", "{": "}"}
RAISED = dict(zip("0123456789+-()mzxyfatkn", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵐᶻˣʸᶠᵃᵗᵏⁿ", strict=True))

_SPELLINGS = {
    "-": "− – — ‐ ‑ ‒",
    "*": r"· ⋅ × ∗ ∙ • .* \cdot \times",
    "/": "÷ ∕ ⁄ ./",
    "**": "^ ˆ .^",
    "<=": r"≤ ⩽ ≦ \le \leq",
    ">=": r"≥ ⩾ ≧ \ge \geq",
    "!=": r"≠ \ne \neq",
    "and": r"& && ∧ \land",
    "or": r"∨ \lor",
    "not": "~ ¬",
    "|": r"∣ \lvert \rvert \vert",
    "_+": "₊ _{+} ⁺",
    "{": r"\{",
    "}": r"\}",
    "=": ":= ≔",
    "->": r"↦ → \mapsto",
    "pi": "π",
    "frac": r"\dfrac \tfrac",
}
_CANONICAL = {typed: text for text, spellings in _SPELLINGS.items() for typed in spellings.split()}
_KEYWORDS = {"if", "else", "and", "or", "not"}
_SUPERSCRIPTS = "".join(RAISED.values())
_FRACTIONS = "¼½¾⅓⅔⅕⅛⅒"
_LETTER = rf"[^\W\d_{_SUPERSCRIPTS}{_FRACTIONS}ˆπ]"
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_INDEX = r"(?:_\{\w+\})?"
_TOKEN = re.compile(
    rf"""(?P<space>[\s\u200b-\u200f\u2060-\u2062\ufeff]+|\#[^\n]*
        |\\[,;!\ \n]|\\(?:left|right|quad)\b)
    |(?P<number>(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+−]?[0-9]+)?)
    |(?P<raised>[{_SUPERSCRIPTS}]+)
    |(?P<fraction>[{_FRACTIONS}])
    |(?P<name>π|𝟙|\\[a-zA-Z]+(?:_[0-9]+)?{_INDEX}
        |{_LETTER}(?:{_LETTER}|[0-9]|_(?![+{{])|\.(?={_LETTER}))*{_INDEX})
    |(?P<operator>\*\*|[<>=!:]=|->|&&|_\+|_\{{\+\}}|\\[{{}}]|\.[*/^]|.)""",
    re.VERBOSE | re.DOTALL,
)
_OPERATORS = {*_SPELLINGS, *BRACKETS, *BRACKETS.values(), *"+<>,;:√", "=="}
_ADVICE = {
    "%": "write a percentage as a fraction, such as 5/100",
    "!": "factorials are not supported, and 'is not equal' is !=",
    "?": "write a choice as 'a if m < 1 else b'",
    ".": "write a method such as x.abs() as a function, abs(x), and a number with one point",
    "_": "start names with a letter, and write the positive part as [1 - m]_+",
    "∞": "a loss must be finite everywhere",
    "'": "remove the quotation marks",
    '"': "remove the quotation marks",
}


class Token(NamedTuple):
    kind: str  # "number", "name", "operator" or "end"
    text: str  # in its canonical spelling
    start: int
    end: int


def refuse(text: str, position: int, cause: str, remedy: str) -> SurrogateError:
    """The error for a fault at a position, with the text around it."""
    start, end = max(0, position - 40), position + 40
    excerpt = "..." * (start > 0) + text[start:end] + "..." * (end < len(text))
    place = f"at character {position + 1}" if position < len(text) else "at its end"
    stop = "" if remedy.endswith("?") else "."
    return SurrogateError(f"Cannot read {excerpt!r} {place}: {cause}; {remedy}{stop}")


def tokenize(text: str) -> list[Token]:
    """Split a formula into tokens, and check that its brackets balance.

    >>> [token.text for token in tokenize("2·np.exp(−m²)")]
    ['2', '*', 'np.exp', '(', '-', 'm', '**', '(', '2', ')', ')', '']
    """
    if len(text) > limits.MAX_LENGTH:
        raise SurrogateError(
            f"The formula is too long: it has {len(text):,} characters and the limit is "
            f"{limits.MAX_LENGTH:,}; use fewer terms."
        )
    tokens = [
        Token(kind, spelling, *match.span())
        for match in _TOKEN.finditer(text)
        for kind, spelling in _spell(match)
    ]
    if not tokens:
        raise SurrogateError("The formula is empty; write one such as max(0, 1 - m).")
    _check_brackets(text, tokens)
    return [*tokens, Token("end", "", len(text), len(text))]


def _spell(match: re.Match[str]) -> list[tuple[str, str]]:
    kind, typed = match.lastgroup, match.group()
    if kind == "space":
        return []
    if kind == "number":
        return [(kind, typed.replace("−", "-").replace("_", ""))]
    plain = _CANONICAL.get(typed) or unicodedata.normalize("NFKC", typed)
    if kind == "fraction" and match.string[: match.start()].rstrip()[-1:].isdecimal():
        cause = f"a number before {typed} could be added to it or multiply it"
        raise refuse(match.string, match.start(), cause, "write + or * between them")
    if kind in ("raised", "fraction") and plain != "_+":
        inner = [part for each in _TOKEN.finditer(f"({plain})") for part in _spell(each)]
        return [("operator", "**"), *inner] if kind == "raised" else inner
    if kind == "name" and plain not in _OPERATORS - {"pi", "frac"}:
        *modules, name = ("𝟙" if typed == "𝟙" else re.sub(r"[\\{}]", "", plain)).split(".")
        if not MODULES.issuperset(modules):
            remedy = "call functions by name, as in abs(m), and multiply with *"
            raise refuse(match.string, match.start(), f"{typed!r} is not a known name", remedy)
        if name in _KEYWORDS:
            return [("operator", name)]
        return [(kind, ".".join([*modules, name]))]
    if plain not in _OPERATORS:
        remedy = _ADVICE.get(plain, "remove it, or use the operators + - * / ^")
        raise refuse(match.string, match.start(), f"{typed!r} has no meaning in a formula", remedy)
    return [("operator", plain)]


def _check_brackets(text: str, tokens: list[Token]) -> None:
    opened: list[Token] = []
    for token in tokens:
        if token.text in BRACKETS:
            opened.append(token)
        elif token.text in BRACKETS.values():
            if not opened:
                cause = f"the brackets are unbalanced, as this {token.text!r} closes nothing"
                raise refuse(text, token.start, cause, "remove it or add its opening bracket")
            opening = opened.pop().text
            if BRACKETS[opening] != token.text:
                cause = f"the brackets are unbalanced, as {opening!r} is closed by {token.text!r}"
                raise refuse(text, token.start, cause, f"close it with {BRACKETS[opening]!r}")
    if opened:
        last = opened[-1]
        cause = f"the brackets are unbalanced, as this {last.text!r} is never closed"
        raise refuse(text, last.start, cause, f"add the missing {BRACKETS[last.text]!r}")
