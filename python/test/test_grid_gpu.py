"""Grid ops on a real GPU: its streams and graphs, and grids and arrays that are too large to simulate."""

import gc

import pytest
import torch

import tile_mlir as T
from tile_mlir import ops

LONG_ENOUGH_TO_ENQUEUE = 20_000_000  # cycles


@T.kernel(threads=32)
def totals(x, before, total):
    own = T.load(x.at[T.block_id()], 1)
    T.store(before.at[T.block_id()], T.grid_scan(own, "sum"))
    combined, is_last = T.grid_reduce(own, "sum")
    if is_last:
        T.atomic_add(total, combined, memory_order="relaxed")
    combined, is_last = T.grid_reduce(own, "sum", memory_order="relaxed")
    if is_last:
        T.atomic_add(total, combined, memory_order="relaxed")


class Problem:
    def __init__(self, blocks):
        self.x = torch.randint(-99, 99, (blocks,), device="cuda")
        self.before, self.total = torch.zeros_like(self.x), self.x.new_zeros(1)

    def launch(self):
        totals.launch(self.x, self.before, self.total, grid=len(self.x))

    def check(self, launches):
        torch.cuda.synchronize()
        assert torch.equal(self.before, self.x.cumsum(0) - self.x)
        assert self.total == 2 * launches * self.x.sum()

    def capture(self):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.launch()
            self.launch()
        return graph


def run_together(*jobs):
    torch.cuda.synchronize()
    for job in jobs:
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(LONG_ENOUGH_TO_ENQUEUE)
            for _ in range(100):
                job()


def test_a_grid_that_changes():
    problems = [Problem(blocks) for blocks in (1, 1_000_000, 2, 4097, 64, 1_000_001, 1)]
    for problem in problems:
        problem.launch()
    for problem in problems:
        problem.check(launches=1)


def test_two_streams_at_once():
    problems = [Problem(700), Problem(901)]
    for problem in problems:
        problem.launch()
    run_together(*(problem.launch for problem in problems))
    for problem in problems:
        problem.check(launches=101)


def test_graphs_replay_beside_each_other_and_beside_launches():
    # The second round gets the workspaces of the first round's graphs.
    for _ in range(2):
        first, second, eager = Problem(700), Problem(30_000), Problem(901)
        graphs = first.capture(), second.capture()
        eager.launch()
        run_together(graphs[0].replay, graphs[1].replay, eager.launch)
        first.check(launches=200)
        second.check(launches=200)
        eager.check(launches=101)
        del graphs
        gc.collect()


def test_the_same_bits_on_every_run():
    x = torch.randn(1 << 26, device="cuda")
    total, sums = ops.reduce(x, "sum"), ops.scan(x, "sum")
    torch.testing.assert_close(sums.double(), x.double().cumsum(0), rtol=0, atol=0.02)
    for _ in range(10):
        assert torch.equal(ops.reduce(x, "sum"), total) and torch.equal(ops.scan(x, "sum"), sums)


@pytest.mark.parametrize(("shape", "axis"), [(((1 << 31) + 999,), 0), (((1 << 25) + 1, 64), 0), ((1 << 28, 9), 1)])
def test_more_elements_than_32_bits_count(shape, axis):
    x = torch.zeros(shape, dtype=torch.int8, device="cuda")
    x.view(-1)[-1], x.view(-1)[-1 - x.stride(axis)] = 5, 7
    total, sums = ops.reduce(x, "sum", axis, dtype=x.dtype), ops.scan(x, "sum", axis, dtype=x.dtype)
    assert total.view(-1)[-1] == sums.view(-1)[-1] == 12
    assert torch.equal(sums.select(axis, -1), total) and total.count_nonzero() == 1
