import re
import shutil
from html import unescape
from xml.etree import ElementTree

import pytest
import sympy

import surrogate as sg
from surrogate.display.page import MEANINGS, page
from surrogate.display.plots.curves import read_curves
from surrogate.kernel.rulebook import MAIN, RULES
from surrogate.theory.markup import table, typeset

NAMES = list(MAIN)
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
QUIET += ["--disable-background-networking", "--disable-component-update"]
MARKUP = '"><b id=mine>$x^$'


def text_of(html):
    return unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", html, flags=re.DOTALL))


def oddly_named():
    a = sympy.Symbol(MARKUP, real=True)
    return sg.check(sg.Loss(a * sympy.Max(0, 1 - sg.m), assume=a > 0))


def test_the_fragment_has_every_verdict_reason_and_witness():
    report = sg.check("perceptron")
    rows = [text_of(row) for row in re.findall("<tr>.*?</tr>", table([report], NAMES))[1:]]
    for row, (name, verdict) in zip(rows, report.items(), strict=True):
        assert re.fullmatch(f"{name}. {verdict.status}{re.escape(verdict.reason)}.*", row)
    assert rows[1].endswith("m = 0")
    assert rows[-1].endswith("η = 1")


def test_a_comparison_says_when_a_property_holds():
    family = sg.check(sg.Loss("a*max(0, 1 - m)", assume="a > 0"))
    text = text_of(table([sg.check("hinge"), family], ["upper_bounds_zero_one"]))
    assert "upper_bounds_zero_one✓ proved✗ refutedholds when a ≥ 1" in text


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("max(0, 1 - m)^2", "max(0,1−m)2"),
        ("1 if m < 0 else exp(-m)", "{1for m<0e−motherwise"),
        ("-(1 + exp(m))*log(1 + m^2)", "(−em−1)log(m2+1)"),
    ],
)
def test_formulas_are_well_formed_mathml(formula, expected):
    tree = ElementTree.fromstring(typeset(sg.Loss(formula).expr))
    assert "".join("".join(tree.itertext()).split()) == expected.replace(" ", "")


@pytest.mark.parametrize("name", sg.CATALOGUE)
def test_no_latex_is_left_untypeset(name):
    assert "\\" not in "".join(ElementTree.fromstring(typeset(sg.Loss(name).expr)).itertext())


def test_every_property_is_explained():
    assert MEANINGS.keys() == RULES.keys()


def test_a_loss_with_no_psi_says_so_and_the_others_keep_theirs():
    read_curves(["1 - m"])  # An equal loss by another name must not lend it that name.
    html = page([sg.check("hinge"), sg.check("unhinged")], NAMES)
    assert "No ψ-transform is drawn for unhinged" in html
    assert html.count('alt="The ψ-transform') == 1


def test_a_family_with_no_simple_member_still_gets_its_table():
    report = sg.check(sg.Loss("(m - a)^2 + a^2", assume="a^5 - a == 1"))
    text = text_of(page([report], ["convex"]))
    assert report["convex"].reason in text
    assert "--set a=VALUE" in text


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("there is no chromium on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.mark.parametrize(
    "losses",
    [
        lambda: [sg.check("Piecewise((1 - m, m < 1/2), (1/(4*m) + exp(-10^12*(m - 2)^2), True))")],
        lambda: [sg.check("modified_huber"), sg.check("abs(sin(m))"), oddly_named()],
    ],
    ids=["one", "several"],
)
def test_the_page_works_offline_wide_and_narrow(browser, tmp_path, losses):
    reports, file = losses(), tmp_path / "report.html"
    file.write_text(page(reports, NAMES), encoding="utf-8")
    tab = browser.new_context(offline=True).new_page()
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.goto(file.as_uri())

    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
    assert not complaints
    shown = [text[2:] for text in tab.locator(".reasons .status").all_inner_texts()]
    assert shown == [verdict.status for report in reports for verdict in report.values()]
    widths = tab.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 3
    assert all(widths)
    assert tab.locator("math").first.bounding_box()["height"] > 30  # two lines of cases
    assert tab.locator("#mine, script").count() == 0
    assert (MARKUP in tab.inner_text("main")) == (len(reports) > 1)
    for width in (1280, 340):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width


def test_a_report_shows_as_a_table_in_a_notebook():
    html = sg.check("hinge")._repr_html_()
    assert (html.count("✓ proved"), html.count("✗ refuted")) == (8, 5)
    assert "<math" in html
