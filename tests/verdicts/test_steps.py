"""The step checker accepts true steps, and stops at anything else."""

import operator
import shutil
import subprocess
from fractions import Fraction

import mpmath
import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import Abs, Eq, Max, Min, Ne, Piecewise, Rational, exp, log, oo, sign, sqrt

import surrogate as sg
from surrogate.theory.steps import Derivation, StepError, latex_document
from surrogate.theory.steps.writing import Page

m = sg.m
a, b = sp.symbols("a b", real=True)
positive = sp.Symbol("p", positive=True)
phi = sp.Function("phi")
TINY = "log(1 + exp(-100)) - exp(-100)/2"  # about 2e-44, which SymPy takes to be negative


def step(*chain, **options):
    return Derivation("A title").step("Why.", *chain, **options)


def stopped(*chain, **options):
    with pytest.raises(StepError) as caught:
        step(*chain, **options)
    return caught.value


@pytest.mark.parametrize(
    ("chain", "where"),
    [
        ((exp(m), ">=", 1 + m), ()),
        ((exp(m), ">", 1 + m), m > 0),
        ((exp(m), ">", 1 + m), Ne(2 * m, 0)),
        ((sp.sin(m), ">", 0), [exp(m) > 1, m**2 < 9]),
        (("log(1 + exp(-m))", "=", "log(1 + exp(m)) - m"), ()),
        ((log(1 + exp(-100)), ">", 0), ()),
        ((log(6), "=", log(2) + log(3)), ()),
        ((a**2 + b**2, "≥", 2 * a * b), ()),
        ((Abs(a + b), "<=", Abs(a) + Abs(b)), ()),
        ((Max(a, b) + Min(a, b), "==", a + b), ()),
        ((sqrt(a * b), "<=", (a + b) / 2), [a >= 0, b >= 0]),
        ((log(a * b), "=", log(-a) + log(-b)), [a < 0, b < 0]),
        ((exp(a + 2 * b), "=", exp(a) * exp(b) ** 2), ()),
        ((a**b, ">", 0), a > 0),
        ((sp.Heaviside(a * b), "=", (1 + sign(a) * sign(b)) / 2), ()),
        ((Piecewise((log(m), m > 1), (0, True)), ">=", 0), ()),
        ((Piecewise((0, m <= 0), (1 / m, True)), ">=", 0), ()),
        ((positive * a**2, ">=", 0), ()),
        ((phi(a * (b + 1)), "=", phi(a * b + a)), ()),
        ((sg.Loss("hinge"), "<", Fraction(1, 2)), "m > 0.5"),
        ((m**2, "=", 1), Eq(m, -1)),
        ((log(m), ">", 0), "log(m) > 1, m > 0"),
        ((sp.pi * a**2, ">=", 3 * a**2 - b**2), ()),
        ((log(2) * a**2, "<=", a**2 + b**2), ()),
        ((sg.Loss("a*m^2", "a > 0"), ">=", 0), ()),
        (("(1 - m)^2", "=", "(1 - m)(1 - m)"), ()),
    ],
    ids=str,
)
def test_a_true_step_passes(chain, where):
    assert step(*chain, where=where).number == 1


@pytest.mark.parametrize(
    ("chain", "where", "witness"),
    [
        ((exp(m), ">", 1 + m), (), {m: 0}),
        ((exp(m), ">", 1 + m), m >= 0, {m: 0}),
        ((exp(m), ">", 1 + m), 0 >= m, {m: 0}),  # noqa: SIM300
        ((log(1 + exp(-100)), "=", 0), (), {}),
        ((a**2 + b**2, ">", 0), (), {a: 0, b: 0}),
        ((m, "<", 1, "<", 2), m <= 1, {m: 1}),
        ((0, "<", 1, "<", 1), (), {}),
        (
            (Piecewise((1, Eq(m, Rational(1, 10**9))), (0, True)), "=", 0),
            (),
            {m: Rational(1, 10**9)},
        ),
    ],
    ids=str,
)
def test_a_false_step_stops_with_its_witness(chain, where, witness):
    error = stopped(*chain, where=where)
    assert (error.status, error.witness) == ("refuted", witness)
    assert str(error).startswith("Step 1 is false")


