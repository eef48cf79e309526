"""Work across the blocks of a cluster: reductions, scans, a barrier, and a peer's workgroup memory."""

from typing import Any, Literal, TypedDict, Unpack, overload

from ._bounds import Bounds
from ._combiners import Combiner
from ._control import Operands, flatten, regroup
from ._memory import Buffer
from ._reductions import Values, group_op, group_scan
from ._threads import MOST_BLOCKS, Coordinate
from ._trace import emit
from ._types import spell_shaped
from ._values import Operand, as_index

# The largest that any chip allows.
MOST_CLUSTER_BLOCKS = 16

cluster_id = Coordinate("cluster_id", Bounds(0, MOST_BLOCKS - 1))
cluster_block_id = Coordinate("cluster_block_id", Bounds(0, MOST_CLUSTER_BLOCKS - 1))
cluster_dim = Coordinate("cluster_dim_blocks", Bounds(1, MOST_CLUSTER_BLOCKS))


def choose_op(action: str, operands: Operands) -> tuple[str, str | None]:
    """The op's name and its `over`. Tiles have an op of their own."""
    if any(each.is_tile for each in flatten(operands)):
        return f"cluster_{action}", None
    return f"group_{action}", "cluster"


def cluster_reduce(
    value: Values, op: Combiner, *, commutative: bool = False, nan_propagate: bool | None = None
) -> Values:
    """Combines the blocks' tiles element by element, or the scalars or vectors of all the cluster's threads.

    A function takes a tuple of values in one exchange, and sees the blocks in the order of their ranks.
    """
    results = group_op(*choose_op("reduce", value), value, op, commutative=commutative, nan_propagate=nan_propagate)
    reduced: Values = regroup(results, value)
    return reduced


class ClusterScanOptions(TypedDict, total=False):
    exclusive: bool
    reverse: bool
    identity: Operands | None
    nan_propagate: bool | None


@overload
def cluster_scan(value: Values, op: Combiner, **options: Unpack[ClusterScanOptions]) -> Values: ...
@overload
def cluster_scan(
    value: Values, op: Combiner, *, total: Literal[True], **options: Unpack[ClusterScanOptions]
) -> tuple[Values, Values]: ...
def cluster_scan(value: Any, op: Combiner, *, total: bool = False, **options: Any) -> Any:
    """`cluster_reduce` of the ranks up to the caller's own, and with `total` also that of them all.

    An exclusive scan by a function gives the first rank `identity`.
    """
    return group_scan(*choose_op("scan", value), value, op, total, **options)


def sync_cluster() -> None:
    emit("tile.sync_cluster")


def peer(buffer: Buffer, rank: Operand) -> Buffer:
    """What `buffer`, from `alloc_shared`, is in the cluster's block of that rank."""
    if not isinstance(buffer, Buffer) or "workgroup" not in buffer.type:
        raise TypeError(f"peer takes a buffer from T.alloc_shared, not {buffer!r}")
    type = spell_shaped("memref", buffer.extents, buffer.dtype)
    (name,) = emit(f"tile.peer {buffer.name}[{as_index(rank).name}] : {buffer.type} -> {type}", 1)
    return Buffer(name, type, buffer.dtype, buffer.extents)
