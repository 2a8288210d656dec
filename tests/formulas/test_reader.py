"""Spellings that are read, and what they mean. The expected trees are built by SymPy itself."""

import pytest
import sympy
from sympy import Abs, E, Max, Min, Piecewise, Rational, Symbol, exp, log, pi, sqrt

from surrogate.errors import SurrogateError
from surrogate.formulas.reader import adopt_formula, read_condition, read_expression, read_formula
from surrogate.formulas.symbols import m
from surrogate.formulas.trees import substitute

a, d, t, delta = sympy.symbols("a d t delta", real=True)
KNOWN = {"hinge": "Max(0, 1 - m)", "logistic": "log(1 + exp(-m))"}

SPELLINGS = {
    Max(0, 1 - m): [
        "Max(0, 1 - m)",
        "max(0,1-m)",
        "MAX(0, 1 - M)",
        "max([0, 1 - z])",
        "np.maximum(0, 1 - x)",
        "torch.nn.functional.relu(1 - m)",
        "torch.clamp(1 - m, min=0)",
        "np.clip(1 - m, 0, None)",
        "[1-m]_+",
        "(1 - m)_{+}",
        "(1 − m)₊",
        "(1-m)^+",
        "(1-m)⁺",
        "\ufeffmax(0,\u00a01\u2009–\u200bm)\n",
        "max(0, 1 - y*f)",
        "max(0, 1 - yf)",
        "[1 - y f(x)]_+",
        "[1 - y_i f(x_i)]_+",
        "phi(m) = max(0, 1 - m)",
        "L(y, f(x)) = max(0, 1 - y·f(x))",
        "loss = lambda score: jnp.maximum(0., 1. - score)",
        "def loss(m):\n    return max(0, 1 - m)  # the hinge",
        "return max(0, 1 - margin)",
        "z ↦ max(0, 1 - z)",
        r"$\max\left\{0, 1 - m\right\}$",
        "Hinge(z)",
        "hinge(y*f)",
    ],
    Max(0, 1 - m) ** 2: ["(1-m)_+^2", "(1-m)^2_+", "(1 − 𝑚)₊²", "hinge^2", "square(relu(1-m))"],
    (1 - m) ** 2: ["(1-m)^2", "(1-m)(1-m)", "(y - f(x))^2", "(y-f)*(y-f)", "pow(1 - m, 2)"],
    (1 - m) ** 2 / 2: ["0.5(1-m)²", "½(1-m)^2", r"\frac{1}{2}(1-m)^{2}", "S(1)/2*(1-m)**2"],
    log(1 + exp(-m)): [
        "ln(1 + e^-m)",
        "log1p(math.exp(-m))",
        "softplus(-m)",
        "np.logaddexp(0, -m)",
        "-F.logsigmoid(m)",
        "log(1 + e⁻ᵐ)",
        "log(1 + e^{-yf(x)})",
        "(1+y)/2*log(1+e^-f) + (1-y)/2*log(1+e^f)",
    ],
    log(1 + exp(-m)) / log(2): [
        "log2(1+e^-m)",
        "log(1+e^-m, 2)",
        r"\log_{2}(1+e^{-m})",
        "log₂(1+E^-m)",
    ],
    Abs(1 - m): ["|1-m|", "abs(1 - m)", "|y - f(x)|", "sqrt((1-m)^2)"],
    Abs(Abs(m) - 1): ["||m| - 1|"],
    Abs(m) * (1 + Abs(m)): ["|m|(1 + |m|)"],
    Piecewise((1, m <= 0), (0, True)): [
        "1 if m <= 0 else 0",
        "np.where(m<=0,1,0)",
        "[m ≤ 0]",
        "𝟙{m ≤ 0}",
        "1 if not m > 0 else 0",
        "1 if y*f <= 0 else 0",
    ],
    Piecewise((1, (m < 0) | (m > 2)), (0, True)): [
        "1 if m < 0 or m > 2 else 0",
        "Piecewise((1, (m < 0) | (m > 2)), (0, True))",
        "Piecewise((1, Or(m < 0, m > 2)), (0, True))",
        "Piecewise((1, ~((m >= 0) & (m <= 2))), (0, True))",
    ],
    Piecewise((1, m < 0), (2, m < 1), (3, True)): ["1 if m < 0 else 2 if m < 1 else 3"],
    Min(1, Max(0, 1 - m)): ["clip(1 - m, 0, 1)", "min(1, hinge)"],
    Max(0, 1 - m, 2 - 3 * m): ["max(0,1-m,2-3m)", "max(max(0, 1-m), 2 - 3·m)"],
    2 - 2 * m: ["2(1-m)", "2 - 2m", "2 − 2 × m"],
    -(m**2): ["-m^2", "−m²", "- m ** 2"],
    m * (1 - m): ["m(1-m)", "z(1 - z)", "S(1-S)"],
    m**2 * exp(-m): ["m^2 e^-m", "m²e⁻ᵐ"],
    exp(-m) / 2: ["e^-m/2"],
    exp(-(m**2)): ["e^-m^2"],
    2 ** (-m): ["2^-m"],
    exp(-m) - 1: ["expm1(-m)"],
    1 / (1 + exp(m)): ["sigmoid(-m)", "σ(−m)", "scipy.special.expit(-m)"],
    sqrt(1 + m**2): ["√(1 + m²)", "hypot(1, m)"],
    m / 10 + Rational(1, 1000): ["0.1m + 1e-3", ".1*m + 1E−3", "Rational(1,10)*m + 1/1_000"],
    2 * pi + E: ["2π + e", "2*np.pi + math.e"],
    log((1 + m) / (1 - m)) / 2: ["atanh(m)", "np.arctanh(m)"],
    log(m / (1 - m)): ["logit(m)"],
    sympy.S(512): ["2^3^2"],
    exp(-(10**12) * (m - Rational(1, 3)) ** 2): ["exp(-10**12*(m-1/3)**2)"],
}


