"""Writing the output files that users name."""

import os
import tempfile
from pathlib import Path

from surrogate.errors import SurrogateError


def replace_file(path: Path, content: str | bytes) -> None:
    """Replace a file atomically: a reader sees the old content or the new, never a part."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            os.replace(draft, path)
    except OSError as error:
        raise SurrogateError(
            f"Cannot write {path}: {error.strerror}. Name a file in a folder that you can write to."
        ) from error
