"""Random formulas, each defined at every real margin by its construction."""

from hypothesis import strategies as st

NUMBERS = st.sampled_from(["1", "2", "3", "1/2", "1/3", "3/2", "1/10", "5"])
LINES = st.builds(
    "({} + {}*m)".format,
    st.sampled_from(["0", "1", "1", "2", "-1", "1/2"]),
    st.sampled_from(["-1", "-1", "1", "-2", "2", "-1/2"]),
)
BLOCKS = st.builds(
    str.format,
    st.sampled_from(
        [
            "{0}",
            "Max(0, {0})",
            "Abs({0})",
            "{0}**2",
            "Max(0, {0})**2",
            "exp({0})",
            "log(1 + exp({0}))",
            "1/(1 + exp({0}))",
            "tanh({0})",
            "atan({0})",
            "erfc({0})",
            "sqrt(1 + {0}**2)",
            "exp(-{0}**2)",
            "Heaviside({0})",
            "Max(0, {0})**(3/2)",
        ]
    ),
    LINES,
)


def _combine(parts):
    unary = ["{1}*({0})", "({0}) + {1}", "({0}) - {1}", "Min({0}, {1})", "Max({0}, {1})"]
    unary += ["({0})**2", "log({1} + ({0})**2)", "log(1 + Abs({0}))", "sqrt(Abs({0}))"]
    binary = ["({}) + ({})", "({}) - ({})", "({})*({})", "Max({}, {})", "Min({}, {})"]
    binary += ["Piecewise(({}, m < 1), ({}, True))"]
    return st.builds(str.format, st.sampled_from(binary), parts, parts) | st.builds(
        str.format, st.sampled_from(unary), parts, NUMBERS
    )


def formulas():
    """Sums, differences, products, maxima, minima, logs and powers of the usual blocks."""
    return _combine(BLOCKS | _combine(BLOCKS))
