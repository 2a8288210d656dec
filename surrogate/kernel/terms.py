"""Terms: the normal form in which the kernel does exact algebra.

A term is a sum of rational multiples of monomials. A monomial is a product of powers of atoms,
times one exponential. Like terms are always collected, so a term with no monomials is zero.

A term is only ever used on a region where each of its atoms is analytic and each atom with a
negative power is nonzero.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache
from weakref import WeakValueDictionary

from flint import fmpq

from surrogate.kernel.budget import UndecidedError, tick

Exponent = int | Fraction
MOST_MONOMIALS = 3000


class Atom:
    """A function of a term, treated as an indeterminate.

    The kinds are `x`, `pi`, `log` (of the absolute value), `atan`, `erfc`, `sin`, `cos`, `root`
    (see `points.Root`) and `base`, which is the argument itself. A base carries only the powers
    that cannot be multiplied out, those below 1. Under a fractional power it is positive.
    """

    def __init__(self, kind: str, argument: Term, text: str) -> None:
        self.kind, self.argument, self.text = kind, argument, text
        self.varies: bool = kind == "x" or (kind != "root" and argument.varies)
        self.depth: int = argument.depth + 1 if self.varies and kind != "x" else 0


class Monomial:
    """exp(exponent) times powers of atoms. Equal monomials are the same object."""

    def __init__(self, powers: dict[Atom, Exponent], exponent: Term, text: str) -> None:
        self.powers, self.exponent, self.text = powers, exponent, text
        self.varies: bool = exponent.varies or any(atom.varies for atom in powers)
        depths = [atom.depth for atom in powers]
        self.depth: int = max([exponent.depth + 1 if exponent.varies else 0, *depths])


class Term:
    """An immutable sum of monomials with nonzero rational coefficients."""

    def __init__(self, parts: dict[Monomial, fmpq]) -> None:
        self.parts = parts

    @cached_property
    def ordered(self) -> list[tuple[Monomial, fmpq]]:
        """The parts in an order that does not depend on how the term was reached."""
        return sorted(self.parts.items(), key=lambda part: part[0].text)

    @cached_property
    def text(self) -> str:
        """Identifies the term."""
        return " + ".join([f"{c}{monomial.text}" for monomial, c in self.ordered]) or "0"

    @cached_property
    def varies(self) -> bool:
        return any(monomial.varies for monomial in self.parts)

    @property
    def depth(self) -> int:
        """How deeply functions of x are nested."""
        return max((monomial.depth for monomial in self.parts), default=0)

    @property
    def rational(self) -> fmpq | None:
        """The value of a term that is a rational number."""
        if len(self.parts) == 1:
            return self.parts.get(UNIT)
        return None if self.parts else fmpq(0)

    def summands(self) -> list[Term]:
        return [Term({monomial: c}) for monomial, c in self.ordered]

    def atoms(self) -> Iterator[Atom]:
        """The atoms of the term, and those within their arguments and its exponents."""
        for monomial, _ in self.ordered:
            yield from monomial.exponent.atoms()
            for atom in monomial.powers:
                yield atom
                if atom.kind != "root":
                    yield from atom.argument.atoms()

    def coefficients(self, atom: Atom) -> dict[Exponent, Term]:
        """The term collected by powers of one atom."""
        groups: dict[Exponent, dict[Monomial, fmpq]] = {}
        for monomial, c in self.parts.items():
            rest = {a: e for a, e in monomial.powers.items() if a is not atom}
            group = groups.setdefault(monomial.powers.get(atom, 0), {})
            group[_monomial(rest, monomial.exponent)] = c
        return {power: Term(parts) for power, parts in groups.items()}

    @cached_property
    def polynomial(self) -> list[Term] | None:
        """The constant coefficients, lowest first, if the term is a polynomial in x."""
        groups = self.coefficients(VARIABLE)
        if any(power < 0 or c.varies for power, c in groups.items()):
            return None
        return [groups.get(power, ZERO) for power in range(int(max(groups, default=0)) + 1)]

    def __add__(self, other: Term) -> Term:
        return total((self, other))

    def __sub__(self, other: Term) -> Term:
        return total((self, -other))

    def __neg__(self) -> Term:
        return Term({monomial: -c for monomial, c in self.parts.items()})

    def __mul__(self, other: Term | fmpq | int) -> Term:
        if not isinstance(other, Term):
            return Term({m: c * other for m, c in self.parts.items()}) if other else ZERO
        parts: dict[Monomial, fmpq] = {}
        for left, a in self.parts.items():
            for right, b in other.parts.items():
                for monomial, c in _times(left, right):
                    parts[monomial] = parts.get(monomial, 0) + a * b * c
            if len(other.parts) > 8:
                tick()
            if len(parts) > MOST_MONOMIALS:
                raise UndecidedError("an expression grew too large to work with")
        return Term({monomial: c for monomial, c in parts.items() if c})

    def __pow__(self, n: int) -> Term:
        """A power with n ≥ 0."""
        if n <= 1:
            return self if n else ONE
        half = self ** (n // 2)
        return half * half * self if n % 2 else half * half

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.parts == other.parts

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text


_ATOMS: WeakValueDictionary[str, Atom] = WeakValueDictionary()
_MONOMIALS: WeakValueDictionary[str, Monomial] = WeakValueDictionary()


def label(kind: str, inner: str) -> str:
    """The text `kind(inner)`. A long inner text is hashed, or nesting would multiply it."""
    if len(inner) > 160:
        inner = "#" + hashlib.sha256(inner.encode()).hexdigest()
    return f"{kind}({inner})"


def shared(new: Atom) -> Atom:
    """The one object that stands for this atom."""
    return _ATOMS.setdefault(new.text, new)


def atom(kind: str, argument: Term) -> Atom:
    return shared(Atom(kind, argument, label(kind, argument.text)))


def _monomial(powers: Mapping[Atom, Exponent], exponent: Term) -> Monomial:
    ordered = sorted(powers.items(), key=lambda item: item[0].text)
    text = "".join([f"*{a.text}" if e == 1 else f"*{a.text}^{e}" for a, e in ordered])
    if exponent:
        text += "*" + label("exp", exponent.text)
    found = _MONOMIALS.get(text)
    if found is None:
        found = _MONOMIALS[text] = Monomial(dict(ordered), exponent, text)
    return found


def product(powers: Mapping[Atom, Exponent], exponent: Term | None = None) -> Term:
    """exp(exponent) times powers of atoms, with whole powers of bases and cos² multiplied out."""
    kept: dict[Atom, Exponent] = {}
    spilled = []
    for a, e in powers.items():
        if a.kind == "base" and e >= 1:
            spilled.append(a.argument ** int(e))
            e -= int(e)
        elif a.kind == "base" and e < 0 and len(a.argument.parts) == 1:  # 1/√π is √π/π.
            ((monomial, c),), whole = a.argument.parts.items(), e // 1
            raised = {b: k * whole for b, k in monomial.powers.items()}
            spilled.append(product(raised, monomial.exponent * whole) * c**whole)
            e -= whole
        elif a.kind == "cos" and e >= 2:
            spilled.append((ONE - product({atom("sin", a.argument): 2})) ** (e // 2))
            e %= 2
        if e:
            kept[a] = int(e) if e.denominator == 1 else e
    result = Term({_monomial(kept, exponent or ZERO): fmpq(1)})
    for factor in spilled:
        result = result * factor
    return result


@lru_cache(maxsize=1 << 16)
def _times(left: Monomial, right: Monomial) -> tuple[tuple[Monomial, fmpq | int], ...]:
    if left is UNIT or right is UNIT:
        return ((right if left is UNIT else left, 1),)
    powers = dict(left.powers)
    for a, e in right.powers.items():
        powers[a] = powers.get(a, 0) + e
    if left.exponent and right.exponent:
        return tuple(product(powers, left.exponent + right.exponent).parts.items())
    return tuple(product(powers, left.exponent or right.exponent).parts.items())


def total(terms: Iterable[Term]) -> Term:
    parts: dict[Monomial, fmpq] = {}
    for term in terms:
        for monomial, c in term.parts.items():
            parts[monomial] = parts[monomial] + c if monomial in parts else c
    return Term({monomial: c for monomial, c in parts.items() if c})


def number(value: int | Fraction | fmpq) -> Term:
    return Term({UNIT: fmpq(value.numerator, value.denominator)}) if value else ZERO


def read_number(text: str) -> Term:
    """A rational that a step names, written as p or p/q."""
    return number(fmpq(text))


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


ZERO = Term({})
UNIT = _monomial({}, ZERO)
ONE = number(1)
VARIABLE = shared(Atom("x", ZERO, "x"))
X = product({VARIABLE: 1})
PI = product({shared(Atom("pi", ZERO, "pi")): 1})
