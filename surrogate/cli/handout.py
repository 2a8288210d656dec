"""The command line of a derivation script."""

from __future__ import annotations

import argparse
import shutil
import sys
from collections.abc import Callable

from surrogate.cli.console import printable, terminal
from surrogate.theory.steps import Derivation, StepError, latex_document
from surrogate.theory.steps.writing import FOOTNOTE, WIDTH, Page


def run(*derivations: Callable[[], Derivation]) -> None:
    """Check each derivation and print it, as text or, given `--latex`, as a whole document.

    A false or undecided step exits with status 1, and other bad input with status 2. No LaTeX is
    printed unless every step held.
    """
    with terminal():
        parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
        parser.add_argument("--latex", action="store_true", help="print a LaTeX handout, not text")
        as_latex = parser.parse_args().latex
        page = Page(max(30, min(WIDTH, shutil.get_terminal_size((WIDTH, 0)).columns)), printable)

        def show(derivation: Derivation) -> None:
            print(page.section(derivation.title, derivation.entries), end="\n\n", flush=True)

        try:
            if as_latex:
                print(latex_document(derive() for derive in derivations))
                return
            for derive in derivations:
                show(derive())
            print(page.paragraph(FOOTNOTE))
        except StepError as error:
            if not as_latex:
                show(error.derivation)
            print(f"error: {error}", file=sys.stderr)
            sys.exit(1)
