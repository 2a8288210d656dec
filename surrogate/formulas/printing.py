"""SymPy to text: ``plain`` to read back, ``pretty`` for a sentence, and ``latex``.

The printers go by form alone. They evaluate nothing, so ``m/m`` prints as it stands.
"""

from itertools import pairwise

import sympy
from sympy import Basic, Expr, S
from sympy.printing.latex import LatexPrinter

from surrogate.formulas.tokens import RAISED

_CONDITION, _SUM, _PRODUCT, _POWER, _ATOM = range(5)
_Printed = tuple[str, int]  # the text, and how tightly it binds


def plain(expr: Basic) -> str:
    """SymPy text that ``read_formula`` reads back.

    >>> from surrogate.formulas.symbols import m
    >>> plain(sympy.Max(0, 1 - m))
    'Max(0, 1 - m)'
    """
    return _Plain().show(expr)


def pretty(expr: Basic, digits: int = 6) -> str:
    """One line of Unicode, with any decimals to that many digits.

    >>> from surrogate.formulas.symbols import m
    >>> pretty(sympy.exp(m) / (1 + sympy.exp(m)) ** 2)
    'eᵐ/(1 + eᵐ)²'
    """
    return _Pretty(digits).show(expr)


def latex(expr: Basic) -> str:
    r"""LaTeX, with the terms in the same order as in ``plain``.

    >>> from surrogate.formulas.symbols import m
    >>> print(latex(1 + sympy.exp(-m)))
    1 + e^{- m}
    """
    return str(_Latex().doprint(expr))


def _is_negative(term: Expr) -> bool:
    first = term.args[0] if term.is_Mul else term
    return bool(
        first.p < 0 if first.is_Rational else first.is_Number and first.is_extended_negative
    )


def _degree(term: Expr) -> float:
    """The degree of a monomial, and 1/2 for any other factor that varies."""
    if term.is_Mul:
        return sum(map(_degree, term.args))
    if term.is_Pow and term.exp.is_Rational:
        return _degree(term.base) * abs(float(term.exp))
    return 1 if term.is_Symbol else 0.5 if term.free_symbols else 0


def _ordered_terms(expr: Expr) -> list[Expr]:
    """Falling degree, but 1 + eᵐ and 1 − m as people write them."""
    terms = sorted(expr.args, key=lambda term: (-_degree(term), bool(term.is_Number)))
    if len(terms) == 2 and terms[1] is S.One and isinstance(terms[0], sympy.exp):
        return terms[::-1]
    if _is_negative(terms[0]) and (len(terms) == 2 or _degree(terms[0]) <= 1):
        first = next((i for i, term in enumerate(terms) if not _is_negative(term)), 0)
        terms.insert(0, terms.pop(first))
    return terms


def _factor_rank(factor: Expr) -> int:
    base = factor.base if factor.is_Pow else factor
    if not factor.free_symbols:
        return 0 if base.is_Number else 1
    return 2 if base.is_Symbol else 3 if base.is_Add else 4


class _Latex(LatexPrinter):  # type: ignore[misc]
    def _as_ordered_terms(self, expr: Expr, order: str | None = None) -> list[Expr]:
        return _ordered_terms(expr)

    def _print_Pow(self, expr: Expr) -> str:
        if expr.exp.is_Rational and expr.exp.p < 0 and (expr.base.is_Pow or expr.base is S.Zero):
            # SymPy never finishes turning 1/(1/m) into a fraction.
            return rf"\left({self._print(expr.base)}\right)^{{{self._print(expr.exp)}}}"
        return str(super()._print_Pow(expr))


