"""Replacing the output files that users name."""

import os

import pytest

from surrogate import SurrogateError
from surrogate.files import replace_file

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and named pipes")


def test_a_file_is_replaced_and_nothing_is_left_behind(tmp_path):
    for text in ("a longer old text", "φ"):
        replace_file(tmp_path / "out", text)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"\xcf\x86"]


def test_a_folder_is_refused_and_keeps_its_files(tmp_path):
    (tmp_path / "work").write_text("kept")
    with pytest.raises(SurrogateError, match="Cannot write"):
        replace_file(tmp_path, "text")
    assert (tmp_path / "work").read_text() == "kept"


@posix
def test_a_link_to_a_private_file_stays_one(tmp_path):
    file, link = tmp_path / "grades.csv", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    replace_file(link, "new")
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


@posix
def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        replace_file(pipe, "through")
        assert (reader.read(), pipe.is_fifo()) == (b"through", True)