@pytest.mark.parametrize(
    ("chain", "where"),
    [
        ((sqrt(a**2 + 2 * a * b + b**2), "=", a + b), ()),
        ((log(a**2), "=", 2 * log(Abs(a)) + b**2), Ne(a, 0)),
        ((log(a + b), "=", log(a) + log(b)), [a > 0, b > 0]),
        ((exp(a * b), "=", exp(a) * exp(b)), ()),
        ((phi(a), "=", phi(b)), ()),
        ((sp.pi * a**2, ">=", Rational(31415927, 10**7) * a**2 - b**2), ()),
        ((0, ">=", f"sqrt(m^2*({TINY})^2)"), ()),
        ((f"(m*({TINY})^2)^(3/2)", "<", 0), m > 0),
        ((sp.sin(a), "=", sp.sin(b)), a < b),
        ((exp(-(10**6) * (m - 7) ** 2), "<", Rational(1, 2)), ()),
        ((exp(a), ">", 1 + a + b**2 / 10**30), Ne(a, 0)),
    ],
    ids=str,
)
def test_a_plausible_but_false_step_never_passes(chain, where):
    assert stopped(*chain, where=where).status in ("refuted", "unknown")


@pytest.mark.parametrize(
    "chain",
    [
        (log(m), "<", 1 + log(m)),
        ("m/m", "=", 1),
        ("exp(log(m))", "=", m),
        ("sqrt(m)^2", "=", m),
        ((a**2 - b**2) / (a - b), "=", a + b),
        (log(a * b), "=", log(a) + log(b)),
        (Piecewise((1, m > 0), (1, m < 0), evaluate=False), "=", 1),
        (a**b, "<", 1 + a**b),
    ],
    ids=str,
)
def test_both_sides_must_be_defined(chain):
    assert "is defined" in str(stopped(*chain))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (m / m, 1),
        (a / b * b, a),
        (exp(log(m)), m),
        (sqrt(m) ** 2, m),
        (Max(log(1 + exp(-40)), exp(-40) / 2), exp(-40) / 2),
    ],
    ids=["m/m", "a/b*b", "exp(log(m))", "sqrt(m)**2", "close constants"],
)
def test_a_false_step_that_sympy_has_already_taken_is_refused(left, right):
    for relation in "=", "<=":
        with pytest.raises(sg.SurrogateError, match="nothing is left to check"):
            step(left, relation, right)


def test_text_is_read_in_the_derivations_own_symbols():
    d = Derivation("Symbols", symbols=[m, positive])
    assert d.step("", "p*m^2", ">=", "m^2", where="p >= 1").number == 1


def test_an_undecided_step_stops_too():
    error = stopped(exp(a) + exp(b), ">=", 2 * exp((a + b) / 2) + sp.sin(a) ** 2 - 1)  # true
    assert (error.status, error.witness) == ("unknown", None)
    assert "using=" in str(error)


def test_a_step_can_be_lent_to_a_later_one():
    d = Derivation("Lemmas")
    goal = (log(1 + exp(-a * b)), ">=", log(2) - a * b / 2)
    with pytest.raises(StepError):
        d.step("Too much at once.", goal)
    tangent = d.step("In one variable.", log(1 + exp(-m)), ">=", log(2) - m / 2)
    assert d.step("Substitute.", goal, using=tangent.at({m: a * b})).uses == (1,)


def test_a_lent_step_keeps_its_conditions():
    d = Derivation("Lemmas")
    for lemma, x in [
        (d.step("Where.", sp.atan(m), ">", 0, where=m > 0), m),
        (d.step("Declared.", sp.atan(positive), ">", 0), positive),
    ]:
        with pytest.raises(StepError):
            d.step("Unguarded.", sp.atan(a * b), ">", 0, using=lemma.at({x: a * b}))
        d.step("Guarded.", sp.atan(a * b), ">", 0, where=a * b > 0, using=lemma.at({x: a * b}))


