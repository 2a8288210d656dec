"""Calling someone's code, and reading what comes back."""

import inspect
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any, Literal

import numpy as np

from surrogate.auditing.frameworks import NumPy, framework_named, framework_of
from surrogate.auditing.reference import Array
from surrogate.errors import SurrogateError

#: The arguments of one call, by name. Scalars are arrays of no dimensions.
Case = dict[str, Array]
Function = Callable[..., Any]
#: A function, None for the automatic gradient where there is one, or False for no gradient.
Gradient = Function | Literal[False] | None

#: Hyperparameters, which are plain floats in every framework.
SETTINGS = ("lam", "t")

#: Other forms of an argument, for code that calls where, cross_entropy or squeeze(1).
_FORMS: dict[str, tuple[str, Callable[[Array], Array]]] = {
    "boolean labels": ("y", lambda y: y > 0),
    "integer labels": ("y", lambda y: y.astype(int)),
    "scores in a column": ("scores", lambda scores: scores.reshape(-1, 1)),
    "labels in a column": ("y", lambda y: y.reshape(-1, 1)),
}


@dataclass
class Fault(Exception):
    """What went wrong in one call, before any diagnosis."""

    kind: str
    actual: Any
    detail: str = ""  #: Words that complete the summary.
    index: int = 0  #: The entry at fault, in an elementwise answer.

    @property
    def symptom(self) -> tuple[str, str]:
        """What must stay the same while the input shrinks."""
        return self.kind, self.detail if self.kind in ("exception", "changed-argument") else ""


@dataclass(frozen=True)
class Code:
    """An audited function or, if `wrt` names arguments, its automatic gradient in them."""

    function: Function
    name: str
    parameters: tuple[str, ...]
    framework: NumPy
    wrt: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  #: Keys of `_FORMS`, without which the function raises an error.

    def __call__(self, case: Case) -> Any:
        """The output for copies of the arguments. Raises Fault if the call itself misbehaves."""
        with self.framework.session():
            args = self.arguments(case)
            try:
                if self.wrt:
                    positions = [self.parameters.index(name) for name in self.wrt]
                    parts = self.framework.gradient(self.function, args, positions)
                    if len(parts) > 1:
                        return parts
                    return parts[0].reshape(case[self.wrt[0]].shape)
                output = self.function(*args)
            except (Exception, SystemExit) as error:
                label = "" if type(error) is Exception else f"{type(error).__name__}: "
                text = " ".join(f"{label}{error}".split())[:300]
                raise Fault("exception", text, text.partition(":")[0]) from error
        for name, given in zip(self.parameters, args, strict=True):
            after = self.framework.untensor(given)
            if not np.array_equal(after, self._formed(case)[name]):
                raise Fault("changed-argument", np.array(after), name)
        return output

    def arguments(self, case: Case) -> list[Any]:
        """Fresh copies of the arguments, in order and in the framework's types."""
        return [self._maker(name).tensor(x) for name, x in self._formed(case).items()]

    def error_on(self, case: Case) -> str:
        """The exception that a call raises, or "" if there is none."""
        try:
            with quiet():
                self(case)
        except Fault as fault:
            return str(fault.actual) if fault.kind == "exception" else ""
        return ""

    def reproduce(self, case: Case) -> str:
        """A line of Python that makes this call."""
        sources = {k: self._maker(k).tensor_source(x) for k, x in self._formed(case).items()}
        args = ", ".join(name if name in self.wrt else sources[name] for name in self.parameters)
        return self.framework.line(f"{self.name}({args})", {x: sources[x] for x in self.wrt})

    def _formed(self, case: Case) -> Case:
        formed = {name: case[name] for name in self.parameters}
        for name, form in map(_FORMS.__getitem__, self.needs):
            formed[name] = form(formed[name])
        return formed

    def _maker(self, name: str) -> NumPy:
        return NumPy() if name in SETTINGS else self.framework

    def numbers(self, output: Any, shape: tuple[int, ...], what: str = "") -> Array:
        """The output as doubles of the given shape. A single number may come wrapped."""
        try:
            array = np.asarray(self.framework.untensor(output))
            if array.dtype.kind in "OSUcmM" and not all(map(_is_real, array.flat)):
                raise TypeError
            array = array.astype(float)
        except (TypeError, ValueError, RuntimeError, OverflowError):
            raise Fault("wrong-type", _describe(output), f"numbers{what}") from None
        if shape == () and array.size == 1:
            return array.reshape(())
        if array.shape != shape:
            square = array.ndim == 2 and array.shape[0] == array.shape[1] > 1
            words = f"{_shape_words(array.shape)}{what} where {_shape_words(shape)} is expected"
            raise Fault("broadcast" if square else "wrong-shape", array, words)
        return array

    def pair(self, output: Any, d: int, names: tuple[str, str]) -> Array:
        """A vector of length d and a number, joined."""
        if not (isinstance(output, Sequence) and len(output) == 2):
            raise Fault("wrong-type", _describe(output), f"a pair ({', '.join(names)})")
        vector = self.numbers(output[0], (d,), f" for {names[0]}")
        return np.append(vector, self.numbers(output[1], (), f" for {names[1]}"))


