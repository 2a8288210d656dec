"""`surrogate check`: the verdicts on one loss, or on several side by side."""

import json
import shutil
from pathlib import Path
from typing import Annotated

import typer

from surrogate.cli.console import printable
from surrogate.cli.options import FORMULAS, Assume, Settings, read_losses
from surrogate.errors import SurrogateError
from surrogate.files import replace_file

app = typer.Typer()


def _file(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="FILE", help=help)
    return option


@app.command(context_settings=FORMULAS)
def check(
    losses: Annotated[
        list[str], typer.Argument(metavar="LOSS", help='A name, or a formula: "max(0, 1 - m)".')
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    further: Annotated[bool, typer.Option("--all", help="Add the further properties.")] = False,
    require: Annotated[
        list[str] | None, typer.Option(metavar="PROPERTY", help="Exit with 1 unless it is proved.")
    ] = None,
    assume: Assume = None,
    settings: Settings = None,
    certificate: Annotated[Path | None, _file("Write the proofs, for `verify`.")] = None,
    plot: Annotated[Path | None, _file("Draw the losses (.png, .svg or .pdf).")] = None,
    html: Annotated[Path | None, _file("Write the report as one web page.")] = None,
) -> None:
    """Prove or refute the properties of a loss, or compare several."""
    from surrogate.display.tables import Layout
    from surrogate.kernel.rulebook import MAIN, RULES
    from surrogate.theory import report as theory

    required = [theory.property_name(n.strip()) for text in require or () for n in text.split(",")]
    if certificate and len(losses) > 1:
        raise SurrogateError("A certificate is about one loss; check each in a command of its own.")
    reports = [theory.check(loss) for loss in read_losses(losses, assume, settings)]
    further = further or not set(required) <= MAIN.keys()
    names = list(RULES if further else MAIN)

    if plot:
        from surrogate.display.plots.picture import picture

        replace_file(plot, picture(reports, plot.suffix))
    if html:
        from surrogate.display.page import page

        replace_file(html, page(reports, names))
    if certificate:
        from surrogate.theory.certificates import certify

        replace_file(certificate, json.dumps(certify(reports[0].loss, further), indent=1) + "\n")
    if as_json:
        data = [report.to_dict(further) for report in reports]
        typer.echo(json.dumps(data if len(data) > 1 else data[0], indent=2, allow_nan=False))
    else:
        layout = Layout(names, shutil.get_terminal_size((100, 24)).columns, printable)
        for line in layout.comparison(reports) if len(reports) > 1 else layout.report(reports[0]):
            typer.echo(line)

    failed = [(r, name) for r in reports for name in required if r[name].status != "proved"]
    for report, name in failed:
        typer.echo(printable(f"required: {name} of {report.loss.name} is {report[name]}"), err=True)
    raise typer.Exit(bool(failed))
