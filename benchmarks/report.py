"""Presents the kernels' times as a Markdown table and as a plot."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from .results import PYTORCH, RowResult, SuiteResults, Table

# A time this near to the floor meets any target.
FLOOR_MARGIN = 1.08


def number(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:.{decimals}f}"


def time_cell(row: RowResult, contender: str) -> str:
    trials = row.contenders[contender]
    return number(trials.microseconds, 1) or ("fails" if trials.failures else "")


def verdict(row: RowResult, results: SuiteResults) -> str:
    """It is that of our slowest contender."""
    ours = max(results.ours, key=lambda each: row.time(each) or math.inf)
    time, ratio = row.time(ours), row.ratio(results.peers, ours)
    if row.target is None or time is None or ratio is None:
        return ""
    beats_pytorch = row.pytorch_target is None or (row.ratio([PYTORCH], ours) or 0) >= row.pytorch_target
    if round(ratio, 2) >= row.target and beats_pytorch:
        return "met"
    return "at the floor" if row.floor and time <= FLOOR_MARGIN * row.floor else "**missed**"


def target_cell(row: RowResult) -> str:
    second = f", and {row.pytorch_target:.2f} over {PYTORCH}" if row.pytorch_target else ""
    return number(row.target, 2) + second


def joined(cells: Iterable[str]) -> str:
    """One cell for all of our contenders."""
    return " / ".join(cells).strip(" /")


def summary(results: SuiteResults, rivals: list[list[str]]) -> Iterator[list[str]]:
    """The lines of the geometric mean and of the worst row: a title, the ratios, the target and the verdict."""
    counted = [row for row in results.rows if row.in_mean]
    columns = [[[r for row in counted if (r := row.ratio(peers, ours))] for ours in results.ours] for peers in rivals]
    # A mean over fewer rows would pass for the whole.
    if not counted or any(len(ratios) != results.mean_size for column in columns for ratios in column):
        return
    means = [[statistics.geometric_mean(ratios) for ratios in column] for column in columns]
    target = results.mean_target
    met = "" if target is None else "met" if min(means[0]) >= target else "**missed**"
    cells = [joined(number(mean, 2) for mean in column) for column in means]
    yield [f"**geometric mean of {results.mean_size} rows**", *cells, number(target, 2), met]

    _, worst = min(zip(map(min, zip(*columns[0], strict=True)), (row.name for row in counted), strict=True))
    cells = [joined(number(min(ratios), 2) for ratios in column) for column in columns]
    yield [f"**the worst of them**: {worst}", *cells, "", ""]


def table(results: SuiteResults) -> Table:
    device, peers = results.device, results.peers + results.extra_peers
    rivals = {"Ratio": results.peers} | ({"Ratio to all": peers} if results.extra_peers else {})
    bandwidth = f"{device.read_bytes_per_microsecond / 1e6:.2f} TB/s"
    caption = f"Microseconds. {device.name}, which reads {bandwidth}; PyTorch {device.torch_version}."
    result = Table(
        results.title, caption, ["Row", "Floor", *peers, f"tile: {joined(results.ours)}", *rivals, "Target", ""]
    )
    for row in results.rows:
        times = [*(time_cell(row, peer) for peer in peers), joined(time_cell(row, ours) for ours in results.ours)]
        ratios = [joined(number(row.ratio(each, ours), 2) for ours in results.ours) for each in rivals.values()]
        result.rows.append([row.name, number(row.floor, 1), *times, *ratios, target_cell(row), verdict(row, results)])
    for title, *cells in summary(results, list(rivals.values())):
        result.rows.append([title, *[""] * (len(peers) + 2), *cells])
    return result


def failures(results: SuiteResults) -> str:
    """Lists why candidates failed, each reason once."""
    rows_by_reason: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in results.rows:
        for contender, trials in row.contenders.items():
            for failure in trials.failures:
                rows_by_reason[contender, failure.reason.splitlines()[0][:200]][row.name] = None
    return "".join(f"- {who} on {', '.join(rows)}: `{why}`\n" for (who, why), rows in rows_by_reason.items())


def plot(results: SuiteResults, path: Path) -> None:
    from matplotlib.figure import Figure  # only this needs it

    figure = Figure(figsize=(9, 1.6 + 0.28 * len(results.rows)), layout="constrained")
    axes = figure.subplots()
    names = [row.name for row in results.rows]

    def mark(label: str, times: list[float | None], **style: object) -> None:
        points = [(time, place) for place, time in enumerate(times) if time]
        if points:
            axes.plot(*zip(*points, strict=True), linestyle="", label=label, **style)

    mark("memory floor", [row.floor for row in results.rows], marker="|", markersize=14, color="gray")
    for index, peer in enumerate(results.peers + results.extra_peers):
        mark(peer, [row.time(peer) for row in results.rows], marker="s^Dv<>"[index % 6], fillstyle="none")
    for ours, marker in zip(results.ours, "ox", strict=False):
        mark(f"tile: {ours}", [row.time(ours) for row in results.rows], marker=marker, color="black")

    axes.set(xscale="log", xlabel="microseconds (less is better)", title=results.device.name)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=120)
