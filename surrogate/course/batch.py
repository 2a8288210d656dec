"""Grading a class: on any executor, and from where an interrupted run stopped."""

import hashlib
import json
import multiprocessing
import os
import signal
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from surrogate.course.assignment import Assignment, load_assignment
from surrogate.course.judging import judge
from surrogate.course.results import Result
from surrogate.course.sandbox import PACKAGE, Confinement
from surrogate.course.submissions import Submission, find_submissions
from surrogate.errors import SurrogateError
from surrogate.files import replace_file

WORKER_MEMORY = 768 * 2**20


def grade(
    assignment: str | Path | Assignment,
    submissions: str | Path | Iterable[str | Path | Submission],
    *,
    executor: Executor | None = None,
    sandbox: bool = True,
    resume: str | Path | None = None,
    on_result: Callable[[Result], object] = lambda result: None,
) -> list[Result]:
    """Grade files, folders and zips, and return a result for each student.

    Work goes to `executor`, or else is done here. Its workers need `surrogate`, but no files:
    the assignment and the code are sent to them. Each result is saved in the folder `resume` as
    it arrives, and is used again for as long as the code and the assignment stay the same.
    """
    assignment = load_assignment(assignment)
    given = [submissions] if isinstance(submissions, str | Path) else list(submissions)
    everyone = [each for each in given if isinstance(each, Submission)]
    paths = [each for each in given if not isinstance(each, Submission)]
    everyone += find_submissions(paths, assignment.tasks)
    confinement: Confinement = "bubblewrap" if sandbox else "none"
    if resume is not None:
        if not assignment.source:
            raise SurrogateError("resume needs an assignment that is given by its name or path.")
        Path(resume).mkdir(mode=0o700, parents=True, exist_ok=True)

    # Identical code is graded once.
    waiting: dict[str, list[int]] = defaultdict(list)
    for index, each in enumerate(everyone):
        work = [assignment.source, each.cells, dict(each.helpers), each.problem, confinement]
        waiting[digest(resume is not None and _grader(), work)].append(index)
    results: dict[int, Result] = {}

    def finish(key: str, result: Result) -> None:
        if resume is not None:
            replace_file(Path(resume, f"{key}.json"), json.dumps(result.to_dict()))
        for index in waiting.pop(key):
            who = everyone[index]
            identity = {"student": who.student, "file": who.file, "id": who.id, "late": who.late}
            results[index] = replace(result, notes=who.notes + result.notes, **identity)  # type: ignore[arg-type]
            on_result(results[index])

    for key in list(waiting):
        if resume is not None and (saved := Path(resume, f"{key}.json")).is_file():
            with suppress(json.JSONDecodeError):
                finish(key, Result.from_dict(json.loads(saved.read_bytes())))
    jobs = {key: (assignment, everyone[same[0]], confinement) for key, same in waiting.items()}
    if executor is None:
        for key, job in jobs.items():
            finish(key, judge(*job))
    else:
        futures = {executor.submit(judge, *job): key for key, job in jobs.items()}
        try:
            for future in as_completed(futures):
                finish(futures[future], future.result())
        except BrokenProcessPool as error:
            raise SurrogateError(
                "A grading process was killed, perhaps for lack of memory. "
                "Run the same command again to resume, with fewer --jobs."
            ) from error
        finally:
            for future in futures:
                future.cancel()
    return [results[index] for index in range(len(everyone))]


def digest(*data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:32]


@cache
def _grader() -> str:
    """A fingerprint of this package's code, so that an upgrade never revives an old verdict."""
    return digest(*(path.read_text(encoding="utf-8") for path in sorted(PACKAGE.rglob("*.py"))))


def default_jobs() -> int:
    """One job for each core that we may use, as far as free memory goes."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(min(cores or 1, int(psutil.virtual_memory().available) // WORKER_MEMORY), 1)


class _Pool(ProcessPoolExecutor):
    """Its work is never cancelled: Python 3.11 prints a traceback if workers end after that."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future = super().submit(function, *args, **kwargs)
        vars(future)["cancel"] = lambda: False
        return future


@contextmanager
def local_pool(jobs: int) -> Iterator[Executor]:
    """Processes that stop at once, along with the students' code, when this block or we end."""
    context = multiprocessing.get_context("spawn")
    # The workers watch one end of this pipe, and see it close even if we are killed.
    watched, held = context.Pipe(duplex=False)
    pool = _Pool(jobs, context, _prepare_worker, (watched.poll,))
    try:
        # Start them deaf to Ctrl-C, or each would print a traceback if it came during their start.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        for _ in range(jobs):
            pool.submit(int)
        signal.signal(signal.SIGINT, handler)
        yield pool
    finally:
        held.close()
        pool.shutdown()


def _prepare_worker(wait_for_end: Callable[[None], object]) -> None:
    def follow() -> None:
        with suppress(OSError):
            wait_for_end(None)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
