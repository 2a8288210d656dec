"""The program that runs a student's code, and the plain data that it exchanges with the grader.

The grader starts this file's text in a bare interpreter, so it may import nothing from
`surrogate`. Each request and each reply is one line of JSON. Nothing that it says is trusted.
"""

import ast
import base64
import builtins
import json
import linecache
import numbers
import os
import random
import re
import site
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

Message = dict[str, Any]

# A line that starts a statement at the left margin, and does not continue the one before.
_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_NEW_PROCESS = {"os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system"}
_NO_SURROGATE = "surrogate cannot be imported while your work is graded"


class Opaque:
    """A value that is not plain data, of which only the type's name crossed the pipe."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"<{self.name} object>"


def encode(value: Any) -> Any:
    """Turn numbers, text, arrays and sequences of them into JSON data, without rounding."""
    import numpy as np

    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, list | tuple):
        return {"list" if isinstance(value, list) else "tuple": [encode(item) for item in value]}
    if hasattr(value, "__array__"):
        array = np.asarray(value.detach() if hasattr(value, "detach") else value)
        if array.dtype.kind not in "biuf":
            return encode(array.tolist())
        data = base64.b64encode(array.tobytes()).decode()
        kind = "scalar" if isinstance(value, np.generic) else "array"
        return {kind: [array.dtype.str, array.shape, data]}
    if isinstance(value, numbers.Rational):
        return {"fraction": [int(value.numerator), int(value.denominator)]}
    if isinstance(value, numbers.Number) and not isinstance(value, complex):
        return float(value)  # type: ignore[arg-type]
    if hasattr(value, "free_symbols"):  # A SymPy expression travels as its formula.
        return str(value)
    return {"opaque": type(value).__name__}


def decode(data: Any) -> Any:
    """Undo `encode`. Whatever the data, this builds plain values and runs no code."""
    import numpy as np

    match data:
        case None | bool() | int() | float() | str():
            return data
        case {"list": list(items)}:
            return [decode(item) for item in items]
        case {"tuple": list(items)}:
            return tuple(decode(item) for item in items)
        case {"array": [str(dtype), shape, text]} if re.fullmatch(r"[<>|][biuf]\d+", dtype):
            return np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()
        case {"scalar": array}:
            return decode({"array": array})[()]
        case {"fraction": [int(numerator), int(denominator)]}:
            return Fraction(numerator, denominator)
        case {"opaque": str(name)} if name.isidentifier():
            return Opaque(name[:40])
    raise ValueError("not plain data")


def statements(source: str) -> Iterator[ast.stmt | SyntaxError]:
    """The top-level statements, with an error in place of each one that does not parse.

    >>> [type(s).__name__ for s in statements("def f(:\\n    pass\\nx = 1")]
    ['SyntaxError', 'Assign']
    """
    with suppress(SyntaxError):
        yield from ast.parse(source).body
        return
    lines = source.split("\n")
    starts = [0, *(n for n, line in enumerate(lines) if n and _STATEMENT.match(line)), len(lines)]
    first = 0
    while first < len(starts) - 1:
        # A decorator or a long string spans several blocks, so try longer and longer runs.
        error = None
        for last in range(first + 1, min(first + 200, len(starts))):
            text = "\n" * starts[first] + "\n".join(lines[starts[first] : starts[last]])
            try:
                yield from ast.parse(text).body
            except SyntaxError as problem:
                error = error or problem
            else:
                first = last
                break
        else:
            assert error is not None
            # A broken definition is the student's answer, even if an earlier one would run.
            header = re.match(r"def +(\w+)", lines[starts[first]])
            vars(error)["function"] = header and header[1]
            yield error
            first += 1


def _imports(statement: ast.stmt | SyntaxError) -> list[ast.stmt]:
    if not isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.Try):
        return []
    return [node for node in ast.walk(statement) if isinstance(node, ast.Import | ast.ImportFrom)]


class Server:
    """Answers the grader's requests: open a submission, run a statement, call a function."""

    def __init__(self) -> None:
        self.requests, self.replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        for stream in (0, 1, 2):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        self.module = sys.modules["solution"] = ModuleType("solution")
        self.module.__file__ = os.path.abspath("solution.py")
        self.program: list[tuple[str, ast.stmt | SyntaxError]] = []
        self.files: set[str] = set()
        self.future_flags = 0

    def exchange(self, reply: Message) -> Message:
        self.replies.write(json.dumps(reply).encode() + b"\n")
        self.replies.flush()
        line = self.requests.readline()
        if not line:
            os._exit(0)
        request: Message = json.loads(line)
        return request

    def serve(self) -> NoReturn:
        reply: Message = {}
        while True:
            request = self.exchange(reply)
            try:
                reply = getattr(self, request.pop("do"))(**request)
            except BaseException as error:
                reply = {"error": self.describe(error), "memory": isinstance(error, MemoryError)}

    def describe(self, error: BaseException) -> str:
        """An exception's type and text, and the student's own line that led to it."""
        text = f"{type(error).__name__}: {error}".removesuffix(": ")
        if isinstance(error, SystemExit):
            text = "SystemExit: your code asked Python to exit"
        if isinstance(error, SyntaxError) and error.filename not in self.files:
            return f"{type(error).__name__}: {error.msg}"
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in self.files]
        if not frames:
            return text[:300]
        place = os.path.basename(frames[-1].filename).replace("solution.py", "")
        return f"{text[:300]} ({place} line {frames[-1].lineno})".replace("( ", "(")

    def open(self, cells: list[list[str]], helpers: dict[str, str]) -> Message:
        for name, source in helpers.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(source, encoding="utf-8")
            self.files.add(os.path.abspath(name))
        sys.path.append(os.getcwd())
        outline = []
        for label, source in cells:
            file = label or "solution.py"
            self.files.add(file)
            linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
            for statement in statements(source):
                self.program.append((file, statement))
                place = f"{label} line {statement.lineno}".strip()
                broken = getattr(statement, "function", None)
                outline.append([place, bool(_imports(statement)), broken])
        return {"value": encode(outline)}

    def run(self, index: int) -> Message:
        file, statement = self.program[index]
        if isinstance(statement, SyntaxError):
            raise statement
        code = compile(ast.Module([statement], []), file, "exec", self.future_flags, True)
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            self.future_flags |= code.co_flags
        exec(code, vars(self.module))
        # A function's own imports are done now, so that they do not use up its task's time.
        for node in _imports(statement) if isinstance(statement, ast.FunctionDef) else ():
            with suppress(Exception):
                exec(compile(ast.Module([node], []), file, "exec"), {})
        return {"value": None}

    def forget(self, name: str) -> Message:
        vars(self.module).pop(name, None)
        return {"value": None}

    def functions(self) -> Message:
        return {"value": encode([name for name, x in vars(self.module).items() if callable(x)])}

    def call(self, name: str, arguments: list[Any], keywords: list[str]) -> Message:
        """Call a function. The last of the arguments go by the names in `keywords`."""
        values = [
            self.callback(index) if argument == {"callback": True} else decode(argument)
            for index, argument in enumerate(arguments)
        ]
        before = [json.dumps(encode(value)) for value in values]
        random.seed(0)
        sys.modules["numpy.random"].seed(0)
        split = len(values) - len(keywords)
        named = dict(zip(keywords, values[split:], strict=True))
        result = encode(vars(self.module)[name](*values[:split], **named))
        after = enumerate(encode(value) for value in values)
        return {
            "value": result,
            "changed": [[n, a] for n, a in after if json.dumps(a) != before[n]],
        }

    def callback(self, index: int) -> Callable[..., Any]:
        """A function that the grader evaluates, so that its code stays on the other side."""

        def implementation(*arguments: Any, **named: Any) -> Any:
            given = encode([*arguments, *named.values()])
            answer = self.exchange({"callback": index, "value": given})
            if "error" in answer:
                raise TypeError(answer["error"])
            return decode(answer["value"])

        return implementation


