"""`surrogate audit`: a function in a file or a module against the exact loss."""

import importlib
import inspect
import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from enum import StrEnum
from functools import cache, reduce
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

from surrogate.cli.options import Assume, Settings, read_losses
from surrogate.errors import SurrogateError

app = typer.Typer()


class Role(StrEnum):
    """What the audited function is."""

    LOSS = "loss"
    GRADIENT = "gradient"
    OBJECTIVE = "objective"
    OBJECTIVE_GRADIENT = "objective-gradient"
    PROX = "prox"
    TRAINER = "trainer"


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@app.command()
def audit(
    function: Annotated[
        str, typer.Argument(metavar="FILE.py:FUNCTION", help="Or package.module:FUNCTION.")
    ],
    loss: Annotated[
        str, typer.Option("--loss", metavar="LOSS", help="A name or a formula; for a prox, l1 too.")
    ],
    gradient: Annotated[str | None, _option("FILE.py:FUNCTION", "Its gradient.")] = None,
    role: Annotated[
        Role | None,
        typer.Option("--as", help="What the function is. Its signature is the default."),
    ] = None,
    takes: Annotated[
        str | None, _option("WHAT", "margins, labels,scores or scores,labels.")
    ] = None,
    labels: Annotated[str | None, _option("A,B", "The two labels, such as 0,1.")] = None,
    reduction: Annotated[str | None, _option("HOW", "none, sum or mean.")] = None,
    penalty: Annotated[str | None, _option("NAME", "l2, the default, or l1.")] = None,
    integers: Annotated[bool, typer.Option("--integers", help="Also pass integers.")] = False,
    columns: Annotated[bool, typer.Option("--columns", help="Also pass shape (n, 1).")] = False,
    framework: Annotated[str | None, _option("NAME", "numpy, torch or jax.")] = None,
    dtype: Annotated[str, _option("TYPE", "float64, the default, or float32.")] = "float64",
    rtol: Annotated[float | None, _option("NUMBER", "The relative tolerance.")] = None,
    seed: Annotated[int, _option("NUMBER", "Chooses the random inputs.")] = 0,
    assume: Assume = None,
    settings: Settings = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Look for inputs at which code differs from the exact loss. Exit with 1 if there are any."""
    from surrogate import auditing

    is_penalty = loss.lower() in ("l1", "l2")
    with _unheard():
        code = _load(function)
        slope = _load(gradient) if gradient else None
    role = role or (Role.PROX if is_penalty else _role_of(code))

    auditors: dict[Role, Callable[..., auditing.Audit]] = {
        Role.LOSS: auditing.audit,
        Role.GRADIENT: auditing.audit,
        Role.OBJECTIVE: auditing.audit_objective,
        Role.OBJECTIVE_GRADIENT: auditing.audit_objective,
        Role.PROX: auditing.audit_prox,
        Role.TRAINER: auditing.audit_trainer,
    }
    auditor = auditors[role]
    is_gradient = role in (Role.GRADIENT, Role.OBJECTIVE_GRADIENT)
    given: dict[str, Any] = {
        "gradient": slope,
        "takes": takes,
        "labels": labels and _read_labels(labels),
        "reduction": reduction,
        "penalty": penalty,
        "integers": integers or None,
        "columns": columns or None,
        "framework": framework,
        "rtol": rtol,
    }
    options = {name: value for name, value in given.items() if value is not None}
    for name in options:
        if name not in inspect.signature(auditor).parameters or (
            is_gradient and name == "gradient"
        ):
            raise SurrogateError(
                f"--{name} does not go with --as {role}; drop one, or change --as."
            )
    exact = loss if is_penalty and role is Role.PROX else read_losses([loss], assume, settings)[0]
    options |= {"dtype": dtype, "seed": seed, "name": function.rpartition(":")[2]}
    with _unheard():
        if is_gradient:
            result = auditor(None, exact, gradient=code, **options)
        else:
            result = auditor(code, exact, **options)
    typer.echo(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else str(result))
    raise typer.Exit(not result.ok)


def _role_of(function: Callable[..., Any]) -> Role:
    from surrogate.auditing.calling import required_parameters

    names = required_parameters(function)
    if names[:1] == ["X"] and len(names) == 3:
        return Role.TRAINER
    if names[:1] == ["v"] and len(names) == 2:
        return Role.PROX
    return Role.OBJECTIVE if len(names) == 5 else Role.LOSS


def _read_labels(text: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.replace("/", ",").split(",")]
    except ValueError:
        raise SurrogateError(f"--labels {text} is not two numbers; write --labels 0,1.") from None
    return [int(x) if x.is_integer() else x for x in numbers]


@contextmanager
def _unheard() -> Iterator[None]:
    """Keep the audited code off the terminal: it is called hundreds of times, and may print."""
    stdin, argv = sys.stdin, sys.argv
    sys.stdin, sys.argv = io.StringIO(), argv[:1]
    try:
        with (
            open(os.devnull, "w", encoding="utf-8") as sink,
            redirect_stdout(sink),
            redirect_stderr(sink),
        ):
            yield
    finally:
        sys.stdin, sys.argv = stdin, argv


def _load(address: str) -> Callable[..., Any]:
    """The function at FILE.py:NAME or MODULE:NAME. The name may be dotted."""
    place, _, name = address.rpartition(":")
    place = place.removesuffix(":")  # As pytest writes it, with two colons.
    if not place or not all(part.isidentifier() for part in name.split(".")):
        raise SurrogateError(f"{address} names no function; write it as FILE.py:FUNCTION.")
    module = _module(place)
    try:
        found: Any = reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [
            k for k, x in vars(module).items() if getattr(x, "__module__", "") == module.__name__
        ]
        remedy = f"it defines {', '.join(own[:20])}" if own else "check the spelling"
        raise SurrogateError(f"{place} has no function {name}; {remedy}.") from None
    if inspect.isclass(found) or not callable(found):
        what = "a class" if inspect.isclass(found) else f"of type {type(found).__name__}"
        raise SurrogateError(f"{name} in {place} is {what}; name a function or a callable object.")
    function: Callable[..., Any] = found
    return function


@cache
def _module(place: str) -> ModuleType:
    path = Path(place).expanduser()
    is_file = path.suffix.lower() == ".py" or not all(x.isidentifier() for x in place.split("."))
    if is_file and not path.is_file():
        raise SurrogateError(f"There is no file {place}; check the path.")
    sys.path.insert(0, str(path.resolve().parent if is_file else Path.cwd()))
    try:
        return _run_file(path) if is_file else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        raise SurrogateError(
            f"Cannot import {place}: {type(error).__name__}: {error}. Make it importable, with "
            'any script code under `if __name__ == "__main__":`.'
        ) from error


def _run_file(path: Path) -> ModuleType:
    """Run a file as a module, under a name that hides no other, and leave no bytecode beside it."""
    module = ModuleType(f"audited_{path.stem}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module
