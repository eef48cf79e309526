"""What DLPack leaves out about the arrays of particular libraries. None of them is imported here."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache, partial
from typing import Any, Literal

Library = Literal["cupy", "jax", "jax tracer", "numpy", "torch"]

BASE_CLASSES: dict[tuple[str, str], Library] = {
    ("cupy", "ndarray"): "cupy",
    ("jax", "Array"): "jax",
    ("jax", "Tracer"): "jax tracer",
    ("jaxlib", "ArrayImpl"): "jax",
    ("numpy", "ndarray"): "numpy",
    ("torch", "Tensor"): "torch",
}


@lru_cache(maxsize=256)
def library_of_type(kind: Any) -> Library | None:
    names = ((str(base.__module__).partition(".")[0], base.__name__) for base in kind.__mro__)
    return next((BASE_CLASSES[name] for name in names if name in BASE_CLASSES), None)


def library_of(array: Any) -> Library | None:
    kind: Any = type(array)
    return library_of_type(kind)


def refuse_tracer(array: object) -> None:
    if library_of(array) == "jax tracer":
        raise BufferError(
            "it is one of JAX's tracers, which has no memory: a launch cannot be part of jax.jit, vmap or grad. "
            "Launch outside them, or from jax.pure_callback"
        )


def on_own_device(array: Any) -> AbstractContextManager[object]:
    """CuPy names, and waits for, the stream of the current device, whichever device holds the array."""
    return array.device if library_of(array) == "cupy" else nullcontext()


def is_torch_compiling() -> bool:
    """Whether torch.compile is tracing the caller. Dynamo can trace this itself."""
    return "torch._dynamo" in sys.modules and bool(sys.modules["torch"].compiler.is_dynamo_compiling())


def is_capturing(arguments: Sequence[Any]) -> bool:
    """Whether the current stream of one of the arrays' libraries is recording a graph."""
    for each in arguments:
        if library_of(each) == "torch" and each.is_cuda:
            return bool(sys.modules["torch"].cuda.is_current_stream_capturing())
        if library_of(each) == "cupy":
            with each.device:
                return bool(sys.modules["cupy"].cuda.get_current_stream().is_capturing())
    return False


def snapshot(array: Any) -> Callable[[], object]:
    """Copies an array, and gives a function that writes the copy back."""
    if library_of(array) == "numpy":
        array = sys.modules["numpy"].asarray(array)  # A subclass, such as a masked array, may skip elements.
    if library_of(array) == "torch":
        # Autograd need not know, and would refuse a leaf. `copy_` refuses an axis that repeats one element.
        array = array.data[tuple(slice(None if stride else 1) for stride in array.stride())]
        restore = partial(array.copy_, array.clone())
    elif hasattr(array, "copy") and hasattr(array, "__setitem__"):
        with on_own_device(array):
            saved = array.copy()

        def restore() -> None:  # type: ignore[misc]
            with on_own_device(array):
                array[...] = saved
    else:
        raise TypeError(
            f"tuning must restore the arrays that a kernel writes, but a {type(array).__name__} has no copy()"
        )
    restore()  # If this cannot be done, it must fail while the array is intact.
    return restore


@lru_cache(maxsize=256)
def version_counter(kind: Any) -> Callable[[object], None] | None:
    """What tells an array's library of a write. Looking it up takes as long as calling it."""
    return sys.modules["torch"].autograd.graph.increment_version if library_of_type(kind) == "torch" else None


def note_writes(arguments: Sequence[Any], positions: Sequence[int]) -> None:
    """Makes autograd refuse to use the values that a tensor had before, as it does after an in-place op."""
    for position in positions:
        if position < len(arguments) and (increment := version_counter((argument := arguments[position]).__class__)):
            increment(argument)
