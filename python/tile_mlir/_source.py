"""A traced kernel, as the parts of its MLIR. Attributes can be added without tracing again."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ._trace import commas, quoted
from ._types import ArrayType, DType


@dataclass(frozen=True)
class Parameter:
    name: str
    type: ArrayType | DType = field(compare=False)
    declaration: str
    """Such as `%0: f32`. Types that are spelled alike, such as int32 and uint32, get the same promises."""


@dataclass(frozen=True)
class KernelSource:
    name: str
    parameters: tuple[Parameter, ...]
    attributes: tuple[str, ...]
    body: str
    place: str
    line_tables: bool

    def text(self, on_parameters: Sequence[Sequence[str]] = (), on_kernel: Sequence[str] = ()) -> str:
        """The MLIR, with more attributes on each parameter and on the kernel."""
        parameters = [
            f"{each.declaration}{f' {{{commas(added)}}}' if added else ''} loc({quoted(each.name)}({self.place}))"
            for each, added in zip(self.parameters, on_parameters or [()] * len(self.parameters), strict=True)
        ]
        attributes = f"attributes {{{commas([*self.attributes, *on_kernel])}}}"
        function = f"gpu.func @{self.name}({commas(parameters)}) kernel {attributes} {self.body} loc({self.place})"
        module = "gpu.module @kernels" + " attributes {tile.line_tables}" * self.line_tables
        return f"{module} {{\n{function}\n}} loc({self.place})\n"
