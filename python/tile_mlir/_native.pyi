"""The C API, as python/native binds it. A failure goes to the context's `report`, which raises."""

from collections.abc import Callable, Sequence
from typing import final

def targets() -> list[str]: ...

@final
class Array:
    def __init__(self, capsule: object, read_only: bool, as_bfloat: bool) -> None: ...
    @staticmethod
    def exchange(array: object) -> Array | None: ...
    def current_stream(self) -> int: ...
    @property
    def device(self) -> tuple[int, int]:
        """DLPack's device type, and the ordinal."""
    @property
    def signature(self) -> tuple[int, int, int, int]:
        """The `MlirTileElementKind`, an element's bytes, the rank, and how many of the last axes are dense."""

@final
class Context:
    def __init__(self, report: Callable[[list[tuple[str, str, int, int, str]], bool], None]) -> None: ...

@final
class Source:
    def __init__(self, context: Context, text: bytes, name: str) -> None: ...

@final
class Program:
    def __init__(self, source: Source, target: str, bare_pointers: bool, simulate: bool) -> None: ...
    def parameters(self) -> dict[str, list[str]]: ...
    def assembly(self) -> bytes: ...
    def binary(self) -> bytes: ...
    def llvm(self) -> bytes: ...

@final
class Device:
    def __init__(self, context: Context, kind: str, number: int) -> None:
        """`kind` is "cuda" or "hip" with an ordinal, or "cpu" with a seed."""
    @property
    def target(self) -> str: ...
    def synchronize(self, stream: int) -> None: ...

@final
class Executable:
    def __init__(self, device: Device, program: Program) -> None: ...

@final
class Kernel:
    def __init__(self, executable: Executable, name: str) -> None: ...
    def launch(
        self, values: list[Array | float], grid: Sequence[int] | None, block: Sequence[int] | None, stream: int
    ) -> None: ...
