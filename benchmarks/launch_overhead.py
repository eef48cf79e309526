"""Measures the host's time for a launch from Python, beside Triton's."""

from .compile_time import ratio_cells
from .results import Table
from .worker import Worker

LAUNCHES, REPEATS = 500, 21
TARGET = 1


def beside_triton() -> Table:
    with Worker() as worker:
        compiler = worker.call("peers.triton_peer.version")
        card, times = worker.call("tiny_launches.measure", LAUNCHES, REPEATS)
    caption = (
        f"{card}. Microseconds of the host's time to enqueue a compiled kernel on PyTorch's tensors: the median of\n"
        f"{REPEATS} batches of {LAUNCHES}, taken in turns. Triton's is `kernel[grid](...)` in each row."
    )
    table = Table("Launch overhead", caption, ["", compiler, "tile", "Ours over Triton's", "At most", ""])
    for name, (theirs, mine) in times.items():
        table.rows.append([name, f"{theirs:.1f}", f"{mine:.1f}", *ratio_cells(mine / theirs, TARGET)])
    return table
