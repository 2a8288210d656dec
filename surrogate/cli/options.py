"""How every command reads a loss: its formula, `--assume` and `--set`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from surrogate.errors import SurrogateError

if TYPE_CHECKING:
    from surrogate.losses.loss import Loss

FORMULAS = {"ignore_unknown_options": True}
"""Context settings under which a formula may start with a minus sign."""
Assume = Annotated[
    list[str] | None,
    typer.Option("--assume", metavar="CONDITION", help='Declare parameters, as in "a > 0".'),
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Fix a parameter.")
]
_BETWEEN_SETTINGS = re.compile(r",(?=\s*\w+\s*=)")
"""A comma before another NAME=, unlike the one in a=max(2, 1)."""


def read_losses(
    texts: Sequence[str], assume: Sequence[str] | None, settings: Sequence[str] | None
) -> list[Loss]:
    """The losses, each with those of the parameters that it uses declared or fixed."""
    from surrogate.formulas.reader import read_condition
    from surrogate.losses.loss import Loss

    for text in texts:
        if re.match(r"--[a-zA-Z]{2}[\w-]*(=|$)", text):
            raise SurrogateError(f"{text} is not an option of this command; see --help.")
    values = {}
    for setting in (part for text in settings or () for part in _BETWEEN_SETTINGS.split(text)):
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not (name and equals and value):
            raise SurrogateError(f"--set {setting} has no NAME=VALUE; write it as --set a=2.")
        for symbol in read_condition(f"{name} > 0").free_symbols:
            values[symbol.name] = value
    conditions = [*(assume or ()), *(f"{name} == {name}" for name in values)]
    losses = [Loss(text, assume=", ".join(conditions) or None) for text in texts]
    if unused := values.keys() - {p.name for loss in losses for p in loss.parameters}:
        raise SurrogateError(f"--set names {min(unused)}, which no loss here has; leave it out.")
    return [
        loss.at(**own)
        if (own := {p.name: values[p.name] for p in loss.parameters if p.name in values})
        else loss
        for loss in losses
    ]
