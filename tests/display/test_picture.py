import subprocess
import sys
from io import BytesIO

import matplotlib
import pytest
from matplotlib.image import imread

import surrogate as sg
from surrogate.display.plots.picture import picture

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("suffix", "start"), [(".png", b"\x89PNG"), (".SVG", b"<?xml"), (".pdf", b"%PDF")]
)
def test_a_file_is_the_same_each_time_whatever_the_user_s_style(suffix, start):
    first = picture([sg.check("hinge")], suffix)
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert picture([sg.check("hinge")], suffix) == first
    assert first.startswith(start)


@pytest.mark.parametrize("suffix", ["", ".jpg", ".html"])
def test_other_suffixes_are_refused(suffix):
    with pytest.raises(sg.SurrogateError, match=r"\.png, \.svg or \.pdf"):
        picture([sg.check("hinge")], suffix)


def test_a_witness_that_cannot_be_seen_gets_a_close_up():
    plain, far = (
        imread(BytesIO(picture([sg.check(loss)], ".png")))
        for loss in ("logistic", "min(max(0, 1 - m), 1e6)")
    )
    assert len(far) > 1.5 * len(plain)


@pytest.mark.parametrize(
    "formula",
    [
        "10^400*max(0, 1 - m)",
        "-10^400",
        "max(0, 10^400 - m)",
        "-exp(-10^6)",
        "1 - exp(-10^6)*m^2",
        "min(1, exp(exp(-m - 10^30)))",
    ],
)
def test_numbers_beyond_floating_point_still_give_a_picture(formula):
    assert picture([sg.check(formula)], ".svg").endswith(b"</svg>\n")


def test_files_need_no_pyplot():
    code = (
        "import sys, surrogate; from surrogate.display.page import page;"
        "from surrogate.display.plots.picture import picture;"
        "reports = [surrogate.check('ramp')]; picture(reports, '.png'); page(reports, ['convex']);"
        "sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
