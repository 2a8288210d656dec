"""A student's functions, called as if they were local while they run in another process."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, Self

import numpy as np
import psutil

from surrogate.course.sandbox import MEMORY, Confinement, launch, obstacle, require
from surrogate.course.worker import Message, decode, encode
from surrogate.errors import SurrogateError

POLL = 0.05
LONGEST_REPLY = 2**22
IMPORT_SECONDS = 30.0
STATEMENT_SECONDS = 5.0
LOADING_SECONDS = 60.0
TOO_SLOW = "is too slow, or never ends"


class Stopped(BaseException):
    """The student's process hung, crashed or took too much memory.

    It is no `Exception`, so that a search for the smallest failing input ends at once.
    """

    def __init__(self, kind: str, what: str) -> None:
        super().__init__(what)
        self.kind = kind


def _out_of_memory() -> Stopped:
    return Stopped("uses too much memory", f"needed more than {MEMORY // 2**20} MB of memory")


def _crashed() -> Stopped:
    return Stopped("crashes or exits", "crashed Python or made it exit")


@dataclass
class Budget:
    """Seconds spent computing or asleep. Waiting for a free processor costs nothing.

    `waited` is time by the clock, which matters only as a last resort, at 30 times the allowance.
    """

    seconds: float
    spent: float = 0.0
    waited: float = 0.0


class Interpreter:
    """One run of the worker, watched for time and memory. `meanwhile` is called as it starts."""

    def __init__(self, confinement: Confinement, meanwhile: Callable[[], object]) -> None:
        self._cpu, self._checked = 0.0, 0.0
        with ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            self._talker = stack.enter_context(ThreadPoolExecutor(1))
            try:
                self._process = launch(confinement, scratch, subprocess.DEVNULL)
                self._family = [psutil.Process(self._process.pid)]
                stack.callback(self._kill)
                meanwhile()
                self.ask(None, Budget(IMPORT_SECONDS))
            except (OSError, Stopped) as error:
                require(confinement)
                cause = obstacle(confinement) or error
                raise SurrogateError(
                    f"Python did not start for the student's code: {cause}"
                ) from None
            self._find_family()
            self._charge(Budget(IMPORT_SECONDS), 0.0)  # Nobody pays for the start.
            self.close = stack.pop_all().close

    def ask(self, request: Message | None, budget: Budget) -> Message:
        """Send a request and wait for the reply, charging the time to a budget."""
        pending = self._talker.submit(self._exchange, request)
        for polls in count(1):
            began = time.monotonic()
            done = wait([pending], POLL).done
            budget.waited += min(time.monotonic() - began, POLL)
            if polls % 20 == 0:
                self._find_family()
            if time.monotonic() > self._checked + POLL:
                # At first it may be asleep because a busy machine has not let us write or read.
                self._charge(budget, POLL if polls > 3 and not done else 0.0)
            if done:
                break
        try:
            reply = json.loads(pending.result())
        except (OSError, ValueError, RecursionError):
            raise _crashed() from None
        if not isinstance(reply, dict):
            raise _crashed()
        return reply

    def _kill(self) -> None:
        self._find_family()
        for member in reversed(self._family):
            with suppress(psutil.Error):
                member.kill()
        with suppress(OSError), self._process:  # This closes the pipes, and waits for the end.
            pass

    def _exchange(self, request: Message | None) -> bytes:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        if request is not None:
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
        line = self._process.stdout.readline(LONGEST_REPLY)
        if len(line) == LONGEST_REPLY:
            raise Stopped("returns too much", "returned megabytes of data")
        return line

    def _find_family(self) -> None:
        with suppress(psutil.Error):
            self._family[1:] = self._family[0].children(recursive=True)

    def _charge(self, budget: Budget, interval: float) -> None:
        cpu, memory, running = 0.0, 0, False
        for member in self._family:
            with suppress(psutil.Error), member.oneshot():
                cpu += sum(member.cpu_times()[:4])
                memory += member.memory_info().rss
                running |= member.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        used = max(cpu - self._cpu, 0.0)
        if sys.platform == "win32":  # There every process that is alive counts as running.
            running = used > 0
        budget.spent += used if running else max(used, interval)
        self._cpu, self._checked = cpu, time.monotonic()
        if memory > MEMORY * 1.1:  # The margin is for shared libraries.
            raise _out_of_memory()
        if max(budget.spent, budget.waited / 30) > budget.seconds:
            raise Stopped(TOO_SLOW, f"did not finish within {budget.seconds:g} s")


class Student:
    """A loaded submission. It is loaded again after its process had to be stopped.

    Top-level statements run one at a time, and those that fail are left out, so that a fault
    costs only the functions that depend on it. `skipped` says what was left out, and why.
    """

    def __init__(
        self,
        cells: Sequence[tuple[str, str]],
        helpers: Mapping[str, str],
        confinement: Confinement,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> None:
        self._opening = {"do": "open", "cells": cells, "helpers": dict(helpers)}
        self._start = partial(Interpreter, confinement, meanwhile)
        self._interpreter: Interpreter | None = None
        self._unloadable: Stopped | None = None
        self.skipped: dict[int, str] = {}
        self.unparsed: dict[str, str] = {}  #: The syntax error in each function that has one.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        if self._interpreter is not None:
            self._interpreter.close()
            self._interpreter = None

    def functions(self) -> list[str]:
        """The names of everything that can be called."""
        self._load()
        reply = self._ask({"do": "functions"}, Budget(STATEMENT_SECONDS))
        with suppress(KeyError, TypeError, ValueError):
            return [printable(name) for name in decode(reply["value"])]
        return []

    def function(self, name: str, seconds: float) -> Callable[..., Any] | None:
        """A stand-in for one function, with `seconds` for all its calls, or None if it is missing.

        It writes changed arrays back to the caller's, and raises the student's exceptions as
        plain `Exception`s. A callable argument stays here, and is called back over the pipe.
        """
        if name not in self.functions():
            return None
        budget = Budget(seconds)

        def proxy(*arguments: Any, **named: Any) -> Any:
            try:
                return self._call(name, [*arguments, *named.values()], list(named), budget)
            except Stopped:
                self.close()
                raise

        proxy.__name__ = proxy.__qualname__ = name
        return proxy

    def _call(self, name: str, arguments: list[Any], keywords: list[str], budget: Budget) -> Any:
        sent = [{"callback": True} if callable(each) else encode(each) for each in arguments]
        request = {"do": "call", "name": name, "arguments": sent, "keywords": keywords}
        reply = self._ask(request, budget)
        while "callback" in reply:
            try:
                answer = {"value": encode(arguments[reply["callback"]](*decode(reply["value"])))}
            except Exception as error:
                answer = {"error": str(error)}
            reply = self._ask(answer, budget)
        if "error" in reply:
            raise Exception(printable(str(reply["error"])))
        try:
            for index, data in reply["changed"]:
                _overwrite(arguments[index], decode(data))
            return decode(reply["value"])
        except Exception:
            raise _crashed() from None

    def _ask(self, request: Message, budget: Budget) -> Message:
        try:
            if self._interpreter is None:
                raise _crashed()
            reply = self._interpreter.ask(request, budget)
            if reply.get("memory"):
                raise _out_of_memory()
        except Stopped:
            self.close()
            raise
        return reply

    def _load(self) -> None:
        total, patience = Budget(LOADING_SECONDS), STATEMENT_SECONDS
        while self._interpreter is None:
            if self._unloadable:
                raise self._unloadable
            self._interpreter = self._start()
            opened = self._ask(self._opening, total)
            if "error" in opened:
                self.skipped[-1] = printable(f"the file is not Python: {opened['error']}")
            for index, (place, is_import, broken) in enumerate(decode(opened.get("value")) or []):
                if broken:
                    self._ask({"do": "forget", "name": broken}, total)
                if index in self.skipped:
                    continue
                budget = Budget(IMPORT_SECONDS if is_import else patience)
                try:
                    if error := self._ask({"do": "run", "index": index}, budget).get("error"):
                        error = str(error).removesuffix(f" ({place})")
                        self.skipped[index] = printable(f"{place}: {error}")
                        if broken:
                            self.unparsed[broken] = self.skipped[index]
                except Stopped as stop:
                    self.skipped[index] = f"{place}: it {stop}"
                    # Later statements are likely to run into the same loop.
                    patience = STATEMENT_SECONDS / 5
                    total.spent += 1.0
                total.spent += budget.spent
                if total.spent > total.seconds:
                    self._unloadable = Stopped(TOO_SLOW, "is in a file that loads too slowly")
                    self.close()
                if self._interpreter is None:
                    break


def _overwrite(original: Any, changed: Any) -> None:
    """Repeat in our copy of an argument what the student's function did to theirs."""
    if isinstance(original, np.ndarray) and original.shape != changed.shape:
        original.resize(changed.shape, refcheck=False)
    original[... if isinstance(original, np.ndarray) else slice(None)] = changed


def printable(text: str) -> str:
    """A student's text on one short line, with nothing that a terminal would obey.

    >>> printable("a\\x1b[2Jb\\n  c")
    'a [2Jb c'
    """
    return " ".join("".join(c if c.isprintable() else " " for c in text[:400]).split())
