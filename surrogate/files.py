"""Writing the output files that users name."""

import os
import shutil
import tempfile
from pathlib import Path

from surrogate.errors import SurrogateError


def replace_file(path: Path, content: str | bytes) -> None:
    """Replace a file atomically: a reader sees the old content or the new, never a part.

    A link still leads to the file, and a private file stays private. A pipe is written to.
    """
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise SurrogateError(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder that you can write to."
        ) from error
