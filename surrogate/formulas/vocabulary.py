"""The functions that a formula may call, under every name that people give them."""

import inspect
from collections.abc import Callable
from functools import cache, partial

import sympy
from sympy import Basic, Expr, S

from surrogate.formulas import nodes
from surrogate.formulas.nodes import add, divide, multiply, negate, power, subtract

exp = partial(nodes.apply, sympy.exp)
absolute = partial(nodes.apply, sympy.Abs)


def log(x: Expr, base: Expr = S.Exp1) -> Expr:
    return divide(nodes.apply(sympy.log, x), nodes.apply(sympy.log, base))


def maximum(a: Expr, b: Expr, *more: Expr) -> Expr:
    return nodes.extremum(sympy.Max, a, b, *more)


def minimum(a: Expr, b: Expr, *more: Expr) -> Expr:
    return nodes.extremum(sympy.Min, a, b, *more)


def relu(x: Expr) -> Expr:
    return maximum(S.Zero, x)


def sqrt(x: Expr) -> Expr:
    return power(x, S.Half)


def sigmoid(x: Expr) -> Expr:
    return divide(S.One, add(S.One, exp(negate(x))))


def softplus(x: Expr, beta: Expr = S.One) -> Expr:
    return divide(log(add(S.One, exp(multiply(beta, x)))), beta)


def clip(x: Expr, min: Expr | None = None, max: Expr | None = None) -> Expr:
    raised = x if min is None else maximum(x, min)
    return raised if max is None else minimum(raised, max)


def where(condition: Basic, x: Expr, y: Expr) -> Expr:
    return nodes.piecewise((x, condition), (y, S.true))


def indicator(condition: Basic) -> Expr:
    return where(condition, S.One, S.Zero)


def _unary(function: type[Expr]) -> Callable[[Expr], Expr]:
    return lambda x: nodes.apply(function, x)


def _relation(relation: str) -> Callable[[Expr, Expr], Basic]:
    return lambda a, b: nodes.compare(relation, a, b)


_SPELLINGS: dict[str, Callable[..., Basic]] = {
    "exp": _unary(sympy.exp),
    "log ln": log,
    "sqrt": sqrt,
    "abs fabs absolute": _unary(sympy.Abs),
    "max maximum fmax": maximum,
    "min minimum fmin": minimum,
    "sign sgn": _unary(sympy.sign),
    "heaviside": nodes.heaviside,
    "tanh": _unary(sympy.tanh),
    "cosh": _unary(sympy.cosh),
    "sinh": _unary(sympy.sinh),
    "atan arctan": _unary(sympy.atan),
    "erf": _unary(sympy.erf),
    "erfc": _unary(sympy.erfc),
    "sin": _unary(sympy.sin),
    "cos": _unary(sympy.cos),
    "log2 log_2": lambda x: log(x, S(2)),
    "log10 log_10": lambda x: log(x, S(10)),
    "log1p": lambda x: log(add(S.One, x)),
    "expm1": lambda x: subtract(exp(x), S.One),
    "exp2": lambda x: power(S(2), x),
    "logaddexp": lambda a, b: log(add(exp(a), exp(b))),
    "relu pos": relu,
    "sigmoid expit σ": sigmoid,
    "softplus log1pexp": softplus,
    "logsigmoid log_sigmoid log_expit": lambda x: negate(softplus(negate(x))),
    "sech": lambda x: divide(S.One, nodes.apply(sympy.cosh, x)),
    "asinh arcsinh": lambda x: log(add(x, sqrt(add(S.One, power(x, S(2)))))),
    "atanh arctanh artanh": lambda x: divide(log(divide(add(S.One, x), subtract(S.One, x))), S(2)),
    "logit": lambda x: log(divide(x, subtract(S.One, x))),
    "ndtr": lambda x: divide(nodes.apply(sympy.erfc, negate(divide(x, sqrt(S(2))))), S(2)),
    "hypot": lambda a, b: sqrt(add(power(a, S(2)), power(b, S(2)))),
    "square": lambda x: power(x, S(2)),
    "pow power": power,
    "rational": divide,
    "s integer float": lambda x: x,
    "clip clamp": clip,
    "clamp_min": lambda x, min: clip(x, min=min),
    "clamp_max": lambda x, max: clip(x, max=max),
    "where ifelse": where,
    "indicator 𝟙": indicator,
    "eq": _relation("=="),
    "ne": _relation("!="),
    "lt": _relation("<"),
    "le": _relation("<="),
    "gt": _relation(">"),
    "ge": _relation(">="),
    "and logical_and": lambda *conditions: nodes.connect(sympy.And, *conditions),
    "or logical_or": lambda *conditions: nodes.connect(sympy.Or, *conditions),
    "not logical_not": nodes.invert,
    "ite": lambda condition, condition_if, condition_else: nodes.choose(
        condition, condition_if, condition_else
    ),
    "piecewise": lambda branch, *branches: nodes.piecewise(branch, *branches),
}

#: By lower-case name. An argument whose name starts with "condition" or "branch" is not a number.
FUNCTIONS = {name: build for names, build in _SPELLINGS.items() for name in names.split()}

#: Prefixes such as ``np.`` and ``torch.nn.functional.``, which are dropped.
MODULES = frozenset(
    {"np", "numpy", "math", "torch", "nn", "functional", "F", "jax", "jnp", "lax", "tf"}
    | {"scipy", "special", "sp", "sympy", "sym", "mpmath", "mp", "cp", "cvxpy"}
)

signature = cache(inspect.signature)
