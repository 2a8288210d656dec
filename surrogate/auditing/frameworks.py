"""Arrays into and out of NumPy, PyTorch and JAX. Neither framework is imported until it is used."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any

import numpy as np

from surrogate.auditing.reference import Array
from surrogate.errors import SurrogateError


class NumPy:
    """Plain arrays, and the shape that the other frameworks follow."""

    name = "numpy"
    title = "NumPy"
    differentiates = False
    compiles = False  #: Each new shape of input is slow, so audits keep to a few.

    def session(self) -> AbstractContextManager[Any]:
        """The settings under which the audited code runs."""
        return nullcontext()

    def tensor(self, array: Array) -> Any:
        """A copy for the audited code."""
        return array.copy() if array.ndim else array.item()

    def tensor_source(self, array: Array) -> str:
        """Python that builds `tensor(array)`."""
        return _array_source(array) if array.ndim else repr(array.item())

    def untensor(self, value: Any) -> Any:
        """Something that NumPy can read. Code that is given arrays may still return a tensor."""
        return value.detach().cpu().double().numpy() if hasattr(value, "detach") else value

    def gradient(self, function: Callable[..., Any], args: list[Any], wrt: Sequence[int]) -> Any:
        """The automatic gradients of the sum of function(*args), for the arguments at `wrt`."""
        raise SurrogateError("NumPy has no automatic gradients. Pass a function as `gradient`.")

    def line(self, call: str, variables: dict[str, str]) -> str:
        """A line that makes a call or, given variables and their values, differentiates it."""
        return call


class Torch(NumPy):
    name = "torch"
    title = "PyTorch"
    differentiates = True

    def __init__(self) -> None:
        self.torch = import_module("torch")

    def tensor(self, array: Array) -> Any:
        return self.torch.from_numpy(array.copy())

    def tensor_source(self, array: Array) -> str:
        return f"torch.tensor({_array_source(array)})"

    def gradient(self, function: Callable[..., Any], args: list[Any], wrt: Sequence[int]) -> Any:
        def total(*variables: Any) -> Any:
            # Copies, because PyTorch refuses an in-place change to the variable itself.
            given = {i: variable.clone() for i, variable in zip(wrt, variables, strict=True)}
            return function(*(given.get(i, x) for i, x in enumerate(args))).sum()

        with self.torch.inference_mode(False):
            return self.torch.autograd.functional.vjp(total, tuple(args[i] for i in wrt))[1]

    def line(self, call: str, variables: dict[str, str]) -> str:
        if not variables:
            return call
        values = ", ".join(variables.values())
        point = values if len(variables) == 1 else f"({values})"
        total = f"lambda {', '.join(variables)}: {call}.sum()"
        return f"torch.autograd.functional.jacobian({total}, {point})"


class Jax(NumPy):
    name = "jax"
    title = "JAX"
    differentiates = True
    compiles = True

    def __init__(self, double: bool) -> None:
        self.jax = import_module("jax")
        self.double = double

    def session(self) -> AbstractContextManager[Any]:
        home = self.jax if hasattr(self.jax, "enable_x64") else import_module("jax.experimental")
        context: AbstractContextManager[Any] = home.enable_x64(self.double)
        return context

    def tensor(self, array: Array) -> Any:
        return self.jax.device_put(array.copy())

    def tensor_source(self, array: Array) -> str:
        return f"jax.numpy.asarray({_array_source(array)})"

    def gradient(self, function: Callable[..., Any], args: list[Any], wrt: Sequence[int]) -> Any:
        return self.jax.grad(lambda *xs: 1.0 * function(*xs).sum(), argnums=tuple(wrt))(*args)

    def line(self, call: str, variables: dict[str, str]) -> str:
        if variables:
            which = "" if len(variables) == 1 else f", {tuple(range(len(variables)))}"
            total = f"lambda {', '.join(variables)}: {call}.sum(){which}"
            call = f"jax.grad({total})({', '.join(variables.values())})"
        return f"with jax.enable_x64(True): print({call})" if self.double else call


def framework_named(name: str, dtype: np.dtype[Any]) -> NumPy:
    """The framework that a user asked for."""
    if name not in ("numpy", "torch", "jax"):
        raise SurrogateError(f'framework is {name!r}, but it must be "numpy", "torch" or "jax".')
    try:
        return NumPy() if name == "numpy" else Torch() if name == "torch" else Jax(dtype == "f8")
    except ImportError as error:
        raise SurrogateError(
            f"framework is {name!r}, but it cannot be imported ({error}). "
            f"Install it with `pip install {name}`."
        ) from error


def framework_of(call: Callable[[NumPy], Any], dtype: np.dtype[Any]) -> NumPy:
    """The framework that some code is written in, from trial calls with each one's arrays."""
    try:
        name = _maker(call(NumPy()))
        return (
            NumPy()
            if name == "torch" and not _passes_on_graph(call)
            else framework_named(name, dtype)
        )
    except (Exception, SystemExit) as error:
        wanted_tensor = "Tensor" in str(error)
    for name in ("torch", "jax"):
        if sys.modules.get(name) is None:
            continue
        framework = framework_named(name, dtype)
        try:
            with framework.session():
                # Code that ends in .item() or .numpy() has no automatic gradient.
                framework.differentiates = _maker(call(framework)) == name
            return framework
        except (Exception, SystemExit):
            if name == "torch" and wanted_tensor:
                return framework
    return NumPy()


def _passes_on_graph(call: Callable[[NumPy], Any]) -> bool:
    """Whether code that turns arrays into tensors is also meant to be given tensors."""

    class Tracked(Torch):
        def tensor(self, array: Array) -> Any:
            return super().tensor(array).requires_grad_()

    try:
        return bool(call(Tracked()).requires_grad)
    except Exception:
        return False


def _maker(output: Any) -> str:
    first = output[0] if isinstance(output, tuple | list) and output else output
    for name, kind in (("torch", "Tensor"), ("jax", "Array")):
        if isinstance(first, getattr(sys.modules.get(name), kind, ())):
            return name
    return "numpy"


def _array_source(array: Array) -> str:
    """A NumPy expression for exactly this array, short if a long array repeats itself."""
    dtype = ', dtype="float32"' if array.dtype == "f4" else ""
    for period in range(1, 17) if array.size > 16 and len(array) > 16 else ():
        if np.array_equal(np.resize(array[:period], array.shape), array):
            return f"np.resize({_array_source(array[:period])}, {array.shape})"
    return f"np.array({_literal(array)}{dtype})"


def _literal(array: Any) -> str:
    return f"[{', '.join(map(_literal, array))}]" if array.ndim else str(array[()])
