"""Puts a launch into the graph of torch.compile, as an op that declares what it writes.

This is imported only while Dynamo traces a launch. It traces `launch_in_graph` too, where an int may be symbolic.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ._arguments import CPU, open_device
from ._errors import LaunchError
from ._launcher import LAUNCHERS, Config, Grid, Launcher, written_positions
from ._module import Size
from ._types import ArrayType, DType, as_dtype, float64, index

Described = tuple[Any, ...]
"""A kind, followed by values that Dynamo takes for constants."""

# In 2.11, `id` guards only a function's code, so two closures would share a graph. 2.16 guards the function.
GUARDS_IDENTITY = torch.__version__ >= "2.16"


@dataclass(frozen=True)
class Plan:
    """All of a launch that is not an operand of the op."""

    launcher: Launcher
    parameters: tuple[Described, ...]
    written: set[int]
    options: Config


PLANS: list[Plan] = []


def describe_argument(argument: Any) -> Described:
    if isinstance(argument, torch.Tensor):
        return "tensor", argument.dtype, argument.dim(), argument.device
    if argument is None or isinstance(argument, bool):
        return "fixed", argument
    if isinstance(argument, (int, float)):
        return ("int",) if isinstance(argument, int) else ("float",)
    return ("other",)


def describe_constant(constant: Any) -> Described:
    """Makes Dynamo guard the value, so that another one gets another graph."""
    if type(constant) is tuple:
        items = [describe_constant(each) for each in constant]
        return ("other",) if any(each[0] == "other" for each in items) else ("tuple", *items)
    if isinstance(constant, DType):
        return "dtype", constant.name
    if type(constant) is int:
        return "value", operator.index(constant)
    if type(constant) is float:
        return "float", constant.hex()
    if constant is None or isinstance(constant, (bool, str, torch.dtype)):
        return "value", constant
    return ("value", constant, id(constant)) if GUARDS_IDENTITY else ("other",)


def constant_of(described: Described) -> object:
    kind, *fields = described
    match kind:
        case "tuple":
            return tuple(map(constant_of, fields))
        case "dtype":
            return as_dtype(fields[0])
        case "float":
            return float.fromhex(fields[0])
    return fields[0]


def type_of(described: Described) -> object:
    kind, *fields = described
    if kind == "tensor":
        return ArrayType(fields[0], fields[1])
    return fields[0] if kind == "fixed" else index if kind == "int" else float64


def default_target(parameters: Sequence[Described]) -> str:
    device = next((each[-1] for each in parameters if each[0] == "tensor"), None)
    if device is None or device.type != "cuda":
        return open_device(*CPU).target
    return open_device("hip" if torch.version.hip else "cuda", device.index).target


def add_plan(
    handle: str, parameters: tuple[Described, ...], described: tuple[tuple[str, Described], ...]
) -> tuple[str, tuple[bool, ...]]:
    """Gives the plan's name, and for each argument whether it may be written."""
    launcher, options = LAUNCHERS[handle], {name: constant_of(each) for name, each in described}
    target = options.get("target") or default_target(parameters)
    written = launcher._find_written(list(map(type_of, parameters)), {**options, "target": target})
    PLANS.append(Plan(launcher, parameters, written, options))
    return f"{launcher.name}.{len(PLANS) - 1}", tuple(position in written for position in range(len(parameters)))


torch.compiler.assume_constant_result(add_plan)


def run_plan(
    name: str,
    read: Sequence[torch.Tensor],
    written: Sequence[torch.Tensor],
    integers: Sequence[int],
    floats: Sequence[float],
    grids: Sequence[int],
) -> None:
    """`grids` has three sizes for each of the launcher's configurations."""
    plan = PLANS[int(name.rpartition(".")[2])]
    launcher = plan.launcher
    operands = {"tensor": iter(read), "written": iter(written), "int": iter(integers), "float": iter(floats)}
    arguments = tuple(
        fields[0] if kind == "fixed" else next(operands["written" if position in plan.written else kind])
        for position, (kind, *fields) in enumerate(plan.parameters)
    )

    def grid(options: Config) -> Size:
        candidates = [launcher._with_defaults({**plan.options, **config}) for config in launcher._configs]
        return tuple(grids[3 * candidates.index(dict(options)) :][:3])

    gathered = launcher._gather(arguments, None)
    chosen = grid if len(launcher._configs) > 1 else tuple(grids)
    module, blocks = launcher._choose_with(arguments, gathered, chosen, plan.options)
    if not written_positions(arguments, module._load(launcher.name, gathered.place)[1]) <= plan.written:
        raise LaunchError(
            f"'{launcher.name}' now writes an array that it only read when torch.compile traced it, since a value "
            "from outside has changed; pass that value as a constant"
        )
    module._start(launcher.name, gathered, blocks, None, 0)


torch.library.custom_op("tile_mlir::launch", run_plan, mutates_args=["written"])

launch_outside_graph = torch.compiler.disable(
    Launcher.launch,
    reason="a launch in a graph takes only tensors, Python's numbers and None, and no stream; before PyTorch 2.16, "
    "its constants cannot be functions or other objects",
)


def launch_in_graph(
    launcher: Launcher, arguments: tuple[Any, ...], grid: Grid, stream: object, options: Config
) -> None:
    parameters = tuple([describe_argument(each) for each in arguments])
    constants = [describe_constant(each) for each in options.values()]
    if stream is not None or any(each[0] == "other" for each in [*parameters, *constants]):
        launch_outside_graph(launcher, *arguments, grid=grid, stream=stream, **options)
        return
    name, is_written = add_plan(launcher._handle, parameters, tuple(zip(options, constants, strict=True)))

    operands: dict[str, list[Any]] = {"tensor": [], "written": [], "int": [], "float": [], "fixed": []}
    for position, argument in enumerate(arguments):
        operands["written" if is_written[position] else parameters[position][0]].append(argument)
    grids: list[int] = []
    for config in launcher._configs:
        size = grid(launcher._with_defaults({**options, **config})) if callable(grid) else grid
        sizes: list[Any] = list(size) if isinstance(size, (tuple, list)) else [size]
        if not 1 <= len(sizes) <= 3:
            raise LaunchError("grid must be 1 to 3 sizes")
        grids += [*sizes, 1, 1][:3]
    torch.ops.tile_mlir.launch(name, operands["tensor"], operands["written"], operands["int"], operands["float"], grids)