def test_a_step_lent_to_another_derivation_keeps_its_assumptions():
    first = Derivation("Assuming much")
    first.assume(a > b)
    with pytest.raises(StepError):
        step(a, ">", b, using=first.step("Assumed.", a, ">", b))


def test_iff_needs_both_directions():
    d = Derivation("Equivalences")
    d.iff("True.", Abs(m) <= 1, m**2 <= 1)
    d.iff("Not algebraic.", sp.atan(m) < m, m > 0)
    for sides in (sp.atan(m) <= m, m > 0), (m > 1, m**2 > 1), (m**2 > 1, m > 1):
        with pytest.raises(StepError, match="Step 3 is false"):
            d.iff("One way only.", *sides)


def test_holds_decides_a_compound_statement():
    d = Derivation("Statements")
    d.holds("True.", Eq(a, 0) | Eq(b, 0), where=Eq(a * b, 0))
    with pytest.raises(StepError):
        d.holds("False.", Eq(a, 0) & Eq(b, 0), where=Eq(a * b, 0))


def test_derivatives():
    d = Derivation("Derivatives")
    d.derivative("Right.", log(1 + exp(-m)), m, -1 / (1 + exp(m)))
    d.derivative("Away from 0.", sqrt(m) ** 3, m, 3 * sqrt(m) / 2, where=m > 0)
    with pytest.raises(StepError, match="false"):
        d.derivative("Wrong sign.", log(1 + exp(-m)), m, 1 / (1 + exp(m)))
    with pytest.raises(StepError, match="differentiable"):
        d.derivative("A hidden kink.", sqrt(m**2 - 2 * m + 1), m, 1, where=m >= 1)
    with pytest.raises(StepError):
        d.derivative("SymPy's sign.", f"sqrt(m^2*({TINY})^2)", m, f"-({TINY})", where=m > 0)
    with pytest.raises(sg.SurrogateError, match="kink"):
        d.derivative("A kink.", Abs(m), m, sign(m))


def test_limits():
    d, jump = Derivation("Limits"), Piecewise((1, m <= 0), (0, True))
    d.limit("SymPy says 1.", jump, 0, 0, side=1)
    d.limit("Infinite.", log(1 + exp(-m)), -oo, oo)
    for of, at, value, side in (jump, 0, 1, 1), (jump, 0, 0, 0), (m, oo, -oo, 0), (m, oo, 1, 0):
        with pytest.raises(StepError):
            d.limit("Wrong.", of, at, value, side=side)


def test_properties_of_a_loss():
    d = Derivation("Properties")
    d.has("By the prover.", "hinge", "convex")
    d.has("Refuted by it.", "ramp", "not convex")
    for loss, name in ("zero_one", "convex"), ("hinge", "not convex"), ("1 - m", "not calibrated"):
        with pytest.raises(StepError):
            d.has("Wrong.", loss, name)
    assert len(d.steps) == 2


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: step(m, ">", 1, where=[m > 2, m < 0]), "anything would follow"),
        (lambda: step(m, ">", 1, where=exp(m) < m), "anything would follow"),
        (lambda: step(m, ">", 1, where=sp.atan(m) > 2), "anything would follow|cannot be met"),
        (lambda: Derivation("").has("", sg.Loss("a*m^2", "a < 1"), "not convex"), "parameters"),
        (lambda: step(positive, "=", 7, where=positive + a**2 < 0), "cannot be met"),
        (lambda: step(m, "=", 1, where=m == 1), "Eq"),
        (lambda: step(m**2, ">", 0, where=m != 0), "Ne"),
        (lambda: Derivation("").iff("", exp(log(m)) > 0, m > 0), "nothing is left"),
        (lambda: Derivation("").limit("", 1 / m, 0, oo, side=2), "from below"),
        (lambda: Derivation("").step(m, m**2, ">=", 0), "words are expected"),
        (lambda: Derivation("").assume(a > b, b > a), "anything would follow"),
        (lambda: Derivation("").holds("", exp(m) > 0), "evaluated it before"),
        (lambda: step(0.1 * m, "=", m / 10), "float"),
        (lambda: step(m, "=>", 0), "must alternate"),
        (lambda: step(m >= 0), "must alternate"),
        (lambda: step(m, "=", sp.Symbol("m")), "both called m"),
        (lambda: step(sp.Symbol("n", integer=True), "=", 0), "more than a real number"),
        (lambda: step(sp.gamma(m), ">", 0), "cannot contain gamma"),
        (lambda: step(sp.I * m, "=", 0), "cannot contain I"),
        (lambda: step(oo, ">", m), "cannot contain oo"),
        (lambda: step(None, "=", 0), "not a formula"),
        (lambda: step(m, "<", m + 1, using=m > 0), "earlier steps"),
        (lambda: step(m, "<", m + 1).at({a: 1}), "says nothing about a"),
        (lambda: Derivation("").limit("", a * m, 0, 0), "exactly one symbol"),
    ],
)
def test_a_misuse_names_its_cause(mistake, message):
    with pytest.raises(sg.SurrogateError, match=message):
        mistake()


