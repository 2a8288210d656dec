"""What an assignment is made of, and how one is found by its name or its path."""

import ast
import inspect
import linecache
import math
import sys
import textwrap
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from surrogate.errors import SurrogateError

#: The share of a task's points for code that is wrong only at extremes, or for half an answer.
PARTIAL_CREDIT = 0.5

_BUILT_IN = Path(__file__).with_name("assignments")

Stub = TypeVar("Stub", bound=Callable[..., Any])
Check = Callable[[Callable[..., Any]], Any]


class Fault(Exception):
    """What a check raises, or returns, when an answer is wrong.

    `summary` is one plain sentence, and the keywords are shown under it. `kind` groups like
    faults in the summary of a class, and `credit` is the share of the points that is still earned.

    >>> print(Fault("The sum is wrong.", input=[1, 2], expected=3, actual=2))
    The sum is wrong.
      input:     [1, 2]
      expected:  3
      actual:    2
    """

    def __init__(
        self,
        summary: str,
        *,
        kind: str = "gives a wrong answer",
        credit: float = 0.0,
        **rows: object,
    ) -> None:
        if not 0 <= credit < 1:
            raise SurrogateError(f"credit is {credit}, but it must be at least 0 and below 1.")
        lines = [f"  {label + ':':<10} {text}" for label, text in rows.items() if text is not None]
        super().__init__("\n".join([summary, *lines]))
        self.kind, self.credit = kind, credit


@dataclass(frozen=True)
class Task:
    """One function to write. Of the stub, students see the signature and the docstring."""

    name: str
    signature: inspect.Signature
    header: str  #: As students see it: `steep(m, k=2)`.
    description: str
    points: float
    seconds: float
    check: Check


@dataclass(eq=False)
class Assignment:
    """A title, an introduction in Markdown, and tasks. `imports` opens the starter file.

    >>> import surrogate as sg
    >>> assignment = Assignment("Squares", "Two losses that bend.")
    >>> @assignment.task(10, lambda f: sg.audit(f, "squared_hinge"))
    ... def squared_hinge(m):
    ...     "Return max(0, 1 - m)**2, elementwise."
    >>> assignment.points
    10
    """

    title: str
    introduction: str = ""
    imports: str = "import numpy as np"
    tasks: dict[str, Task] = field(default_factory=dict, init=False)
    name: str = field(default="assignment", init=False)
    source: str = field(default="", init=False, repr=False)  #: The text of its file.

    @property
    def points(self) -> float:
        return sum(task.points for task in self.tasks.values())

    @property
    def is_built_in(self) -> bool:
        return self.name in built_in() and load_assignment(self.name).source == self.source

    def task(self, points: float, check: Check, *, seconds: float = 6.0) -> Callable[[Stub], Stub]:
        """Add the decorated stub as a task.

        `check` is given the student's function. It returns an `Audit`, or else raises a `Fault`
        or fails an `assert` if the answer is wrong. All its calls share `seconds` of CPU time.
        """
        if not (0 < points < math.inf and seconds > 0):
            raise SurrogateError(
                f"points is {points} and seconds {seconds}; both must be positive."
            )

        def add(stub: Stub) -> Stub:
            name, description = stub.__name__, inspect.getdoc(stub) or ""
            if name in self.tasks:
                raise SurrogateError(f"There are two tasks called {name}. Rename one.")
            signature, header = inspect.signature(stub), _header(stub, self.imports)
            self.tasks[name] = Task(name, signature, header, description, points, seconds, check)
            return stub

        return add

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Travel to another process as source text, since checks are often lambdas."""
        return (
            (_build, (self.name, self.source)) if self.source else super().__reduce_ex__(protocol)
        )


def _header(stub: Callable[..., Any], imports: str) -> str:
    """A stub's name and parameters, without annotations, as code that runs after `imports`."""
    parameters = []
    for p in inspect.signature(stub).parameters.values():
        default = p.empty if p.default is p.empty else _Text(_default(stub, p, imports))
        parameters.append(p.replace(annotation=p.empty, default=default))
    return f"{stub.__name__}{inspect.Signature(parameters)}"


class _Text(str):
    """Source code, which a signature shows without quotes."""

    __repr__ = str.__str__


def _default(stub: Callable[..., Any], parameter: inspect.Parameter, imports: str) -> str:
    """A default by its value if that is a literal, and otherwise as the instructor wrote it."""
    with suppress(ValueError, SyntaxError):
        ast.literal_eval(repr(parameter.default))
        return repr(parameter.default)
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(stub)))
        args = next(node for node in ast.walk(tree) if isinstance(node, ast.arguments))
        names = [*args.posonlyargs, *args.args, *args.kwonlyargs]
        values = zip(names[::-1], [*args.defaults, *args.kw_defaults][::-1], strict=False)
        text = next(ast.unparse(x) for name, x in values if x and name.arg == parameter.name)
        exec(f"{imports}\n{text}", {})
    except (OSError, SyntaxError, NameError) as error:
        raise SurrogateError(
            f"The default of {parameter.name} in {stub.__name__} cannot be written in the starter "
            f"({error}). Use a literal, or only names that the assignment's `imports` define."
        ) from error
    return text


def built_in() -> list[str]:
    """The names of the assignments that come with the package."""
    return sorted(path.stem.replace("_", "-") for path in _BUILT_IN.glob("[a-z]*.py"))


def looks_like_assignment(source: str) -> bool:
    return "surrogate.course" in source and "Assignment(" in source


def load_assignment(which: str | Path | Assignment) -> Assignment:
    """A built-in assignment by its name, or an instructor's by the path of its Python file."""
    if isinstance(which, Assignment):
        return which
    name = str(which).lower().replace("_", "-")
    path = _BUILT_IN / f"{name.replace('-', '_')}.py" if name in built_in() else Path(which)
    if path.suffix != ".py" or not path.is_file():
        raise SurrogateError(
            f"There is no assignment {str(which)!r}. Name one of {', '.join(built_in())}, "
            "or the path of an assignment's Python file."
        )
    source = path.read_text(encoding="utf-8-sig", errors="replace")
    # This comes before running it: a student's file named here by mistake must not run unconfined.
    if not looks_like_assignment(source):
        raise SurrogateError(
            f"{path} is not an assignment: it makes no surrogate.course.Assignment. "
            f"Name the assignment first, as in: surrogate grade {built_in()[0]} {path}"
        )
    return _build(name if name in built_in() else path.stem, source)


@cache
def _build(name: str, source: str) -> Assignment:
    file = f"<assignment {name}>"
    module = sys.modules[file] = ModuleType(file)
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    try:
        exec(compile(source, file, "exec"), vars(module))
    except Exception as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        place = f" at line {lines[-1]}" if lines else ""
        raise SurrogateError(
            f"The assignment {name} fails{place}: {type(error).__name__}: {error}"
        ) from error
    found = {value for value in vars(module).values() if isinstance(value, Assignment)}
    if len(found) != 1 or not (assignment := found.pop()).tasks:
        raise SurrogateError(
            f"The file of {name} must make one Assignment, with at least one task."
        )
    assignment.name, assignment.source = name, source
    return assignment
