"""The `surrogate` command: its subcommands, and what all of them share."""

from typing import Annotated

import typer

from surrogate.cli import audit, check, course, derive, verify

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (check, derive, verify, audit, course):
    app.add_typer(commands.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"surrogate {version('surrogate-losses')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Prove what is true of a margin loss, audit code against it, and grade assignments."""