def restrict(package: str, memory: int) -> None:
    """Set limits that hold with or without a sandbox. They are guard rails, not a wall."""

    def no_input(prompt: object = "") -> NoReturn:
        raise EOFError("your code called input(), but nobody is there to type")

    def ignore(*arguments: object, **options: object) -> None:
        pass

    def refuse(event: str, details: tuple[Any, ...]) -> None:
        if event in _NEW_PROCESS or event == "subprocess.Popen":
            raise PermissionError("your code may not start another process")
        if event == "import" and details[0].partition(".")[0] == "surrogate":
            raise ImportError(_NO_SURROGATE)
        if event == "exec" and getattr(details[0], "co_filename", "").startswith(package):
            raise ImportError(_NO_SURROGATE)

    if sys.platform == "linux":
        import resource

        limits = {
            resource.RLIMIT_DATA: memory,
            resource.RLIMIT_FSIZE: 2**24,
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_CPU: 1800,  # Ends a loop that outlives a grader that was killed.
        }
        for name, limit in limits.items():
            with suppress(ValueError):  # The system's own limit is lower still.
                resource.setrlimit(name, (limit, limit))
    site.setquit()
    # Like print, a debugger's breakpoint and a notebook's display do nothing here.
    vars(builtins).update(input=no_input, breakpoint=ignore, display=ignore)
    sys.addaudithook(refuse)


if __name__ == "__main__":
    settings = json.loads(sys.argv.pop())
    sys.path += settings["libraries"]
    import numpy.random  # noqa: F401  (Loaded now, so that the student is not charged for it.)

    restrict(settings["package"], settings["memory"])
    Server().serve()
