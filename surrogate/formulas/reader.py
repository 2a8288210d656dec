"""Text, or someone's SymPy expression, to a tree that denotes exactly the same function.

Input is parsed against a whitelist and never run.
"""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

import sympy
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from surrogate.errors import SurrogateError
from surrogate.formulas import limits, margins, nodes
from surrogate.formulas.parser import IMPLIED_MARGIN, Parser, spelt_out
from surrogate.formulas.printing import plain
from surrogate.formulas.symbols import m
from surrogate.formulas.trees import substitute

_NO_NAMES: Mapping[str, str] = MappingProxyType({})

# What may come before a formula, with N for a name: phi(m) =, loss =, lambda m:, m ->, def ...
_ARGUMENTS = r"N(?:\(N\))?(?:,N(?:\(N\))?)?"
_HEADING = re.compile(
    rf"N=(?:L(?P<named>N(?:,N)?):)?|N\((?P<called>{_ARGUMENTS})\)=|R|L(?P<bound>N(?:,N)?):"
    rf"|(?P<mapped>N)->|DN\((?P<defined>N(?:,N)?)\):R"
)
_HEADING_WORDS = {"lambda": "L", "def": "D", "return": "R"}


def read_formula(
    text: str, parameters: Sequence[Symbol] = (), known: Mapping[str, str] = _NO_NAMES
) -> Expr:
    """Read a loss as an expression in m and the given parameters.

    ``known`` maps the lower-case names of losses to their formulas, for use inside this one.

    >>> read_formula("[1 - y f(x)]_+")
    Max(0, 1 - m)
    >>> read_formula("0.5(1 − z)²")
    (1 - m)**2/2
    """
    parser = _parser(text, parameters, known)
    arguments = _pass_heading(parser)
    start = parser.index
    value = parser.whole()
    if not isinstance(value, (Expr, sympy.Tuple)) and not _is_bracketed(parser, start):
        raise SurrogateError(
            f"{text!r} is a condition, not a loss; for 1 where it holds and 0 elsewhere, write "
            "'1 if m <= 0 else 0' or '[m <= 0]'."
        )
    expr = parser.number(value)
    _check_names(parser, arguments)
    symbols = list(parser.unknown)
    if IMPLIED_MARGIN in expr.free_symbols:
        by_name = {symbol.name: symbol for symbol in symbols}
        if margins.is_label_and_score(by_name):
            margin = sympy.Mul(*(by_name.get(name, 1) for name in ("y", "f", "f(x)")))
        else:  # in a*hinge, a is a parameter and not the margin
            margin = by_name.get(arguments[0], m) if arguments else m
            symbols.append(margin)
        expr = substitute(expr, {IMPLIED_MARGIN: margin})
    return _checked(margins.in_margin(expr, symbols))


def read_expression(text: str, symbols: Sequence[Symbol]) -> Expr:
    """Read an expression in exactly these symbols. With none, it reads a constant.

    >>> read_expression("1e-3 + log(2)", ())
    1/1000 + log(2)
    """
    parser = _parser(text, symbols, _NO_NAMES)
    value = parser.whole()
    if not isinstance(value, Expr):
        raise SurrogateError(f"{text!r} is not a number or an expression; write one such as 1/2.")
    for token in parser.unknown.values():
        allowed = f"use only {', '.join(map(str, symbols))}" if symbols else "write a number"
        remedy = parser.suggestion(token.text) or allowed
        raise parser.error(f"{token.text!r} is an unknown name", remedy, token)
    return _checked(value)


def read_condition(text: str) -> Boolean:
    """Read conditions on real symbols. Commas mean "and", and ``a, b > 0`` covers both.

    >>> read_condition("0 < t < 1, d > 0")
    (d > 0) & (0 < t) & (t < 1)
    """
    parser = _parser(text, (), _NO_NAMES)
    conditions, waiting = [], []
    while True:
        start, value = parser.index, parser.expression()
        if value.is_Symbol and parser.accept(","):
            waiting.append(value)
            continue
        if isinstance(value, Expr) and start and parser.is_tight_comma(start - 1):
            raise parser.decimal_comma(start - 1)
        if parser.peek().text == "=":
            raise parser.error("= sets a value", "use --set or loss.at(...) for that, or write ==")
        if isinstance(value, (Expr, sympy.Tuple)) or (
            waiting and not (value.is_Relational and value.lhs.is_Symbol)
        ):
            raise SurrogateError(
                f"{text!r} is not a condition; write comparisons such as 'a > 0' or "
                "'0 < t < 1, d > 0'."
            )
        conditions += [value, *(nodes.compare(value.rel_op, s, value.rhs) for s in waiting)]
        waiting.clear()
        if not parser.accept(",", ";"):
            break
    parser.finish()
    return _checked(nodes.connect(sympy.And, *conditions))


