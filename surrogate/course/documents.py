"""Files as a student hands them in: scripts, notebooks, zips of them, and anything else."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from surrogate.course.archives import File, zip_files
from surrogate.course.assignment import looks_like_assignment
from surrogate.course.notebooks import code_cells
from surrogate.errors import SurrogateError

CODE = (".py", ".ipynb")
LONGEST_CODE = 2 * 10**6
LARGEST_UPLOAD = 200 * 10**6


@dataclass(frozen=True)
class Document:
    """A file that has been read. Code has `cells`, or a `problem` that says why it has none."""

    path: PurePosixPath
    location: str
    cells: tuple[tuple[str, str], ...] = ()
    problem: str | None = None
    upload: int = 0  #: Canvas numbers uploads in the order of their arrival.
    late: bool = False

    @property
    def is_code(self) -> bool:
        return self.path.suffix.lower() in (*CODE, ".zip")

    @cached_property
    def text(self) -> str:
        return "\n".join(source for _, source in self.cells)

    @cached_property
    def names(self) -> frozenset[str]:
        """The names that it seems to define. The text need not parse."""
        found = re.findall(r"^(?:[ \t]*def +(\w+)|(\w+) *=)", self.text, re.MULTILINE)
        return frozenset(function or variable for function, variable in found)

    @cached_property
    def _imported(self) -> frozenset[str]:
        lines = re.findall(r"^[ \t]*(?:from|import) .*", self.text, re.MULTILINE)
        return frozenset(re.findall(r"\w+", " ".join(lines)))

    @property
    def is_assignment(self) -> bool:
        """Whether this is the instructor's file, whose stubs look like answers."""
        return self.path.suffix == ".py" and looks_like_assignment(self.text)

    def can_import(self, other: "Document") -> bool:
        is_near = other is not self and other.path.is_relative_to(self.path.parent)
        return is_near and other.path.suffix == ".py" and not other.is_assignment

    def imports(self, other: "Document") -> bool:
        module = other.path.parent if other.path.stem == "__init__" else other.path
        return module.stem in self._imported and self.can_import(other)

    def answers(self, functions: Collection[str]) -> int:
        """How many of the functions it has, apart from those left as in the starter."""
        blank = self.text.count("raise NotImplementedError")
        return 0 if self.is_assignment else max(len(self.names.intersection(functions)) - blank, 0)

    def below(self, depth: int) -> "Document":
        return replace(self, path=PurePosixPath(*self.path.parts[depth:]))


def read_documents(file: File, depth: int = 0) -> Iterator[Document]:
    """A file as a document, or a zip as a folder of them. A bad file is a document too."""
    document = Document(PurePosixPath(*file.parts), file.location)
    try:
        if file.suffix == ".zip":
            yield from _unzip(file, depth) or [replace(document, problem="is an empty zip")]
        elif file.suffix in CODE:
            yield replace(document, cells=_cells(file))
        else:
            yield document
    except SurrogateError as error:
        yield replace(document, problem=str(error))


def _cells(file: File) -> tuple[tuple[str, str], ...]:
    text = file.read().decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise SurrogateError("is not UTF-8 text; save it again as UTF-8")
    cells = code_cells(text) if file.suffix == ".ipynb" else (("", re.sub("\r\n?", "\n", text)),)
    if sum(len(source) for _, source in cells) > LONGEST_CODE:
        raise SurrogateError(f"holds more than {LONGEST_CODE // 10**6} MB of code")
    return cells


def _unzip(file: File, depth: int) -> list[Document]:
    if depth >= 2:
        raise SurrogateError("lies too deep in other zips")
    documents, length = [], 0
    for member in zip_files(file.read(), file.location, LARGEST_UPLOAD):
        for document in read_documents(replace(member, parts=file.parts + member.parts), depth + 1):
            documents.append(document)
            length += len(document.text)
            if length > 10 * LONGEST_CODE:
                raise SurrogateError(f"holds more than {10 * LONGEST_CODE // 10**6} MB of code")
    return documents
