"""What every program that prints shares: any console, any pipe, Ctrl-C and bad input."""

import codecs
import io
import os
import re
import signal
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from surrogate.errors import SurrogateError

_SPELLINGS = {
    **{"−": "-", "–": "-", "—": "--", "·": "*", "×": "x", "±": "+-", "√": "sqrt", "∞": "inf"},
    **{"≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "→": "->", "⇒": "=>", "⇔": "<=>", "∈": "in"},
    **{"′": "'", "½": "1/2", "∂": "d", "Σ": "sum", "∑": "sum", "‖": "||", "✓": "yes", "✗": "no"},
    **{"─": "-", "━": "-", "│": "|", "“": '"', "”": '"', "∪": "U", "‘": "'", "’": "'"},
}
_BETWEEN_FACTORS = re.compile("(?<=[Α-ωᵢⱼ])(?=[A-Za-zΑ-ω])|(?<=[A-Za-z])(?=[Α-ω])")


def _spell(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    name = unicodedata.name(character, "")
    if name.startswith("GREEK"):
        return name.split()[-1].lower().replace("lamda", "lambda")
    bare = "".join(
        c for c in unicodedata.normalize("NFKD", character) if not unicodedata.combining(c)
    )
    return "?" if bare == character else in_ascii(bare)


def _is_raised(character: str) -> bool:
    return unicodedata.decomposition(character).startswith("<super>")


def in_ascii(text: str) -> str:
    """Mathematical text in ASCII.

    >>> in_ascii("φ″ = e⁻ᵐ/(1 + m²) ≥ 0")
    "phi'' = e^(-m)/(1 + m^2) >= 0"
    >>> in_ascii("λβ = √2·Σαᵢyᵢxᵢ")
    'lambda beta = sqrt(2)*sum alpha_i y_i x_i'
    """
    text = re.sub("(?=[ᵢⱼ])", "_", _BETWEEN_FACTORS.sub(" ", text))
    text = re.sub(r"√(\d+|[A-Za-zΑ-ω])", r"√(\1)", text)
    parts = []
    for raised, run in groupby(text, _is_raised):
        spelt = "".join(c if c.isascii() else _spell(c) for c in run)
        parts.append(spelt if not raised else f"^{spelt}" if len(spelt) == 1 else f"^({spelt})")
    return "".join(parts)


def _transliterate(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return in_ascii(error.object[error.start : error.end]), error.end


def printable(text: str) -> str:
    """The text as it will appear, for those who need its width."""
    try:
        text.encode(sys.stdout.encoding or "ascii")
    except UnicodeEncodeError:
        return in_ascii(text)
    return text


@contextmanager
def terminal() -> Iterator[None]:
    """Run a program. Bad input exits with status 2 and one message, with no traceback."""
    codecs.register_error("spell", _transliterate)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell")
    try:
        yield
        sys.stdout.flush()
    except SurrogateError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # The reader has left, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