@pytest.mark.parametrize(
    ("text", "expected"), [(text, expr) for expr, texts in SPELLINGS.items() for text in texts]
)
def test_spelling(text, expected):
    assert read_formula(text, known=KNOWN) == expected


REFUSALS = {
    "unbalanced": ["max(0, 1-m", "max(0, 1-m))", "[1-m)_+", "|1-m", "1-m|"],
    "did you mean 'hinge'": ["hinje", "2*hing(m)"],
    "did you mean 'exp'": ["epx(-m)"],
    "unknown function": ["foo(m)", "g(m)", "eval(m)", "np.load(m)"],
    "undeclared parameter": ["a*max(0, 1-m)", "a*hinge", "phi(z) = z*m", "(1-m)^p", "a*y*f"],
    "--assume": ["max(0, delta - m)", "a*b"],
    "decimal comma": [
        "0,5*m",
        "(0,5 - m)^2",
        "exp(-0,5*m)",
        "max(0, 1,5 - m)",
        "max(0,1,5-m)",
        "max(0,m-0,5*m)",
        "log(1,5 + m^2)",
        "|m - 0,5|",
        "Heaviside(m - 0,5)",
        "Piecewise((0,5, m < 0), (0, True))",
    ],
    "ambiguous": [
        "1/2m",
        "1/2(1-m)^2",
        "1/2 m",
        "e^-2m",
        "e^2m",
        "√2m",
        "|1-2|m||",
        "e^-y f",
    ],
    r"sigmoid\(m\)": ["-log(p)", "-y*log(p) - (1-y)*log(1-p)"],
    "function of the margin": ["y - f", "max(0, 1 - f(x))", "(y - f)^3", "exp(-f) + y"],
    "no operator": ["(1-m)2", "1 000", "1.5.2", "hinge logistic"],
    "no brackets": ["log m", "sin^2(m)"],
    "cannot take": ["max(m)", "exp(m, 2)", "exp()", "clip(m, low=0)"],
    "NumPy": ["np.max(1 - m, 0)"],
    "no 'else'": ["1 if m < 0"],
    "condition": ["m <= 0", "1 if m else 0", "Piecewise((m < 0, 1), (0, True))"],
    "undefined": ["1/0", "m + log(0)", "sqrt(-1)", "(-8)^(1/3)", "Piecewise((1, False))"],
    "no meaning": ["__import__('os')", "m!", "m; 'x'", "(1-m).clamp(min=0)"],
    "not a known name": ["os.system(m)", "m.real"],
    "finite": ["oo", "np.inf"],
    "empty": ["", "  "],
    "too early": ["m +", "m^"],
    "positive part": ["[1-yf]+", "(1 - m)+"],
    "no score f": ["max(0, 1 - y*(w*x + b))"],
    "1,000 digits": ["9**9**9", "1e999999999", "10^600*10^600", "9" * 5000, "(2*m)^(10^9)"],
    "too large or too small": ["exp(exp(exp(9)))", "pi^pi^pi^pi", "m + exp(-10^9)"],
    "degree": ["m**1000", "((1+m)^20)^20", "m*" * 300 + "m"],
    "nested too deeply": ["(" * 500 + "m" + ")" * 500, "m^" * 500 + "m", "not " * 500 + "m"],
    "too long": ["m+" * 20_000 + "m"],
}


