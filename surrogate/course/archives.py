"""The files in folders and zips, seen in one way. Nothing is ever unpacked to disk."""

import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from surrogate.errors import SurrogateError

LARGEST_ZIP = 10**9
MOST_FILES = 100_000
LARGEST_FILE = 50 * 10**6

_CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "venv"}


@dataclass(frozen=True)
class File:
    """A file: its path below what the user named, where it is in full, and how to open it."""

    parts: tuple[str, ...]
    location: str
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()

    def read(self) -> bytes:
        try:
            with self.open() as stream:
                data = stream.read(LARGEST_FILE + 1)
        except Exception as error:  # Each compression method fails with a type of its own.
            raise SurrogateError(f"cannot be read: {error}") from error
        if len(data) > LARGEST_FILE:
            raise SurrogateError(f"is larger than {LARGEST_FILE // 10**6} MB")
        return data


def single_file(path: Path) -> File:
    return File(_tidy((path.name,)), str(path), lambda: path.open("rb"))


def folder_files(root: Path) -> Iterator[File]:
    """The files below a folder. A link is listed but never read: it may lead to others' work."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if not _is_clutter(name))
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        for name in sorted(names + links):
            path = Path(folder, name)
            if not _is_clutter(name):
                parts = _tidy(path.relative_to(root).parts)
                yield File(parts, str(path), partial(_open_regular, path))


def zip_files(source: Path | bytes, location: str, largest: int = LARGEST_ZIP) -> list[File]:
    """The files in a zip, which is refused if it is too large or a path in it escapes."""
    stream = io.BytesIO(source) if isinstance(source, bytes) else source
    try:
        try:  # macOS writes names in UTF-8 without marking them so.
            archive = zipfile.ZipFile(stream, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(stream)
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
        raise SurrogateError(f"is not a zip that can be read ({error})") from error
    members = archive.infolist()
    size = sum(member.file_size for member in members)
    if size > largest or len(members) > MOST_FILES:
        raise SurrogateError(
            f"unpacks to {size / 10**6:,.0f} MB in {len(members):,} files, "
            f"but the limit is {largest // 10**6:,} MB and {MOST_FILES:,} files"
        )
    files = []
    for member in sorted(members, key=lambda member: member.filename):
        name = member.filename.replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if ".." in parts or re.match("/|[A-Za-z]:/", name):
            raise SurrogateError(f"holds the path {member.filename!r}, which escapes from the zip")
        if parts and not name.endswith("/") and not any(map(_is_clutter, parts)):
            files.append(File(_tidy(parts), f"{location}/{name}", partial(archive.open, member)))
    return files


def _open_regular(path: Path) -> IO[bytes]:
    if path.is_symlink() or not path.is_file():
        raise OSError("it is a link, not a regular file")
    return path.open("rb")


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def _tidy(parts: tuple[str, ...]) -> tuple[str, ...]:
    """Names with accents composed, as macOS does not store them."""
    return tuple(unicodedata.normalize("NFC", part) for part in parts)
