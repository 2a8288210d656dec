"""A class's results as a spreadsheet, as feedback files and as a summary."""

import csv
import hashlib
import io
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from surrogate.course.results import NO_CODE, Result
from surrogate.errors import SurrogateError
from surrogate.files import replace_file

# What a spreadsheet would run as a formula, or turn into another number or a date.
_NOT_KEPT = re.compile(r"\s*[=+\-@].*|0\d+|\d{12,}|\d+([-/.:e]\d+)+|true|false", re.I | re.S)
# In a folder of feedback, the fingerprints of the files that we wrote.
_RECORD = ".surrogate-feedback"


def gradebook(results: Sequence[Result]) -> bytes:
    """A CSV file with a row for each student and a column for each task."""
    text = io.StringIO()
    writer = csv.writer(text)
    tasks = results[0].tasks if results else ()
    writer.writerow(["student", "id", "late", "score", "max_score", *tasks, "file"])
    for result in results:
        scores = [result.score, result.max_score, *(task.score for task in result.tasks.values())]
        who = [as_text(result.student), as_text(result.id), "yes" if result.late else "no"]
        writer.writerow([*who, *(f"{score:.10g}" for score in scores), as_text(result.file)])
    # Excel reads accents only after a byte-order mark.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig", "replace")


def as_text(cell: str) -> str:
    """A cell that a spreadsheet shows as it is written.

    >>> as_text("=1+1"), as_text("007"), as_text("Zoë")
    ("'=1+1", "'007", 'Zoë')
    """
    # Where lists are split at semicolons, what follows one starts a cell.
    cell = re.sub(r"([;\t\r\n]\s*)(?=[=+\-@])", r"\1'", cell)
    return f"'{cell}" if _NOT_KEPT.fullmatch(cell) else cell


def write_feedback(results: Sequence[Result], folder: Path) -> list[Path]:
    """Write each student's feedback to a text file named after them.

    A file is replaced only if it is still as we wrote it. Otherwise it is someone's work, and the
    feedback goes beside it. Returns the files that were kept for that reason.
    """
    record = folder / _RECORD
    try:
        folder.mkdir(exist_ok=True)
        ours = set(record.read_bytes().split()) if record.exists() else set()
    except OSError as error:
        raise SurrogateError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    taken: Counter[str] = Counter()
    kept = []
    for result in results:
        name = re.sub(r"[^\w .,()'-]", "_", result.student)[:60].strip(" .") or "_"
        taken[name.casefold()] += 1
        if taken[name.casefold()] > 1:
            name += f"~{taken[name.casefold()]}"
        text = result.feedback().encode()
        ours.add(_fingerprint(text))
        path = folder / f"{name}.feedback.txt"
        while path.exists() and not (path.is_file() and _fingerprint(path.read_bytes()) in ours):
            kept.append(path)
            path = path.with_suffix(".new.txt")
        replace_file(path, text)
    replace_file(record, b"\n".join(sorted(ours)))
    return kept


def _fingerprint(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def common_faults(results: Sequence[Result]) -> list[tuple[str, str, int]]:
    """Each task and kind of fault, with the number of students who made it, commonest first."""
    faults = Counter(
        (name, task.fault)
        for each in results
        for name, task in each.tasks.items()
        if task.fault and each.has_code
    )
    return [(name, fault, count) for (name, fault), count in faults.most_common()]


def summary(results: Sequence[Result]) -> str:
    """Each student's score, how many passed each task, and the class's commonest faults."""
    width = min(max(len(result.student) for result in results), 32)
    lines = []
    for result in results:
        failed = [name for name, task in result.tasks.items() if not task.passed]
        remark = "every task" if len(failed) == len(result.tasks) > 1 else ", ".join(failed)
        verdict = f"fails {remark}" if result.has_code else NO_CODE
        remarks = ["late"] * result.late + [verdict] * bool(failed)
        lines.append(f"{result.student:<{width}} {result.score:>5g}  {'; '.join(remarks)}".rstrip())
    mean = sum(result.score for result in results) / len(results)
    lines += ["", f"{len(results)} submissions, mean {mean:.1f} of {results[0].max_score:g} points"]
    lines += ["", "Passed"]
    for name in results[0].tasks:
        lines.append(f"{sum(result.tasks[name].passed for result in results):>6}  {name}")
    if faults := common_faults(results)[:10]:
        lines += ["", "Commonest faults"]
        lines += [f"{count:>6}  {name} {fault}" for name, fault, count in faults]
    return "\n".join(lines) + "\n"
