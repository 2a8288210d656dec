"""`surrogate assignment` and `surrogate grade`."""

import json
import os
import shutil
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from surrogate.course import Assignment, Result, Submission

app = typer.Typer()
assignments = typer.Typer(help="List, start and export course assignments.", no_args_is_help=True)
app.add_typer(assignments, name="assignment")

_WHICH = "A name from `surrogate assignment list`, or an assignment's Python file."
Name = Annotated[str, typer.Argument(metavar="NAME", help=_WHICH)]


@assignments.command("list")
def list_assignments() -> None:
    """List the built-in assignments."""
    from surrogate.course.assignment import built_in, load_assignment

    for each in map(load_assignment, built_in()):
        print(f"{each.name:<14}{each.title} ({len(each.tasks)} tasks, {each.points:g} points)")


@assignments.command()
def start(
    name: Name,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The folder to work in.")],
) -> None:
    """Write the handout, the starter file and the tests. No file is ever overwritten."""
    from surrogate.course import folder as folders
    from surrogate.course import load_assignment

    written, kept = folders.start(load_assignment(name), folder)
    if written:
        print(f"Wrote {', '.join(written)} in {folder}.")
    if kept:
        print(f"Left {', '.join(kept)} unchanged.")
    if folders.CHECKS in written:
        print(f"{folders.CHECKS} is a copy of {name}: whoever gets the folder can read the checks.")
    print("Read README.md, fill in solution.py, and run `surrogate grade` or `pytest` there.")


@assignments.command()
def gradescope(
    name: Name, file: Annotated[Path, typer.Argument(metavar="ZIP", help="The zip to write.")]
) -> None:
    """Build an autograder zip for Gradescope."""
    from surrogate.course import load_assignment
    from surrogate.course.gradescope import autograder_zip
    from surrogate.files import replace_file

    assignment = load_assignment(name)
    _check_output(file)
    replace_file(file, autograder_zip(assignment))
    print(
        f"Wrote {file}. Upload it as the autograder, and set its points to {assignment.points:g}."
    )


@app.command()
def grade(
    name: Annotated[str | None, typer.Argument(metavar="ASSIGNMENT", help=_WHICH)] = None,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Files, notebooks, folders, Canvas or Moodle zips."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a gradebook.")] = None,
    feedback: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write a text file for each student.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many to grade at once. Default: one a core."),
    ] = None,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Run the code unconfined. Only if you trust it.")
    ] = False,
) -> None:
    """Grade submissions. With no arguments, check the assignment folder that you are in."""
    from surrogate import SurrogateError
    from surrogate.course import find_submissions, load_assignment, reports, sandbox
    from surrogate.course.folder import assignment_in, is_own
    from surrogate.files import replace_file

    if not paths and name is not None and is_own(Path(name)):  # The folder, or its solution.py.
        paths, name = [Path(name) if Path(name).is_dir() else Path(name).parent], None
    if not paths and name is not None and not is_own(Path()):
        raise SurrogateError(
            "Name the assignment, then what to grade: surrogate grade hinge-basics class.zip"
        )
    paths = paths or [Path()]
    assignment = assignment_in(paths[0]) if name is None else load_assignment(name)
    for output in filter(None, (csv, feedback)):
        _check_output(output, is_folder=output is feedback)
    if csv and csv.is_file() and any(path.exists() and path.samefile(csv) for path in paths):
        raise SurrogateError(f"{csv} is being graded, so it is not replaced. Name another file.")
    submissions = find_submissions(paths, assignment.tasks, ignore=[feedback] if feedback else [])
    own = len(submissions) == 1 and not submissions[0].id and is_own(paths[0])
    confine = not no_sandbox and not (own and sandbox.obstacle("bubblewrap"))
    if confine and len(submissions) > 1:
        sandbox.require("bubblewrap")  # Each worker would refuse too, but later.

    progress = _progress_folder(assignment, paths) if len(submissions) > 1 else None
    results = _grade_all(assignment, submissions, confine, jobs, progress)
    if csv:
        replace_file(csv, reports.gradebook(results))
    for kept in reports.write_feedback(results, feedback) if feedback else ():
        print(f"Kept {kept}, which was edited. The new feedback is beside it.", file=sys.stderr)
    if as_json:
        print(json.dumps([result.to_dict() for result in results], indent=2))
    else:
        print(results[0].feedback() if len(results) == 1 else reports.summary(results), end="")
    if progress:
        shutil.rmtree(progress, ignore_errors=True)


def _grade_all(
    assignment: "Assignment",
    submissions: "list[Submission]",
    confine: bool,
    jobs: int | None,
    progress: Path | None,
) -> "list[Result]":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from surrogate.course import batch

    if progress and any(progress.glob("*.json")):
        print("Resuming an interrupted run.", file=sys.stderr)
    console = Console(stderr=True)
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    task = bar.add_task("Grading", total=len(submissions))
    jobs = min(jobs or batch.default_jobs(), len(submissions))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # There are processes to stop first.
    try:
        with bar, ExitStack() as stack:
            return batch.grade(
                assignment,
                submissions,
                executor=stack.enter_context(batch.local_pool(jobs)) if jobs > 1 else None,
                sandbox=confine,
                resume=progress,
                on_result=lambda result: bar.advance(task),
            )
    except KeyboardInterrupt:
        if progress:
            done = f"{bar.tasks[0].completed:g} of {len(submissions)}"
            print(f"Stopped after {done}. Run the same command to resume.", file=sys.stderr)
        raise


def _progress_folder(assignment: "Assignment", paths: list[Path]) -> Path | None:
    """Where this run keeps its results until it has finished."""
    from surrogate.course.batch import digest

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "surrogate" / digest(assignment.name, sorted(str(p.resolve()) for p in paths))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        print(
            f"Cannot write to {cache} ({error.strerror}), so this run cannot resume.",
            file=sys.stderr,
        )
        return None
    return folder


def _check_output(path: Path, is_folder: bool = False) -> None:
    """Refuse an output that cannot be written before the work is done, not after."""
    from surrogate import SurrogateError

    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise SurrogateError(
            f"Cannot write {path}: {path.parent} is not a folder you can write to."
        )
    if path.exists() and path.is_dir() != is_folder:
        raise SurrogateError(f"Cannot write {path}: name a {'folder' if is_folder else 'file'}.")
    if path.suffix in (".py", ".ipynb"):
        raise SurrogateError(
            f"{path} is named like code, so it is not replaced. Name another file."
        )
