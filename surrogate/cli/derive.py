"""`surrogate derive`: the conjugate, proximal map, Bayes minimiser and ψ-transform of a loss."""

import shutil
from typing import Annotated

import typer

from surrogate.cli.console import printable
from surrogate.cli.options import FORMULAS, Assume, Settings, read_losses

app = typer.Typer()
WIDEST = 100


@app.command(context_settings=FORMULAS)
def derive(
    loss: Annotated[
        str, typer.Argument(metavar="LOSS", help='A name, or a formula: "max(0, 1 - m)".')
    ],
    latex: Annotated[bool, typer.Option("--latex", help="Print a LaTeX document.")] = False,
    assume: Assume = None,
    settings: Settings = None,
) -> None:
    """Derive a loss's conjugate, prox, minimiser and risk bound."""
    from surrogate.theory import derivation

    sheet = derivation.derive(*read_losses([loss], assume, settings))
    if latex:
        typer.echo(sheet.latex())
        return
    width = min(shutil.get_terminal_size((WIDEST, 24)).columns, WIDEST)
    for index, paragraph in enumerate(sheet.paragraphs(width, printable)):
        typer.echo(f"\n{paragraph}" if index else paragraph)