def adopt_formula(expr: Expr, parameters: Sequence[Symbol] = ()) -> Expr:
    """Take someone's SymPy expression as a loss, under the rules that text has to meet.

    Symbols are matched with the parameters by name, and the one that is left is the margin.

    >>> adopt_formula(sympy.exp(-0.5 * Symbol("score")))
    exp(-m/2)
    """
    expr = adopt(expr)
    declared = {spelt_out(symbol.name): symbol for symbol in parameters}
    matched = {
        s: declared[spelt_out(s.name)] for s in expr.free_symbols if spelt_out(s.name) in declared
    }
    others = expr.free_symbols - matched.keys()
    return _checked(margins.in_margin(substitute(expr, matched) if matched else expr, others))


def adopt(expr: Basic) -> Basic:
    """Rebuild an expression or a condition through the whitelist, in plain real symbols."""
    expr = substitute(expr, {})
    real = {symbol: Symbol(symbol.name, real=True) for symbol in expr.free_symbols}
    return expr if all(old == new for old, new in real.items()) else substitute(expr, real)


def _parser(text: str, declared: Sequence[Symbol], known: Mapping[str, str]) -> Parser:
    if not isinstance(text, str):
        raise SurrogateError(f"{text!r} is not text; write it as a string, such as 'exp(-m)'.")
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "$`":
        text = text.strip(text[0])
    return Parser(text, declared, known)


def _pass_heading(parser: Parser) -> list[str]:
    """Pass over a heading such as ``phi(m) =``, and return the names of its arguments."""
    tokens = parser.tokens[:16]
    kinds = [
        _HEADING_WORDS.get(token.text, "N") if token.kind == "name" else token.text or "$"
        for token in tokens
    ]
    for count in range(len(kinds), 0, -1):
        if kinds[count - 1] in ("=", ":", "->", "R") and (
            match := _HEADING.fullmatch("".join(kinds[:count]))
        ):
            parser.index = count
            if match.lastgroup is None:
                return []
            names = [t.text for t, kind in zip(tokens[:count], kinds, strict=False) if kind == "N"]
            return names[-match[match.lastgroup].count("N") :]
    return []


def _is_bracketed(parser: Parser, start: int) -> bool:
    return parser.tokens[start].text in ("(", "[") and parser.tokens[-2].text in (")", "]")


def _check_names(parser: Parser, arguments: list[str]) -> None:
    """Refuse the undeclared names that cannot be the margin."""
    for symbol, token in parser.unknown.items():
        name = symbol.name
        if name == "p" and {"p", "y"}.issuperset(each.name for each in parser.unknown):
            raise parser.error(
                "p suggests a probability, but a loss here is a function of the margin m",
                "write sigmoid(m) in place of p, or m if p is the margin",
                token,
            )
        if len(arguments) == 1 and arguments[0] not in (name, "yf") and name not in ("y", "f(x)"):
            cause = f"{name!r} is an undeclared parameter, as the margin is {arguments[0]}"
            raise parser.error(cause, parser.suggestion(name) or margins.undeclared([name]), token)
        if len(name) == 1 or name in ("margin", "margins", "f(x)", *arguments):
            continue
        letters = {*parser.declared, "m", "e"}
        if len(name) <= 3 and "m" in name and letters.issuperset(name):
            remedy = f"write the product as {'*'.join(name)}"
        elif name[0] == "m" and name[1:].isdigit():
            remedy = f"write m^{name[1:]} for a power or {name[1:]}*m for a product"
        elif len(parser.tokens) == 2 and parser.known:
            remedy = f"write a formula in m, or one of {', '.join(parser.known)}"
        else:
            remedy = f"call the margin m, and if this is a parameter, {margins.undeclared([name])}"
        if suggestion := parser.suggestion(name):
            remedy = f"{suggestion} If not, {remedy}"
        raise parser.error(f"{name!r} is an unknown name", remedy, token)


def _checked(expr: Basic) -> Basic:
    limits.check_formula(expr)
    _check_constants(expr)
    return expr


def _check_constants(expr: Basic) -> None:
    """Refuse 1/0, log(0) and the like, except in a branch, which may never be taken."""
    if expr.is_Piecewise or not expr.args:
        return
    inner = expr.args[0]
    is_partial = isinstance(expr, sympy.log) or (expr.is_Pow and expr.exp.is_Rational)
    if is_partial and inner.is_Rational and inner.p <= 0:
        raise SurrogateError(
            f"The formula contains {plain(expr)}, which is undefined; do not divide by zero, "
            "and take logarithms only of positive numbers and roots only of non-negative ones."
        )
    for arg in expr.args:
        _check_constants(arg)
