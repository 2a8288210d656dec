"""Finding out who handed in what."""

import io
import unicodedata

import pytest

from surrogate import SurrogateError
from surrogate.course import archives, documents, find_submissions, grade
from surrogate.course.notebooks import without_magics
from tests.course.helpers import (
    DOUBLE,
    RIGHT,
    SANDBOXED,
    TRIPLE,
    WRONG,
    failed,
    notebook,
    write,
    zipped,
)


def find(*paths):
    return {each.student: each for each in find_submissions(paths, ["double", "triple"])}


def code(submissions):
    return {name: "".join(text for _, text in each.cells) for name, each in submissions.items()}


def zip_bytes(files):
    return zipped(io.BytesIO(), files).getvalue()


@pytest.fixture(params=["folder", "zip", "zipped folder"])
def hand_in(request, tmp_path):
    """The same files, in each of the ways in which an instructor may have them."""

    def pack(files):
        if request.param == "folder":
            return find(write(tmp_path / "class", files))
        prefix = "class/" if request.param == "zipped folder" else ""
        return find(zipped(tmp_path / "class.zip", {prefix + k: v for k, v in files.items()}))

    return pack


def test_canvas(hand_in):
    found = hand_in(
        {
            "doejane_101_5001_solution.py": WRONG,
            "doejane_LATE_101_5009_solution-1.py": RIGHT,
            "doejane_101_5002_report.pdf": "%PDF",
            "garcíajosé_102_5003_hw 1 (2).py": b"\xef\xbb\xbf"
            + RIGHT.replace("\n", "\r\n").encode(),
            "lee_103_5004_essay.docx": "",
            "lee_104_5005_all.zip": zip_bytes({"hw/main.py": RIGHT, "__MACOSX/hw/._main.py": "\0"}),
            "__MACOSX/._doejane_101_5001_solution.py": "\0",
            ".DS_Store": "",
        }
    )
    assert code(found) == {
        "doejane": RIGHT,
        "garcíajosé": RIGHT,
        "lee (103)": "",
        "lee (104)": RIGHT,
    }
    assert [(each.id, each.late) for each in found.values()][:2] == [("101", True), ("102", False)]
    assert "No .py file or notebook" in found["lee (103)"].problem


def test_the_rarer_names_that_canvas_gives(hand_in):
    found = hand_in(
        {
            "ann_LATE_101_text.html": "<p>",
            "bob_102_question_77_50001_hw.py": RIGHT,
            "103_50002_hw.py": RIGHT,
            "LATE_104_50003_hw.py": RIGHT,
            "2026_10_cy.py": RIGHT,
        }
    )
    assert {name: (each.id, each.late) for name, each in found.items()} == {
        "ann": ("101", True),
        "bob": ("102", False),
        "103": ("103", False),
        "104": ("104", True),
        "2026_10_cy": ("", False),
    }
    assert found["ann"].problem.endswith("only text.html.")


def test_moodle(hand_in):
    found = hand_in(
        {
            unicodedata.normalize("NFD", "Zoë O'Neil_11_assignsubmission_file_/hw.py"): RIGHT,
            "Bo Li_12_assignsubmission_file/hw.ipynb": notebook(DOUBLE, TRIPLE),
            "Bo Li_12_assignsubmission_onlinetext/onlinetext.html": "<p>Sorry</p>",
            "Cy_Young_13_assignsubmission_file_hw_11_222_final.py": WRONG,
        }
    )
    assert code(found) == {"Bo Li": RIGHT, "Cy_Young": WRONG, "Zoë O'Neil": RIGHT}


def test_a_class_of_files_folders_and_zips(hand_in):
    found = hand_in(
        {
            "student-1.py": RIGHT,
            "student-2.py": "from solution import *",
            "solution.py": WRONG,
            "key.json": "{}",
            "ann/week1/hw.py": WRONG,
            "ann/week1/hw (1).py": RIGHT,
            "ann/week1/.ipynb_checkpoints/hw-checkpoint.py": WRONG,
            "bob.zip": zip_bytes({"answers.py": RIGHT}),
            "monday/cy.py": RIGHT,
            "monday/di.py": WRONG,
            "hw_1_10_ed.py": RIGHT,
            "hw_1_10_flo.py": WRONG,
        }
    )
    right = ["student-1", "ann", "bob", "monday/cy", "hw_1_10_ed"]
    wrong = ["solution", "monday/di", "hw_1_10_flo"]
    others = {"student-2": "from solution import *"}
    assert code(found) == dict.fromkeys(right, RIGHT) | dict.fromkeys(wrong, WRONG) | others
    assert found["student-2"].helpers == {}
    assert found["ann"].notes == ("hw.py was handed in too, but not graded.",)


