"""Terms as people write them. Several forms are tried, and the kernel proves the shortest equal.

All the algebra is done on terms, where it keeps to a time budget. SymPy's would not.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import sympy
from flint import fmpq

from surrogate.errors import SurrogateError
from surrogate.formulas.printing import pretty
from surrogate.formulas.symbols import m
from surrogate.kernel.balls import ball
from surrogate.kernel.budget import UndecidedError, allowance, tick
from surrogate.kernel.cells import Cell
from surrogate.kernel.factoring import factor
from surrogate.kernel.functions import power, sign, sign_at
from surrogate.kernel.points import Point, to_float
from surrogate.kernel.prover import Prover
from surrogate.kernel.splitting import split
from surrogate.kernel.terms import ONE, ZERO, Atom, Term, fraction, number, product, total
from surrogate.kernel.writing import exact, expression, is_implicit
from surrogate.search.guide import search
from surrogate.theory.optima.inversion import quotient, vanishes

SECONDS = 0.5
LONGEST_CONSTANT, LONGEST_ROOT = 70, 14
"""Characters in an exact constant, and in one that names the root of an equation."""
_ANYWHERE = Cell(ZERO, ZERO)


def written_constant(value: Point) -> Any:
    """Exact if that is short and SymPy evaluates it rightly, and otherwise 30 correct digits."""
    if isinstance(value, float) or value.rational is not None:
        return exact(value)
    if sign(value) == 0:
        return sympy.S.Zero
    if len(value.parts) <= 12:
        implicit = is_implicit(value)
        expr = exact(value) if implicit else _shortest(value, _ANYWHERE)
        longest = LONGEST_ROOT if implicit else LONGEST_CONSTANT
        if not expr.has(sympy.Float) and length(expr) <= longest:
            with suppress(TypeError, OverflowError):
                if math.isclose(float(expr), to_float(value), rel_tol=1e-14):
                    return expr
    bits = 256
    while (found := ball(value, bits)).rel_accuracy_bits() < 110 and bits < 1 << 15:
        bits *= 2
    return sympy.Float(found.mid().str(30, radius=False), 30)


def written(term: Point, where: Cell) -> Any:
    """A short expression in m that equals the term on an open interval."""
    if isinstance(term, float) or not term.varies:
        return written_constant(term)
    if is_implicit(term):
        with suppress(UndecidedError):
            return _Writer(where.sample).collected(term)
    return _shortest(term, where)


def _shortest(term: Term, where: Cell) -> Any:
    writer = _Writer(where.sample)
    plain = writer.expanded(term)
    with suppress(UndecidedError), allowance(SECONDS):
        forms = {form: length(form) for form in _forms(term, writer)}
        for form in sorted(forms, key=forms.__getitem__):
            if forms[form] < length(plain) and equals(form, term, where):
                return form
    return plain


def equals(expr: Any, term: Term, where: Cell) -> bool:
    """Whether an expression is proved to be defined, and equal to the term, throughout a cell."""
    try:
        cells = [c._replace(term=c.term - term) for c in split(Prover(search), expr, where)]
        return all(vanishes(cell.value if cell.is_point else cell.term) for cell in cells)
    except SurrogateError:
        return False


def length(expr: Any) -> int:
    """How long an expression looks."""
    text = pretty(expr).replace(" ", "")
    return len(text) + 5 * text.count("√") + text.count("/") + 2 * text.startswith("−")


class _Writer:
    """Writes terms for a region that holds the point `near`, with every factor turned positive."""

    def __init__(self, near: Term) -> None:
        self.near = near

    def expanded(self, term: Term) -> Any:
        return sympy.Add(
            *(
                sympy.Mul(
                    exact(number(c)),
                    sympy.exp(self.expanded(monomial.exponent)),
                    *(self._atom(a) ** sympy.Rational(e) for a, e in monomial.powers.items()),
                )
                for monomial, c in term.ordered
            )
        )

    def _atom(self, a: Atom) -> Any:
        if a.kind == "base":
            return self.expanded(a.argument)
        if a.kind == "log":
            return sympy.log(self.expanded(self._positive(a.argument)))
        return expression(product({a: 1}))

    def _positive(self, term: Term) -> Term:
        return -term if sign_at(term, self.near) < 0 else term

    def collected(self, term: Term) -> Any:
        """With each coefficient as one constant, which may be a decimal."""
        groups: dict[Term, Term] = {}
        for monomial, c in term.ordered:
            powers = {a: e for a, e in monomial.powers.items() if a.varies}
            fixed = {a: e for a, e in monomial.powers.items() if not a.varies}
            moving = monomial.exponent if monomial.exponent.varies else ZERO
            unit = product(powers, moving)
            groups[unit] = groups.get(unit, ZERO) + product(fixed, monomial.exponent - moving) * c
        return sympy.Add(*(written_constant(c) * self.expanded(x) for x, c in groups.items()))

    def factored(self, term: Term, *more: Any) -> Any:
        """As a product, with any more factors in it, so that SymPy does not multiply it out."""
        tick()
        coefficient, exponent, powers = factor(term)
        constant, factors = number(coefficient), []
        for base, e in powers.items():
            if base.rational is not None:
                constant *= power(base, e)
                continue
            for monomial, _ in base.ordered:  # 1/(1 + eᵐ), rather than e⁻ᵐ/(1 + e⁻ᵐ)
                if exponent and not exponent + monomial.exponent * number(e):
                    base, exponent = base * product({}, -monomial.exponent), ZERO
            scale = math.lcm(*(int(c.q) for c in base.parts.values()))
            scale = scale if scale < 1000 else 1
            if len(base.parts) > 1 and base != self._positive(base):
                scale = -scale
            constant *= power(number(scale), -e)
            factors.append(self.grouped(base * scale, whole=False) ** sympy.Rational(e))
        return exact(constant) * sympy.Mul(sympy.exp(self.expanded(exponent)), *factors, *more)

    def grouped(self, term: Term, whole: bool = True) -> Any:
        """As a sum, with the coefficient of each root, logarithm or exponential collected."""
        groups: dict[object, list[Term]] = {}
        for summand in term.summands():
            ((monomial, _),) = summand.parts.items()
            special = frozenset(
                (a, e % 1 if a.kind == "base" else e)
                for a, e in monomial.powers.items()
                if a.kind != "x" and (a.kind != "base" or e % 1)
            )
            groups.setdefault((special, monomial.exponent), []).append(summand)
        if len(groups) == 1 and not whole:
            return self.expanded(term)
        sums = (total(group) for group in groups.values())
        return sympy.Add(*(min(self.expanded(s), self.factored(s), key=length) for s in sums))

    def joined(self, term: Term) -> Any:
        """With c·log(x) − c·log(y) as c·log(x/y)."""
        logs = dict.fromkeys(a for k, _ in term.ordered for a in k.powers if a.kind == "log")
        insides: dict[Term, Term] = {}
        for a in sorted(logs, key=lambda a: not a.varies):
            powers = term.coefficients(a)
            if not powers.keys() <= {0, 1} or 1 not in powers:
                continue
            term, weight = powers.get(0, ZERO), powers[1]
            if vanishes(weight):
                continue
            for unit in (*insides, self._positive(weight)):
                ratio = quotient(weight, unit).rational
                if ratio is not None and ratio.height_bits() < 4:
                    inside = power(self._positive(a.argument), fraction(ratio), self.near)
                    insides[unit] = insides.get(unit, ONE) * inside
                    break
            else:
                raise UndecidedError("two logarithms could not be joined")
        return self.grouped(term) + sympy.Add(
            *(self.factored(c, _log(self.factored(x))) for c, x in insides.items())
        )


def _log(expr: Any) -> Any:
    above, below = sympy.fraction(expr)
    return -sympy.log(below) if above == 1 else sympy.log(expr)


def _forms(term: Term, writer: _Writer) -> Iterator[Any]:
    for version in dict.fromkeys((term, _rationalised(term))):
        forms = [writer.factored(version), writer.grouped(version)]
        if any(a.kind == "log" for a in version.atoms()):
            with suppress(UndecidedError):
                forms.append(writer.joined(version))
        offset = total(summand for summand in version.summands() if not summand.varies)
        if offset and version.varies:
            forms.append(writer.expanded(offset) + writer.factored(version - offset))
        forms.append(_absorbed_sign(forms[0]))
        yield from forms
        yield from (form.replace(lambda node: node.is_Mul, _joined_roots) for form in forms)


def _absorbed_sign(form: Any) -> Any:
    """−(1 − m)/(1 + m) as (m − 1)/(1 + m)."""
    factors = sympy.Mul.make_args(form)
    first = next((f for f in factors if f.is_Add), None)
    if first is None or not form.could_extract_minus_sign() or pretty(-first).startswith("−"):
        return form
    return sympy.Mul(-1, -first, *(f for f in factors if f is not first))


def _rationalised(term: Term) -> Term:
    """With each 1/(p + q√r) as (p − q√r)/(p² − q²r)."""
    summands = []
    for monomial, c in term.ordered:
        result = product({}, monomial.exponent) * c
        for a, e in monomial.powers.items():
            twin = _conjugate(a.argument) if a.kind == "base" and e < 0 and not e % 1 else None
            if twin is None or vanishes(a.argument * twin):
                result *= product({a: e})
            else:
                result *= quotient(twin, a.argument * twin) ** int(-e)
        summands.append(result)
    return total(summands)


def _conjugate(term: Term) -> Term | None:
    """The term with the sign of one square root changed, if it has one."""
    halves = [a for k, _ in term.ordered for a, e in k.powers.items() if e % 1 == Fraction(1, 2)]
    if not halves:
        return None
    root = max(halves, key=lambda a: a.varies)
    return Term({k: c * fmpq(-1 if k.powers.get(root, 0) % 1 else 1) for k, c in term.ordered})


def _joined_roots(node: Any) -> Any:
    """√(1 − m)·√(1 + m) as √(1 − m²), and √m/√(1 − m) as √(m/(1 − m))."""
    roots = [f for f in node.args if f.is_Pow and f.exp.is_Rational and f.exp.q > 1 and f.has(m)]
    if len(roots) < 2 or len({abs(root.exp) for root in roots}) > 1:
        return node
    size = max(root.exp for root in roots)
    inside = sympy.Mul(*(root.base ** (root.exp / size) for root in roots))
    if len(roots) == 2 and inside.is_polynomial(m) and length(inside) < 20:
        inside = min(inside, inside.expand(), key=length)
    return sympy.Mul(*(f for f in node.args if f not in roots), inside**size)
