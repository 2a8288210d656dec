"""The names in a formula: symbols, constants, calls and named losses."""

import difflib
import unicodedata
from collections.abc import Mapping, Sequence
from inspect import Parameter

import sympy
from sympy import Basic, Expr, S, Symbol

from surrogate.errors import SurrogateError
from surrogate.formulas import nodes, vocabulary
from surrogate.formulas.grammar import Grammar
from surrogate.formulas.symbols import m
from surrogate.formulas.tokens import BRACKETS, Token
from surrogate.formulas.trees import substitute

#: The margin of a named loss that is given no argument, as in ``2*hinge``.
IMPLIED_MARGIN = sympy.Dummy("m", real=True)
#: The score, where it is written ``f(x)``.
SCORE = Symbol("f(x)", real=True)

_CONSTANTS = {"e": S.Exp1, "E": S.Exp1, "pi": S.Pi, "Pi": S.Pi, "PI": S.Pi}
_TRUTHS = {"true": S.true, "false": S.false, "otherwise": S.true}
_NOT_FINITE = {"inf", "infty", "infinity", "oo", "zoo", "nan"}
_KEYWORDS = {"a_min": "min", "a_max": "max"}


def spelt_out(name: str) -> str:
    """The name of a lower-case Greek letter, so that δ and delta are one parameter."""
    if len(name) == 1 and "α" <= name <= "ω":
        return unicodedata.name(name).split()[-1].lower().replace("lamda", "lambda")
    return name


