"""Rewriting a term, for one region, so that large quantities cancel exactly and not in balls."""

from collections.abc import Callable

from surrogate.kernel.functions import power
from surrogate.kernel.terms import ZERO, Atom, Exponent, Term, atom, number, product, total


def upright(term: Term, is_negative: Callable[[Term], bool]) -> Term:
    """An equal term, with 2 − erfc(−u) for erfc(u) and e⁻ᵘ(eᵘ + 1) for 1 + e⁻ᵘ, where u < 0."""
    for a in dict.fromkeys(a for monomial, _ in term.ordered for a in monomial.powers if a.depth):
        if raised := _powers(a, is_negative):
            term = total(c * raised(k) for k, c in term.coefficients(a).items())
    return term


def _powers(a: Atom, is_negative: Callable[[Term], bool]) -> Callable[[Exponent], Term] | None:
    """Gives each power of an atom in its new form, if it has one."""
    if a.kind == "erfc" and is_negative(a.argument):
        return lambda k: power(number(2) - product({atom("erfc", -a.argument): 1}), k)
    if a.kind not in ("base", "log"):
        return None
    inner, top = upright(a.argument, is_negative), ZERO
    for monomial, _ in inner.ordered:
        if monomial.exponent.varies and is_negative(top - monomial.exponent):
            top = monomial.exponent
    if inner is a.argument and not top:
        return None
    rest = atom(a.kind, inner * product({}, -top))
    if a.kind == "log":
        return lambda k: power(top + product({rest: 1}), k)
    return lambda k: product({rest: k}, top * number(k))