def combine(parts):
    binary = st.sampled_from([operator.add, operator.sub, operator.mul, Max, Min])
    unary = st.sampled_from([exp, Abs, sign, lambda x: log(1 + x**2), lambda x: sqrt(1 + x**2)])
    return st.builds(lambda f, x, y: f(x, y), binary, parts, parts) | st.builds(
        lambda f, x: f(x), unary, parts
    )


expressions = st.recursive(st.sampled_from([a, b, a + b, a - 1, 2 * b]), combine, max_leaves=3)


@settings(max_examples=120)
@given(expressions, st.sampled_from(["<=", "<", "=="]), expressions, st.booleans())
def test_verdicts_agree_with_high_precision(left, relation, right, bounded):
    """A step that passes holds on a grid, and a witness really fails, according to mpmath."""
    assume(left != right)
    difference = sp.lambdify((a, b), left - right, [{"Max": max, "Min": min}, "mpmath"])
    noise = mpmath.mpf(10) ** -60
    with mpmath.workdps(100):
        try:
            step(left, relation, right, where=[a >= 0, b >= a] if bounded else ())
        except StepError as error:
            if error.status == "refuted":
                at = [mpmath.mpf(error.witness.get(x, sp.S.Zero).evalf(100)) for x in (a, b)]
                value = difference(*at)
                assert {"<=": value > 0, "<": value > -noise, "==": value != 0}[relation]
            return
        grid = [mpmath.mpf(k) / 2 for k in range(-3, 4)]
        for x, y in ((x, y) for x in grid for y in grid if not bounded or 0 <= x <= y):
            value = difference(x, y)
            assert {"<=": value < noise, "<": value < 0, "==": abs(value) < noise}[relation]


def example():
    d = Derivation("50% of β₀ & more")
    d.note(r"Text stays text: \input{x} #1 $a_b^c$ ~ <.")
    d.assume(a > 0)
    d.step("Because φ″ ≥ 0.", a * Max(0, 1 - m), "=", a * (1 - m), ">=", a, where=m <= 0)
    return d


def test_text():
    assert str(example()).splitlines()[-6:] == [
        "Assume a > 0.",
        "",
        " 1. Because φ″ ≥ 0.",
        "        a·max(0, 1 − m) = a·(1 − m)",
        "                        ≥ a",
        "    for m ≤ 0",
    ]


def test_a_narrow_page_breaks_between_formulas():
    d = Derivation("Narrow")
    d.note("The objective at this point is P = L + R, as before.")
    d.step("Expand.", (a + b) ** 3, "=", sp.expand((a + b) ** 3), where=[a > 0, a <= 1])
    lines = Page(36).section(d.title, d.entries).splitlines()
    assert max(map(len, lines)) <= 36
    assert "P = L + R, as before." in lines
    assert lines[-1] == "    for 0 < a ≤ 1"


def test_latex_is_ascii_and_escapes_prose():
    text = latex_document([example()])
    assert text.isascii()
    assert r"50\% of \ensuremath{\beta}\ensuremath{{}_{0}} \& more" in text
    assert r"\textbackslash{}input\{x\} \#1 \$a\_b" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    (tmp_path / "handout.tex").write_text(latex_document([example()]))
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "handout.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