@pytest.mark.parametrize(
    ("text", "message"),
    [pytest.param(text, key, id=text[:30]) for key, texts in REFUSALS.items() for text in texts],
)
def test_refusal_names_the_cause(text, message):
    with pytest.raises(SurrogateError, match=message):
        read_formula(text, known=KNOWN)


def test_names_cannot_multiply_a_formula_without_limit():
    with pytest.raises(SurrogateError, match="too long"):
        read_formula("twice(" * 30 + "m" + ")" * 30, known={"twice": "sin(m) + cos(m)"})


def test_real_use_is_within_the_limits():
    pieces = ", ".join(f"{k * k}/7 - {k}*m" for k in range(200))
    assert len(read_formula(f"Max({pieces})").args) == 200
    assert read_formula("1e-324*m + 1e308") == m / 10**324 + 10**308
    assert read_formula("sin(" * 39 + "m" + ")" * 39).count(sympy.sin) == 39


def test_a_root_of_high_order_is_left_alone():
    assert read_formula("12^0.123456789").args == (12, Rational(123456789, 10**9))


def test_close_constants_are_not_compared():
    # SymPy's own Max picks the second, which is the smaller.
    assert len(read_formula("Max(log(1 + exp(-40)), exp(-40)/2)").args) == 2
    assert read_formula("1 if log(1 + exp(-100)) > 0 else m").is_Piecewise
    assert isinstance(read_formula("sign(log(1 + exp(-100)))"), sympy.sign)


def test_parameters_shadow_other_meanings():
    p, y = sympy.symbols("p y", real=True)
    assert read_formula("a(1 - z)", [a]) == a * (1 - m)
    assert read_formula("p*y*m", [p, y]) == p * y * m
    assert read_formula("δ - m", [delta]) == delta - m
    with pytest.raises(SurrogateError, match=r"a\*m"):
        read_formula("am", [a])


def test_expression_has_exactly_the_symbols_given():
    assert read_expression("2t^2", [t]) == 2 * t**2
    for text in ("m", "t > 0", "hinge"):
        with pytest.raises(SurrogateError):
            read_expression(text, [t])


def test_conditions():
    assert read_condition("a > 0") == (a > 0)
    assert set(read_condition("0 < t ≤ 1, d > 0").args) == {sympy.Lt(0, t), t <= 1, d > 0}
    assert read_condition("a, d > 0") == (a > 0) & (d > 0)
    for text, message in [("a > 0,5", "comma"), ("a", "not a condition"), ("a = 2", "--set")]:
        with pytest.raises(SurrogateError, match=message):
            read_condition(text)


def test_sympy_input_gets_a_real_margin_and_exact_decimals():
    x, y, f = sympy.symbols("x y f")
    assert adopt_formula(Max(0, 0.1 - x)) == Max(0, Rational(1, 10) - m)
    assert adopt_formula(Symbol("a") * exp(-y * f), [a]) == a * exp(-m)
    assert adopt_formula(sympy.Float("0.1", 40) * x) == m / 10


@pytest.mark.parametrize(
    ("expr", "message"),
    [
        (sympy.tan(m), "tan"),
        (sympy.Function("g")(m), "not supported"),
        (sympy.I * m, "finite real"),
        (sympy.oo + m, "finite real"),
        (sympy.Derivative(m**2, m), "Derivative"),
        (a * m, "undeclared"),
        (m**1000, "degree"),
        (sympy.Pow(9, 9**9, evaluate=False), "digits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_sympy_input_meets_the_same_rules(expr, message):
    with pytest.raises(SurrogateError, match=message):
        adopt_formula(expr)


def test_substitution_may_make_constants_that_could_not_be_typed():
    assert substitute(exp(-(10**12) * m), {m: sympy.S.One}) == exp(-(10**12))