def test_the_latest_upload_wins_even_if_it_is_worse(hand_in):
    found = hand_in({"ann_1_100_solution.py": RIGHT, "ann_1_200_solution-1.py": DOUBLE})
    assert code(found) == {"ann": DOUBLE}


def test_a_notebook_wins_over_an_untouched_starter(hand_in):
    starter = "".join(f"def {f}(x):\n    raise NotImplementedError\n" for f in ("double", "triple"))
    files = {"ann/solution.py": starter, "ann/work.ipynb": notebook(RIGHT), "bob.py": WRONG}
    assert code(hand_in(files)) == {"ann": RIGHT, "bob": WRONG}


def test_names_that_macos_does_not_mark_as_utf8(tmp_path):
    data = zip_bytes({"joXX_1_20_hw.py": RIGHT}).replace(b"XX", "é".encode())
    assert list(find(write(tmp_path, {"class.zip": data}) / "class.zip")) == ["joé"]


def test_files_of_one_name_stay_apart(tmp_path):
    write(tmp_path, {"ann/hw.py": RIGHT, "bob/hw.py": WRONG})
    found = find(tmp_path / "ann/hw.py", tmp_path / "bob/hw.py", tmp_path / "ann/hw.py")
    assert list(code(found).values()) == [RIGHT, WRONG]


def test_helpers_notebooks_and_odd_encodings_are_graded(toy, tmp_path):
    files = {
        "ann_1_10_main-1.py": f"from tools import double\n{TRIPLE}",
        "ann_1_11_tools-1.py": DOUBLE,
        "bob/solution.py": "from parts.both import *",
        "bob/parts/both.py": RIGHT,
        "bob/test_solution.py": "import solution",
        "cy.ipynb": notebook(
            f"%matplotlib inline\n!pip install numpy\n{DOUBLE}",
            "%%bash\nls -l",
            "def broken(:",
            f"%%time\n{TRIPLE}double?",
        ),
        "di.py": f"# café\n{RIGHT}".encode("cp1252"),
    }
    results = grade(toy, write(tmp_path, files), sandbox=SANDBOXED)
    assert {r.student: failed(r) for r in results} == {"ann": [], "bob": [], "cy": [], "di": []}
    assert results[2].notes == ("Skipped cell 4 line 1: SyntaxError: invalid syntax",)


def test_python_that_looks_like_a_magic_is_kept():
    cell = "odd = (n\n       %two\n       != 0)"
    assert without_magics(cell) == cell


def test_a_bad_file_costs_only_its_own_student(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "LONGEST_CODE", 1000)
    files = {
        "right.py": RIGHT,
        "cut.ipynb": notebook(RIGHT)[:50],
        "cut_zip.zip": zip_bytes({"a.py": RIGHT})[:50],
        "escaping.zip": zip_bytes({"../a.py": RIGHT}),
        "long.py": "#" * 1001,
        "wide.py": RIGHT.encode("utf-16"),
    }
    write(tmp_path, files)
    (tmp_path / "link.py").symlink_to(tmp_path / "right.py")
    problems = {name: each.problem for name, each in find(tmp_path).items()}
    assert problems.pop("right") is None
    causes = ["valid notebook", "not a zip", "escapes", "a link", "more than", "UTF-8"]
    assert all(cause in text for cause, text in zip(causes, problems.values(), strict=True))


@pytest.mark.parametrize("name", ["../a.py", "b/../../a.py", "/tmp/a.py", "C:\\a.py", "..\\a.py"])
def test_a_zip_with_an_escaping_path_is_refused(tmp_path, name):
    with pytest.raises(SurrogateError, match="escapes"):
        find(zipped(tmp_path / "class.zip", {"ann.py": RIGHT, name: RIGHT}))


def test_a_zip_past_the_limit_is_refused(tmp_path):
    data = bytearray(zip_bytes({"ann.py": RIGHT}))
    size = data.index(b"PK\x01\x02") + 24  # The directory's record of the unpacked size.
    data[size : size + 4] = (archives.LARGEST_ZIP + 1).to_bytes(4, "little")
    with pytest.raises(SurrogateError, match="limit is 1,000 MB"):
        find(write(tmp_path, {"class.zip": bytes(data)}) / "class.zip")


@pytest.mark.parametrize("name", ["absent", "empty", "notes.txt", "broken.zip"])
def test_a_path_without_submissions_is_named(tmp_path, name):
    write(tmp_path, {"notes.txt": "", "broken.zip": "PK"})
    (tmp_path / "empty").mkdir()
    with pytest.raises(SurrogateError, match=name):
        find(tmp_path / name)
