# RUN: env PYTHONPATH=%{root} %python %s | FileCheck %s
"""Ratios are to the best peer, and a failure is shown as one."""

from benchmarks import report
from benchmarks.kernel import Failure
from benchmarks.results import PYTORCH, Device, RowResult, SuiteResults, Trials

OURS, CARD = "ours", Device("card", "sm_90", 1, 1e6, "0")
BROKEN = Trials(failures=[Failure("candidate", "wrong result\nmore")])


def row(name, target, *times):
    trials = [Trials(microseconds=time) if time else BROKEN for time in times]
    return RowResult(name, target, True, 10, dict(zip(["A", "B", "Extra", OURS], trials, strict=True)))


def show(rows):
    results = SuiteResults("title", CARD, [OURS], ["A", "B"], ["Extra"], 13, 3.0, rows)
    print(report.table(results), report.failures(results))


# CHECK: | fast | 10.0 | 300.0 | 200.0 | 50.0 | 100.0 | 2.00 | 0.50 | 2.00 | met |
# CHECK: | slow | 10.0 | fails | 199.0 | 400.0 | 100.0 | 1.99 | 1.99 | 2.00 | **missed** |
# CHECK: | wrong | 10.0 | 300.0 | 200.0 | 50.0 | fails | | | 2.00 | |
# CHECK-NOT: geometric mean
# CHECK: - A on slow: `wrong result`
# CHECK: - ours on wrong: `wrong result`
show([row("fast", 2, 300, 200, 50, 100), row("slow", 2, 0, 199, 400, 100), row("wrong", 2, 300, 200, 50, 0)])

# CHECK: geometric mean of 13 rows** | | | | | | 2.00 | 1.00 | 3.00 | **missed** |
# CHECK: the worst of them**: even | | | | | | 1.00 | 1.00 |
show([row("even", 1, 100, 100, 100, 100)] * 12 + [row("far ahead", 1, 2**13, 2**13, 1, 1)])

# CHECK: | far | {{.*}} | 1.50 | 1.00, and 2.00 over PyTorch | met |
# CHECK: | near | {{.*}} | 1.50 | 1.00, and 2.00 over PyTorch | **missed** |
contenders = {"far": {PYTORCH: 200, "B": 150, OURS: 100}, "near": {PYTORCH: 199, "B": 150, OURS: 100}}
rows = [
    RowResult(name, 1, False, 10, {who: Trials(microseconds=time) for who, time in times.items()}, pytorch_target=2)
    for name, times in contenders.items()
]
print(report.table(SuiteResults("title", CARD, [OURS], [PYTORCH, "B"], [], 13, None, rows)))

# Each of our contenders must meet the target, or come near the floor.
# CHECK: | one slow | 10.0 | 100.0 | 50.0 / 200.0 | 2.00 / 0.50 | 1.00 | **missed** |
# CHECK: | both near | 10.0 | 10.0 | 10.5 / 10.7 | 0.95 / 0.93 | 1.00 | at the floor |
rows = [
    RowResult(name, 1, False, 10, {who: Trials(microseconds=time) for who, time in zip("AXY", times, strict=True)})
    for name, times in {"one slow": (100, 50, 200), "both near": (10, 10.5, 10.7)}.items()
]
print(report.table(SuiteResults("title", CARD, ["X", "Y"], ["A"], [], 13, None, rows)))