class _Plain:
    minus = "-"

    def show(self, expr: Basic, at_least: int = _CONDITION) -> str:
        text, binding = self.visit(expr)
        return text if binding >= at_least else f"({text})"

    def visit(self, expr: Basic) -> _Printed:
        if isinstance(expr, int):
            expr = sympy.Integer(expr)
        if not isinstance(expr, Basic):
            return str(expr), _SUM
        if expr.is_Symbol:
            return expr.name, _ATOM
        if expr.is_Rational:
            return self.whole(expr.p) if expr.q == 1 and expr.p >= 0 else self.product(expr)
        if expr.is_Add:
            return self.sum(expr), _SUM
        if expr.is_Mul or (expr.is_Pow and expr.exp.is_Rational and expr.exp.p < 0):
            return self.product(expr)
        if expr.is_Pow:
            return self.power(expr.base, expr.exp)
        if expr.is_Relational or isinstance(expr, (sympy.And, sympy.Or)):
            return self.condition(expr)
        if expr.is_Function or isinstance(expr, (sympy.Max, sympy.Min, sympy.Tuple)):
            return self.call(expr)
        return self.other(expr)

    def whole(self, number: int) -> _Printed:
        return str(number), _ATOM

    def sum(self, expr: Expr) -> str:
        first, *rest = (self.show(term) for term in _ordered_terms(expr))
        return first + "".join(
            f" {self.minus} {text[1:]}" if text.startswith(self.minus) else f" + {text}"
            for text in rest
        )

    def product(self, expr: Expr) -> _Printed:
        negative, above, below = False, [], []
        for factor in sorted(sympy.Mul.make_args(expr), key=_factor_rank):
            if factor.is_Number and _is_negative(factor):
                negative, factor = not negative, -factor
            if factor.is_Rational:
                above += [self.whole(factor.p)] * (factor.p != 1)
                below += [self.whole(factor.q)] * (factor.q != 1)
            elif factor.is_Pow and factor.exp is S.NegativeOne:
                below.append(self.visit(factor.base))
            elif factor.is_Pow and factor.exp.is_Rational and factor.exp.p < 0:
                below.append(self.power(factor.base, -factor.exp))
            else:
                above.append(self.visit(factor))
        above_texts, below_texts = (
            [text if binding > _PRODUCT else f"({text})" for text, binding in side]
            for side in (above, below)
        )
        text = self.join(above_texts) if above else "1"
        if below:
            text += f"/({self.join(below_texts)})" if below[1:] else f"/{below_texts[0]}"
        return (self.minus + text, _SUM) if negative else (text, _PRODUCT)

    def join(self, factors: list[str]) -> str:
        return "*".join(factors)

    def power(self, base: Expr, exponent: Expr) -> _Printed:
        if exponent is S.Half:
            return f"sqrt({self.show(base)})", _ATOM
        return f"{self.show(base, _ATOM)}**{self.show(exponent, _ATOM)}", _POWER

    def condition(self, expr: Basic) -> _Printed:
        if not expr.is_Relational:
            joint = " & " if isinstance(expr, sympy.And) else " | "
            return joint.join(self.show(arg, _ATOM) for arg in expr.args), _CONDITION
        left, right = self.show(expr.lhs), self.show(expr.rhs)
        if expr.rel_op in ("==", "!="):
            return f"{'Eq' if expr.rel_op == '==' else 'Ne'}({left}, {right})", _ATOM
        return f"{left} {expr.rel_op} {right}", _CONDITION

    def call(self, expr: Basic) -> _Printed:
        name = "" if isinstance(expr, sympy.Tuple) else type(expr).__name__
        args = expr.pargs if isinstance(expr, sympy.Heaviside) else expr.args
        return f"{name}({', '.join(map(self.show, args))})", _ATOM

    def other(self, expr: Basic) -> _Printed:
        text = str(expr)
        return text, _SUM if text.startswith("-") else _ATOM


_SUPERSCRIPT = {**RAISED, "−": "⁻", " ": ""}
_SIGNS = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
_CONSTANTS = {S.Pi: "π", S.Exp1: "e", S.Infinity: "∞", S.NegativeInfinity: "−∞"}


class _Pretty(_Plain):
    minus = "−"

    def __init__(self, digits: int) -> None:
        self.digits = digits

    def whole(self, number: int) -> _Printed:
        digits = str(number)
        if len(digits) > 6 and digits.rstrip("0") == "1":
            return self.power(S(10), S(len(digits) - 1))
        return digits, _ATOM

    def join(self, factors: list[str]) -> str:
        text = factors[0]
        for previous, factor in pairwise(factors):
            short = factor[0] in "(√" or sum(c.isascii() and c.isalnum() for c in factor[:2]) < 2
            touches = previous.isdigit() and short and not factor[0].isdigit()
            text += factor if touches or previous[0] == factor[0] == "(" else f"·{factor}"
        return text

    def power(self, base: Expr, exponent: Expr) -> _Printed:
        if exponent is S.Half:
            bare = base.is_Symbol or base is S.Pi or (base.is_Integer and base.p >= 0)
            return f"√{self.show(base)}" if bare else f"√({self.show(base)})", _POWER
        text = self.show(exponent)
        if len(text) <= 7 and all(character in _SUPERSCRIPT for character in text):
            return self.show(base, _ATOM) + "".join(_SUPERSCRIPT[c] for c in text), _POWER
        if base is S.Exp1:
            return f"exp({text})", _ATOM
        return f"{self.show(base, _ATOM)}^{self.show(exponent, _ATOM)}", _POWER

    def condition(self, expr: Basic) -> _Printed:
        if expr.is_Relational:
            sign = _SIGNS.get(expr.rel_op, expr.rel_op)
            return f"{self.show(expr.lhs)} {sign} {self.show(expr.rhs)}", _SUM
        joint = " and " if isinstance(expr, sympy.And) else " or "
        return joint.join(self.show(arg, _SUM) for arg in expr.args), _CONDITION

    def call(self, expr: Basic) -> _Printed:
        if isinstance(expr, sympy.exp):
            return self.power(S.Exp1, expr.exp)
        if isinstance(expr, sympy.Abs):
            return f"|{self.show(expr.args[0])}|", _ATOM
        if expr.is_Piecewise:
            branches = (
                self.show(value) + (" otherwise" if test is S.true else f" if {self.show(test)}")
                for value, test in expr.args
            )
            return f"{{{'; '.join(branches)}}}", _ATOM
        text, binding = super().call(expr)
        if isinstance(expr, (sympy.Max, sympy.Min)):
            text = "m" + text[1:]
        return text, binding

    def other(self, expr: Basic) -> _Printed:
        text = f"{float(expr):.{self.digits}g}" if expr.is_Float else str(expr)
        text = _CONSTANTS.get(expr, text)
        return (f"−{text[1:]}", _SUM) if text[0] in "-−" else (text, _ATOM)
