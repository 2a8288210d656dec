"""The operators of a formula, by recursive descent. What names mean is left to a subclass.

From loosest to tightest: ``if``/``else``, ``or``, ``and``, ``not``, comparisons, sums, products
(written or implied), signs, powers and positive parts.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise

import sympy
from sympy import Basic, Expr, S
from sympy.logic.boolalg import Boolean

from surrogate.errors import SurrogateError
from surrogate.formulas import limits, nodes, vocabulary
from surrogate.formulas.tokens import BRACKETS, Token, refuse, tokenize

_RELATIONS = ("<", "<=", ">", ">=", "==", "!=")


class Grammar(ABC):
    """A cursor over the tokens of one text, with a method for each level of precedence."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self.index = 0
        self.depth = 0
        self.in_bars = False

    @abstractmethod
    def name(self) -> Basic:
        """Read what starts with the name at the cursor."""

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.index + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        self.index += 1
        return self.peek(-1)

    def accept(self, *texts: str) -> str | None:
        return self.take().text if self.tokens[self.index].text in texts else None

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.unexpected()

    def finish(self) -> None:
        if self.peek().kind != "end":
            raise self.unexpected()

    def error(self, cause: str, remedy: str, token: Token | None = None) -> SurrogateError:
        return refuse(self.text, (token or self.peek()).start, cause, remedy)

    def is_tight_comma(self, index: int) -> bool:
        """Whether this token is a comma squeezed between two whole numbers, as in ``0,5``."""
        if self.tokens[index].text != "," or not index:
            return False
        left, comma, right = self.tokens[index - 1 : index + 2]
        digits = left.text.isdigit() and right.kind == "number" and "." not in right.text
        return digits and (left.end, comma.end) == (comma.start, right.start)

    def decimal_comma(self, index: int) -> SurrogateError:
        left, comma, right = self.tokens[index - 1 : index + 2]
        return self.error(
            f"'{left.text},{right.text}' looks like a number with a decimal comma",
            f"write {left.text}.{right.text} with a point (and thousands with no separator), "
            "or put a space after a comma that separates",
            comma,
        )

    def unexpected(self) -> SurrogateError:
        token = self.peek()
        if self.is_tight_comma(self.index):
            return self.decimal_comma(self.index)
        if token.kind == "end":
            dangling = [each.text for each in self.tokens[-3:-1]] in ([")", "+"], ["]", "+"])
            hint = ", or write a positive part as [1 - m]_+" if dangling else ""
            return self.error("the formula stops too early", "complete it" + hint)
        remedy = {
            "=": "write only the right-hand side, and test equality with ==",
            ",": "commas only separate a function's arguments, as in max(0, 1 - m)",
            ";": "separate a function's arguments with commas",
        }.get(token.text, "add what is missing before it, or remove it")
        return self.error(f"{self.text[token.start : token.end]!r} is unexpected here", remedy)

    def number(self, value: Basic) -> Expr:
        """A value used as a number. A condition counts 1 where it holds and 0 elsewhere."""
        if isinstance(value, sympy.Tuple):
            raise self.error(
                "a list separated by commas is not a number",
                "put a function before it, as in max(0, 1 - m)",
                self.peek(-1),
            )
        return value if isinstance(value, Expr) else vocabulary.indicator(value)

    def condition(self, value: Basic) -> Boolean:
        if isinstance(value, (Expr, sympy.Tuple)):
            raise self.error(
                "a condition is needed here", "write a comparison such as m < 1", self.peek(-1)
            )
        return value

    def nested(self, read: Callable[[], Basic], in_bars: bool) -> Basic:
        self.depth += 1
        if self.depth > limits.MAX_NESTING:
            raise limits.too_deep()
        outer, self.in_bars = self.in_bars, in_bars
        value = read()
        limits.check_size(value)
        self.depth, self.in_bars = self.depth - 1, outer
        return value

    def expression(self) -> Basic:
        value, branches = self.disjunction(), []
        while self.accept("if"):
            branches.append((self.number(value), self.condition(self.disjunction())))
            if not self.accept("else"):
                raise self.error("this 'if' has no 'else'", "write 'a if m < 1 else b'")
            value = self.disjunction()
        return nodes.piecewise(*branches, (self.number(value), S.true)) if branches else value

    def disjunction(self) -> Basic:
        parts = [self.conjunction()]
        while self.accept("or") or (not isinstance(parts[-1], Expr) and self.accept("|")):
            self.accept("|" if self.peek(-1).text == "|" else "or")  # C's ||
            parts.append(self.conjunction())
        return nodes.connect(sympy.Or, *map(self.condition, parts)) if parts[1:] else parts[0]

    def conjunction(self) -> Basic:
        parts = [self.comparison()]
        while self.accept("and"):
            parts.append(self.comparison())
        return nodes.connect(sympy.And, *map(self.condition, parts)) if parts[1:] else parts[0]

    def comparison(self) -> Basic:
        if self.accept("not"):
            return nodes.invert(self.condition(self.nested(self.comparison, self.in_bars)))
        sides, relations = [self.sum()], []
        while relation := self.accept(*_RELATIONS):
            relations.append(relation)
            sides.append(self.sum())
        if not relations:
            return sides[0]
        links = zip(relations, pairwise(map(self.number, sides)), strict=True)
        return nodes.connect(sympy.And, *(nodes.compare(op, *pair) for op, pair in links))

    def sum(self) -> Basic:
        terms = [self.product()]
        while sign := self.accept("+", "-"):
            term = self.number(self.product())
            terms.append(term if sign == "+" else nodes.negate(term))
        return nodes.add(*map(self.number, terms)) if terms[1:] else terms[0]

    def product(self) -> Basic:
        factors, operator = [self.signed()], None
        while True:
            previous, operator = operator, self.accept("*", "/")
            if operator is None and not self.starts_factor(factors[-1]):
                break
            if operator is None:
                self.check_juxtaposition(after_division=previous == "/")
            factor = self.number(self.signed())
            factors.append(nodes.power(factor, S.NegativeOne) if operator == "/" else factor)
        return nodes.multiply(*map(self.number, factors)) if factors[1:] else factors[0]

    def starts_factor(self, last: Basic) -> bool:
        """Whether a factor follows with no operator before it, as in ``2m``."""
        token = self.peek()
        if token.text == "|":
            return not self.in_bars and isinstance(last, Expr) and self.peek(1).kind != "end"
        return token.kind in ("number", "name") or token.text in BRACKETS or token.text == "√"

    def check_juxtaposition(self, after_division: bool) -> None:
        if self.peek().kind == "number":
            raise self.error(
                f"no operator comes before the number {self.peek().text}",
                "write * for a product or ^ for a power",
            )
        if after_division:
            raise self.error(
                "a product with no * after a division is ambiguous, as 1/2m could be (1/2)*m or "
                "1/(2*m)",
                "add brackets or a *",
            )
        if self.peek(-1).text == "|" and self.peek().text != "|" and self.bar_follows():
            raise self.error("it is ambiguous which bars pair up", "write abs(...) or add a *")

    def bar_follows(self) -> bool:
        """Whether another bar comes in the present bracket, so that |a|b|c| has two readings."""
        depth = 0
        for token in self.tokens[self.index :]:
            depth += (token.text in BRACKETS) - (token.text in BRACKETS.values())
            if depth < 0 or (depth == 0 and token.text in ("|", ",")):
                return token.text == "|"
        return False

    def signed(self) -> Basic:
        signs = []
        while sign := self.accept("+", "-"):
            signs.append(sign)
        value = self.power()
        return nodes.negate(self.number(value)) if signs.count("-") % 2 else value

    def power(self) -> Basic:
        base = self.atom()
        if self.accept_positive_part():
            base = vocabulary.relu(self.number(base))
        if not self.accept("**"):
            return base
        base, first, start = self.number(base), self.peek(), self.index
        exponent = self.number(self.nested(self.exponent, self.in_bars))
        if self.accept("_+"):  # (1 - m)^2_+ is typeset as (1 - m)_+^2 is
            base = vocabulary.relu(base)
        closed = first.text in BRACKETS or (self.index == start + 1 and base.free_symbols)
        if not closed and self.starts_factor(base):
            raise self.error(
                "it is ambiguous where the exponent ends, as e^2m could be e^(2*m) or (e^2)*m",
                "put brackets around the exponent",
            )
        return nodes.power(base, exponent)

    def exponent(self) -> Basic:
        ahead = 3 if self.peek().text in BRACKETS else 1
        if self.peek(ahead).text == "_+" and self.peek(ahead // 2).kind != "operator":
            return self.atom()
        return self.signed()

    def accept_positive_part(self) -> bool:
        """Pass over ``_+``, ``^{+}``, or ``^+`` where no exponent follows."""
        ahead = [self.peek(i).text for i in range(4)]
        if ahead == ["**", "{", "+", "}"]:
            self.index += 4
            return True
        if ahead[:2] == ["**", "+"] and ahead[2] in ("", ")", "]", "}", ",", "*", "/", "**", "+"):
            self.index += 2
            return True
        return bool(self.accept("_+"))

    def atom(self) -> Basic:
        token = self.peek()
        if token.kind == "name":
            return self.name()
        if token.kind == "number":
            return _exact(self.take().text)
        if token.text in BRACKETS:
            return self.group()
        if self.accept("|"):
            inner = self.number(self.nested(self.sum, in_bars=True))
            if not self.accept("|"):
                if self.is_tight_comma(self.index):
                    raise self.unexpected()
                cause = "the bars are unbalanced, as this '|' is never closed"
                raise self.error(cause, "close it, or write abs(...), or 'or'", token)
            return vocabulary.absolute(inner)
        if self.accept("√"):
            bracketed = self.peek().text in BRACKETS
            inner = self.number(self.nested(self.atom, self.in_bars))
            if not bracketed and (self.starts_factor(inner) or self.peek().text == "**"):
                raise self.error("it is ambiguous where the root ends", "write √(...)")
            return vocabulary.sqrt(inner)
        raise self.unexpected()

    def group(self) -> Basic:
        """A bracket: one value, or a tuple such as a branch of a Piecewise."""
        closing = BRACKETS[self.take().text]
        items, commas = [self.nested(self.expression, in_bars=False)], []
        while self.accept(","):
            commas.append(self.index - 1)
            items.append(self.nested(self.expression, in_bars=False))
        self.expect(closing)
        is_branch = len(items) == 2 and not isinstance(items[1], Expr)
        in_list = closing == "]" and self.peek().text == ")"
        if not is_branch and not in_list:
            for comma in filter(self.is_tight_comma, commas):
                raise self.decimal_comma(comma)
        return sympy.Tuple(*items) if commas else items[0]


def _exact(literal: str) -> Expr:
    mantissa, _, exponent = literal.lower().partition("e")
    if len(literal) > limits.MAX_DIGITS + 2 or abs(int(exponent or 0)) > 2 * limits.MAX_DIGITS:
        raise limits.too_many_digits()
    if mantissa.isdigit() and not exponent:
        return limits.check_digits(sympy.Integer(int(literal)))
    return limits.check_digits(sympy.Rational(Fraction(literal)))