def code_for(
    function: Function, name: str | None, trial: Case, framework: str | None, dtype: np.dtype[Any]
) -> Code:
    """Wrap a function that takes arguments like `trial`, finding its framework if need be."""
    if not callable(function):
        raise SurrogateError(
            f"The code to audit is {_describe(function)}, but it must be a function. "
            "Pass the function itself, not its name or its result."
        )
    if inspect.isclass(function):
        raise SurrogateError(
            f"The code to audit is the class {function.__name__}. Pass an instance of it."
        )
    given = [x.lower() for x in required_parameters(function)]
    if "X" in trial and {"x", "y"} <= set(given) and given[:2] != ["x", "y"]:
        raise SurrogateError(
            f"The function takes ({', '.join(required_parameters(function))}), but it will be "
            f"given ({', '.join(trial)}). Put its arguments in that order with a lambda."
        )
    own_name = getattr(function, "__name__", "")
    name = name or (own_name if own_name.isidentifier() else "f")

    def wrap(needs: tuple[str, ...]) -> Code:
        code = Code(function, name, tuple(trial), NumPy(), needs=needs)
        if framework is not None:
            return replace(code, framework=framework_named(framework, dtype))
        with quiet():
            found = framework_of(
                lambda f: function(*replace(code, framework=f).arguments(trial)), dtype
            )
        return replace(code, framework=found)

    plain = wrap(())
    if "scores" not in trial or not plain.error_on(trial):
        return plain
    types = [(), ("boolean labels",), ("integer labels",)]
    shapes = [(), ("scores in a column",), ("scores in a column", "labels in a column")]
    codes = (wrap(kind + shape) for shape in shapes for kind in types)
    working = [code for code in codes if not code.error_on(trial)]
    # A form that still runs when a label is missing is one that broadcasts.
    short = trial | {"y": trial["y"][1:]}
    return min(working, key=lambda code: not code.error_on(short), default=plain)


def value_and_gradient(
    function: Function | None,
    gradient: Gradient,
    name: str | None,
    wrt: tuple[str, ...],
    wrap: Callable[[Function, str | None], Code],
) -> dict[int, Code]:
    """The code that gives the value (under 0) and the gradient (under 1), where there is any."""
    codes = {} if function is None else {0: wrap(function, name)}
    if gradient is not None and gradient is not False:
        codes[1] = wrap(gradient, None if codes else name)
        if codes[1].name == "f" and 0 in codes:
            codes[1] = replace(codes[1], name="gradient")
    elif not codes:
        raise SurrogateError("There is nothing to audit. Pass a function, a gradient or both.")
    elif gradient is None and codes[0].framework.differentiates:
        codes[1] = replace(codes[0], wrt=wrt)
    return codes


def required_parameters(function: Any, by_keyword: bool = False) -> list[str]:
    """The arguments that a call must give by position, or by keyword, where they can be seen."""
    try:
        signature = inspect.signature(getattr(function, "forward", function))  # As in PyTorch.
    except (TypeError, ValueError):
        return []
    P = inspect.Parameter
    kinds = [P.KEYWORD_ONLY] if by_keyword else [P.POSITIONAL_ONLY, P.POSITIONAL_OR_KEYWORD]
    return [
        p.name for p in signature.parameters.values() if p.default is p.empty and p.kind in kinds
    ]


@contextmanager
def quiet() -> Iterator[None]:
    """Silence warnings: right code may overflow in a branch that it then discards."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


def symptom_of(actual: Array) -> str:
    """The kind of fault that some wrong numbers show."""
    if np.isnan(actual).any():
        return "nan"
    return "overflow" if np.isinf(actual).any() else "wrong-value"


def _is_real(value: Any) -> bool:
    return isinstance(value, Number | np.bool_) and not isinstance(value, complex)


def _describe(value: Any) -> str:
    # An address would make two runs differ.
    return re.sub(r" at 0x\w+", "", " ".join(repr(value).split()))[:120]


def _shape_words(shape: tuple[int, ...]) -> str:
    return f"an array of shape {shape}" if shape else "one number"
