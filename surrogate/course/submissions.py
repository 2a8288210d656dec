"""Who handed in what: from files, folders, notebooks, and Canvas or Moodle downloads."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from surrogate.course.archives import folder_files, single_file, zip_files
from surrogate.course.documents import Document, read_documents
from surrogate.course.student import printable
from surrogate.errors import SurrogateError

SOLUTION = "solution.py"
MARKER = "assignment.json"

# Canvas leaves out the name when grading is anonymous. The long number tells that from a date.
_NAME = r"(?:(?=(?:LATE_)?\d+_\d{5})|(?P<name>.*?)_)"
_CANVAS = rf"{_NAME}(?P<late>LATE_|late_)?(?P<id>[1-9]\d*)_"
_LMS = (
    re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext)_?(?P<file>.*)"),
    re.compile(rf"{_CANVAS}(?:question_\d+_)?(?P<upload>[1-9]\d+)_(?P<file>.+)"),
    re.compile(rf"{_CANVAS}(?P<file>(?:text|link)\.html)"),
)
# What Canvas, browsers and Jupyter add to a name that is taken: hw-2, hw (2), hw-Copy2.
_VERSION = re.compile(r"(?:-|-Copy| ?\()(\d{1,2})\)?(?=\.\w+(?:/|$))")


@dataclass(frozen=True)
class Submission:
    """One student's code, read into memory so that it can be sent to another machine."""

    student: str
    file: str
    cells: tuple[tuple[str, str], ...] = ()  #: Labels and source. A script is one cell, unlabelled.
    helpers: Mapping[str, str] = field(default_factory=dict)  #: Modules that it may import.
    id: str = ""  #: The number that Canvas or Moodle gives the student.
    late: bool = False
    problem: str | None = None  #: Why there is no code to grade, if there is none.
    notes: tuple[str, ...] = ()


def find_submissions(
    paths: Iterable[str | Path], functions: Collection[str], ignore: Collection[Path] = ()
) -> list[Submission]:
    """Every submission in the paths, apart from what is not code in the folders to `ignore`.

    `functions` names what an answer is expected to define.
    """
    ignored = {folder.resolve() for folder in ignore}
    found: list[Submission] = []
    uploads: dict[tuple[str, str], list[Document]] = defaultdict(list)
    for path in {path.resolve(): path for path in map(Path, paths)}.values():
        documents = [
            each
            for each in _documents(path)
            if each.is_code or Path(each.location).parent.resolve() not in ignored
        ]
        others = []
        for document, match in zip(documents, _lms_matches(documents), strict=True):
            if match:
                uploads[match["name"] or match["id"], match["id"]].append(
                    _as_uploaded(document, match)
                )
            else:
                others.append(document)
        here = list(_in_folder(path, others, functions)) if others else []
        if not here and len(others) == len(documents):
            raise SurrogateError(
                f"{path} holds no submission. Name .py files, notebooks, folders or zips."
            )
        found += here
    for (name, number), documents in uploads.items():
        found.append(replace(_submission(name, documents, functions), id=number))
    return _with_distinct_names(found)


def read_one(folder: Path, functions: Collection[str]) -> Submission:
    """The submission in a folder that is known to hold one student's work."""
    documents = [each for file in folder_files(folder) for each in read_documents(file)]
    return _submission(folder.resolve().name, documents, functions)


def _documents(path: Path) -> list[Document]:
    if not path.exists():
        raise SurrogateError(f"{path} does not exist. Name a file, a folder or a zip.")
    if path.name == SOLUTION and (path.parent / MARKER).is_file():
        path = path.parent
    if path.is_dir():
        files = list(folder_files(path))
    elif path.suffix.lower() == ".zip" and not _lms_match(path.name):
        try:
            files = zip_files(path, str(path))
        except SurrogateError as error:
            raise SurrogateError(
                f"{path} {error}. Download it again, or unpack what you trust and name the folder."
            ) from error
    else:
        files = [single_file(path)]
    documents = [document for file in files for document in read_documents(file)]
    if path.is_dir() and _lms_match(name := path.resolve().name):
        return [replace(document, path=name / document.path) for document in documents]
    return documents


def _lms_match(name: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(name) for pattern in _LMS)), None)


def _lms_matches(documents: list[Document]) -> list[re.Match[str] | None]:
    """For each document, the outermost part of its path that Canvas or Moodle named."""
    matches = [next(filter(None, map(_lms_match, each.path.parts)), None) for each in documents]
    # No two Canvas files share a number, so hw_1_10_ann.py and hw_1_10_bob.py are not from Canvas.
    stems = {(m.string[: m.start("file")], Path(m["file"]).stem) for m in matches if m}
    shared = Counter(prefix for prefix, _ in stems)
    return [
        None if m and "upload" in m.groupdict() and shared[m.string[: m.start("file")]] > 1 else m
        for m in matches
    ]


def _as_uploaded(document: Document, match: re.Match[str]) -> Document:
    parts, marks = document.path.parts, match.groupdict()
    path = PurePosixPath(match["file"], *parts[parts.index(match.string) + 1 :])
    return replace(
        document, path=path, upload=int(marks.get("upload", 0)), late=bool(marks.get("late"))
    )


