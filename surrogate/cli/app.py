"""The `surrogate` command: its subcommands, and what all of them share."""

import atexit
import gc

import typer

from surrogate.cli import audit, check, course, derive, verify
from surrogate.cli.console import terminal

app = typer.Typer(
    help="Prove what is true of a margin loss, audit code against it, and grade assignments.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (check, derive, verify, audit, course):
    app.add_typer(commands.app)


def main() -> None:
    # Collecting among SymPy's long-lived objects, as they load and at exit, only costs time.
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)
    with terminal():
        app(prog_name="surrogate")
