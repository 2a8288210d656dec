"""The `surrogate` command: its subcommands, and what all of them share."""

import atexit
import gc
from importlib import import_module

import typer

from surrogate.cli.console import terminal

app = typer.Typer(
    help="Prove what is true of a margin loss, audit code against it, and grade assignments.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name in ("check", "derive", "verify", "audit", "course"):
    try:
        app.add_typer(import_module(f"surrogate.cli.{_name}").app)
    except ModuleNotFoundError:
        continue


def main() -> None:
    # Collecting among SymPy's long-lived objects, as they load and at exit, only costs time.
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)
    with terminal():
        app(prog_name="surrogate")