class Parser(Grammar):
    """Reads one text. Names that are not declared become real symbols, listed in ``unknown``."""

    def __init__(self, text: str, declared: Sequence[Symbol], known: Mapping[str, str]) -> None:
        super().__init__(text)
        self.declared = {spelt_out(symbol.name): symbol for symbol in declared}
        self.known = known
        self.unknown: dict[Symbol, Token] = {}

    def whole(self) -> Basic:
        value = self.expression()
        if self.peek().text == "|":
            raise self.error("the bars are unbalanced", "remove this '|', or write abs(...)")
        self.finish()
        return value

    def name(self) -> Basic:
        token = self.take()
        prefix, _, name = token.text.rpartition(".")
        key, called = name.lower(), self.peek().text in BRACKETS
        if not prefix and spelt_out(name) in self.declared:
            return self.declared[spelt_out(name)]
        if name in _CONSTANTS or key in _TRUTHS:
            return _CONSTANTS[name] if name in _CONSTANTS else _TRUTHS[key]
        if key in _NOT_FINITE:
            raise self.error(f"{name} is not a finite number", "use finite constants", token)
        if not prefix and key in self.known:
            return self.named_loss(token, called)
        if key == "frac" and called:
            numerator = self.number(self.group())
            if self.peek().text not in BRACKETS:
                raise self.error("frac has no denominator", r"write \frac{a}{b}", token)
            return nodes.divide(numerator, self.number(self.group()))
        # S(1) and σ(m) are calls, unless the letter is also a symbol.
        if (
            key in vocabulary.FUNCTIONS
            and name != "s"
            and (name[1:] or not self.is_used_bare(token))
        ):
            if not called:
                example = f"write {name}(...), with any power after the brackets"
                if close := [known for known in self.known if known.startswith(key)]:
                    example += f", or did you mean the loss {close[0]!r}?"
                raise self.error(f"the function {name} has no brackets", example, token)
            return self.call(token, key)
        return self.symbol(token, called)

    def symbol(self, token: Token, called: bool) -> Expr:
        name = {"y_i": "y", "yi": "y", "f_i": "f"}.get(token.text, token.text)
        ahead = [self.peek(i).text for i in range(3)]
        if name in ("f", "yf") and ahead in (["(", x, ")"] for x in ("x", "x_i", "xi")):
            self.index += 3
            names = [*name[:-1], SCORE.name]
        elif called and name not in ("m", "y", "yf") and not self.is_used_bare(token):
            raise self.unknown_function(token)
        else:
            names = ["y", "f"] if name == "yf" else [name]
        symbols = [Symbol(each, real=True) for each in names]
        for symbol in symbols:
            self.unknown.setdefault(symbol, token)
        return nodes.multiply(*symbols)

    def is_used_bare(self, token: Token) -> bool:
        """Whether the name also appears with no bracket after it, so that z(1 - z) is a product."""
        return any(
            each.text == token.text and self.tokens[index + 1].text not in BRACKETS
            for index, each in enumerate(self.tokens)
        )

    def suggestion(self, name: str) -> str | None:
        """A question that offers the nearest known name, if one is near."""
        names = [*self.known, *self.declared, *(n for n in vocabulary.FUNCTIONS if len(n) > 2)]
        close = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.66)
        close += [known for known in self.known if name.lower() in known.split("_")]
        return f"did you mean {close[0]!r}?" if close and len(name) > 2 else None

    def unknown_function(self, token: Token) -> SurrogateError:
        name = token.text.rpartition(".")[2]
        remedy = (
            "the functions are exp, log, sqrt, abs, max, min, Piecewise, sign, Heaviside, tanh, "
            "cosh, sinh, atan, erf, erfc, sin, cos, relu, sigmoid and softplus"
        )
        if len(name) == 1 or name in map(spelt_out, map(chr, range(ord("α"), ord("ω") + 1))):
            remedy = f'if it is a parameter, declare it with --assume "{name} > 0" or assume='
        elif suggestion := self.suggestion(name):
            remedy = f"{suggestion} If not, {remedy}"
        return self.error(f"{name!r} is an unknown function", remedy, token)

    def named_loss(self, token: Token, called: bool) -> Expr:
        if not called and self.peek().kind == "name":
            cause = f"no operator follows the loss {token.text!r}"
            raise self.error(cause, "join the words of a name with _, or multiply with *")
        margin = self.number(self.group()) if called else IMPLIED_MARGIN
        return substitute(Parser(self.known[token.text.lower()], [m], {}).whole(), {m: margin})

    def call(self, token: Token, key: str) -> Basic:
        build = vocabulary.FUNCTIONS[key]
        args, keywords, commas = self.arguments()
        if key in ("max", "min") and len(args) == 1 and isinstance(args[0], sympy.Tuple):
            args = list(args[0])
        if token.text.startswith(("np.", "numpy.")) and key in ("log", "max", "min") and commas:
            cause = f"in NumPy the second argument of {key} is not an operand"
            raise self.error(cause, "write max(a, b), min(a, b) or log(x)/log(base)", token)
        self.check_commas(key, args, commas)
        signature = vocabulary.signature(build)
        try:
            bound = signature.bind(*args, **keywords)
        except TypeError:
            for comma in filter(self.is_tight_comma, commas):
                raise self.decimal_comma(comma) from None
            usage = ", ".join(
                "..." if each.kind is Parameter.VAR_POSITIONAL else each.name
                for each in signature.parameters.values()
            )
            cause = f"{token.text} cannot take these {len(args) + len(keywords)} argument(s)"
            raise self.error(cause, f"write {token.text}({usage})", token) from None
        for name, value in bound.arguments.items():
            if isinstance(value, tuple):
                bound.arguments[name] = tuple(self.argument(name, each) for each in value)
            elif value is not None or build is not vocabulary.clip or name == "x":
                bound.arguments[name] = self.argument(name, value)
        return build(*bound.args, **bound.kwargs)

    def arguments(self) -> tuple[list[Basic | None], dict[str, Basic | None], list[int]]:
        """The positional and the named arguments of a call, and where its commas are."""
        closing = BRACKETS[self.take().text]
        args: list[Basic | None] = []
        keywords: dict[str, Basic | None] = {}
        commas: list[int] = []
        while not self.accept(closing):
            keyword = None
            if self.peek().kind == "name" and self.peek(1).text == "=":
                keyword = _KEYWORDS.get(self.peek().text, self.peek().text)
                if keyword in keywords:
                    raise self.error(f"{keyword} is given twice", "remove one")
                self.index += 2
            value = None if self.accept("None") else self.nested(self.expression, in_bars=False)
            if keyword is None:
                args.append(value)
            else:
                keywords[keyword] = value
            if self.peek().text != closing:
                commas.append(self.index)
                self.expect(",")
        return args, keywords, commas

    def argument(self, parameter: str, value: Basic | None) -> Basic:
        if value is None:
            raise self.error("None is not a number", "write a number", self.peek(-1))
        if parameter.startswith("condition"):
            return self.condition(value)
        if not parameter.startswith("branch"):
            return self.number(value)
        if not isinstance(value, sympy.Tuple) or len(value) != 2:
            raise self.error(
                "each branch of a Piecewise must be a pair (value, condition)",
                "write Piecewise((1 - m, m < 1), (0, True))",
                self.peek(-1),
            )
        return sympy.Tuple(self.number(value[0]), self.condition(value[1]))

    def check_commas(self, key: str, args: list[Basic | None], commas: list[int]) -> None:
        """Refuse a call that would also make sense with a decimal comma: ``max(0, 1,5 - m)``."""
        tight = list(filter(self.is_tight_comma, commas))
        build = vocabulary.FUNCTIONS[key]
        if not tight:
            return
        if build in (vocabulary.maximum, vocabulary.minimum) and len(args) > 2:
            # In max(0,1-m,2-3*m) the first comma is as tight as the others, and so no sign.
            spaced = any(self.tokens[i].end < self.tokens[i + 1].start for i in commas)
            constants = sum(arg is not None and arg.is_Rational for arg in args)
            whole = all(self.tokens[i - 2].text in ("(", "{", "[", ",") for i in tight)
            if spaced or constants > 1 or not whole:
                raise self.decimal_comma(tight[-1])
        elif build in (vocabulary.log, vocabulary.softplus):
            raise self.decimal_comma(tight[-1])
        elif build is nodes.heaviside and self.tokens[tight[0] + 1].text not in ("0", "1"):
            raise self.decimal_comma(tight[0])