def _in_folder(
    path: Path, documents: list[Document], functions: Collection[str]
) -> Iterator[Submission]:
    """The submissions in what the user named, which may be one student's work or a class's."""
    whole = path.resolve()
    name = whole.name if whole.is_dir() else whole.stem
    if whole.name == SOLUTION:
        name = whole.parent.name
    # A zip often wraps everything in one folder.
    while len({each.path.parts[0] for each in documents}) == 1 and documents[0].path.parent.name:
        name = documents[0].path.parts[0].removesuffix(".zip")
        documents = [document.below(1) for document in documents]
    if _is_a_project(documents, functions):
        yield _submission(name, documents, functions)
    else:
        yield from _in_class("", documents, functions)


def _in_class(
    prefix: str, documents: list[Document], functions: Collection[str]
) -> Iterator[Submission]:
    """A submission for each loose file, and for each folder that holds one student's work."""
    folders = defaultdict(list)
    for document in documents:
        if document.path.parent.name:
            folders[document.path.parts[0].removesuffix(".zip")].append(document.below(1))
        elif document.is_code and not _is_test(document, functions):
            yield _submission(prefix + document.path.stem, [document], functions)
    for name, inside in folders.items():
        if _are_versions(_answers(inside, functions)) or _has_marker(inside):
            yield _submission(prefix + name, inside, functions)
        else:
            yield from _in_class(f"{prefix}{name}/", inside, functions)


def _has_marker(documents: list[Document]) -> bool:
    return {MARKER, SOLUTION} <= {str(document.path) for document in documents}


def _is_test(document: Document, functions: Collection[str]) -> bool:
    named = re.fullmatch(r"test_.*\.py|conftest\.py", document.path.name)
    return document.is_assignment or (bool(named) and document.names.isdisjoint(functions))


def _is_a_project(documents: list[Document], functions: Collection[str]) -> bool:
    """Whether these are an assignment folder, or one answer and the modules that it imports."""
    if _has_marker(documents):
        return True
    code = [each for each in documents if each.is_code and not _is_test(each, functions)]
    for main in (each for each in code if not each.path.parent.name):
        rest = [other for other in code if other is not main]
        leads = rest and all(main.answers(functions) > other.answers(functions) for other in rest)
        is_solution = main.path.stem == Path(SOLUTION).stem
        if (leads or is_solution) and all(map(main.imports, rest)):
            return True
    return False


def _answers(documents: list[Document], functions: Collection[str]) -> list[Document]:
    """The files that hold answers, and are not a part of another that does."""
    found = [each for each in documents if each.answers(functions) > 0]
    return [each for each in found if not any(other.imports(each) for other in found)]


def _are_versions(documents: list[Document]) -> bool:
    """Whether these are one file under several names, such as hw.py, hw (1).py and hw.ipynb."""
    stems = sorted((str(document.path.with_suffix("")) for document in documents), key=len)
    return all(re.fullmatch(re.escape(stems[0]) + r"([-_ (][^/]*)?", stem) for stem in stems)


def _submission(student: str, documents: list[Document], functions: Collection[str]) -> Submission:
    """One student's files as a submission: the latest that answers most, with its helpers."""

    def age(document: Document) -> tuple[int, list[int]]:
        return document.upload, [int(number) for number in _VERSION.findall(str(document.path))]

    code = sorted((each for each in documents if each.is_code), key=age)
    latest = {PurePosixPath(_VERSION.sub("", str(each.path))): each for each in code}
    if not latest:
        where = documents[0].location if documents else student
        late = any(document.late for document in documents)
        only = f", only {', '.join(each.path.name for each in documents[:3])}" if documents else ""
        problem = printable(f"No .py file or notebook was handed in{only}.")
        return Submission(student, where, late=late, problem=problem)
    latest = {path: replace(each, path=path) for path, each in latest.items()}

    def merit(document: Document) -> tuple[object, ...]:
        reached = [document, *filter(document.imports, latest.values())]
        return (
            not _is_test(document, functions),
            any(each.answers(functions) for each in reached),
            str(document.path) == SOLUTION and document.upload == code[-1].upload,
            min(sum(each.answers(functions) for each in reached), len(functions)),
            document.upload,
            document.answers(functions),
            age(next(each for each in code if each.location == document.location)),
        )

    main = max(latest.values(), key=merit)
    helpers = {
        str(path.relative_to(main.path.parent)): each.text
        for path, each in latest.items()
        if main.can_import(each)
    }
    used = {each.location for each in latest.values() if each is main or main.imports(each)}
    passed_over = [
        each.path.name for each in _answers(code, functions) if each.location not in used
    ]
    return Submission(
        student,
        main.location,
        main.cells,
        helpers,
        late=main.late,
        problem=main.problem and printable(f"{main.path.name} {main.problem}."),
        notes=tuple(
            printable(f"{name} was handed in too, but not graded.") for name in passed_over[:5]
        ),
    )


def _with_distinct_names(submissions: list[Submission]) -> list[Submission]:
    """Sort by name, and tell namesakes apart by their number or else by their file."""
    submissions = [replace(each, student=printable(each.student)) for each in submissions]
    for mark in (lambda each: each.id, lambda each: printable(each.file)):
        counts = Counter(each.student for each in submissions)
        submissions = [
            replace(each, student=f"{each.student} ({mark(each)})")
            if counts[each.student] > 1 and mark(each)
            else each
            for each in submissions
        ]
    return sorted(submissions, key=lambda each: each.student.casefold())
