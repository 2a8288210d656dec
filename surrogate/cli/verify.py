"""`surrogate verify`: replay a certificate, with none of the search code."""

import json
from pathlib import Path
from typing import Annotated

import typer

from surrogate.errors import SurrogateError

app = typer.Typer()
LARGEST = 50 * 2**20


@app.command()
def verify(
    certificate: Annotated[Path, typer.Argument(help="From `check --certificate`.")],
) -> None:
    """Replay the proofs in a certificate."""
    try:
        with certificate.open("rb") as file:
            content = file.read(LARGEST + 1)
    except OSError as error:
        raise SurrogateError(f"Cannot read {certificate}: {error.strerror}.") from None
    if len(content) > LARGEST:
        raise SurrogateError(f"{certificate} is over 50 MB, too large to be a certificate.")
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise SurrogateError(
            f"{certificate} is not a certificate, as it is not JSON ({error}); "
            "write one with `surrogate check LOSS --certificate FILE`."
        ) from None

    from surrogate.kernel import certificates

    result = certificates.verify(data)
    if not result.ok:
        print(f"rejected: {result.fault}")
        raise typer.Exit(1)
    assumption = f", for {data['assume']}" if "assume" in data else ""
    print(f"verified: φ(m) = {result.formula}{assumption}\n")
    for name, status in result.verdicts.items():
        print(f"  {name:<30}{status.replace('; holds when False', ' for every value')}")
    print(f"\nTrusted: surrogate's kernel, {' and '.join(result.trusted)}.")
