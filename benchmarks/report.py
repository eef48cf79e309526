"""Presents the kernels' times as a Markdown table and as a plot."""

import statistics
from collections import defaultdict
from pathlib import Path

from .results import OURS, PYTORCH, KernelResults, RowResult, Table
from .rows import ROWS

MEAN_TARGET = 3.0


def number(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:.{decimals}f}"


def time_cell(row: RowResult, contender: str) -> str:
    trials = row.contenders[contender]
    return number(trials.microseconds, 1) or ("fails" if trials.failures else "")


def verdict(row: RowResult, peers: list[str]) -> str:
    ratio = row.ratio(peers)
    if row.target is None or ratio is None:
        return ""
    beats_pytorch = row.pytorch_target is None or (row.ratio([PYTORCH]) or 0) >= row.pytorch_target
    return "met" if ratio >= row.target and beats_pytorch else "**missed**"


def target_cell(row: RowResult) -> str:
    second = f", and {row.pytorch_target:.2f} over {PYTORCH}" if row.pytorch_target else ""
    return number(row.target, 2) + second


def table(results: KernelResults) -> Table:
    device, contenders = results.device, [*results.peers, *results.extra_peers, OURS]
    rivals = {"Ratio": results.peers}
    caption = (
        f"{device.name}, PyTorch {device.torch_version}. Microseconds: the median of 7 runs of each contender's best\n"
        f"candidate, checked first. Floor is the least traffic at the measured read bandwidth, "
        f"{device.read_bytes_per_microsecond / 1e6:.2f} TB/s."
    )
    if results.peers:
        caption += f"\nRatio, which the target is for, is the best time of {', '.join(results.peers)} over ours."
    if results.extra_peers:
        rivals["Ratio to all"] = results.peers + results.extra_peers
        caption += f"\nRatio to all also counts {' and '.join(results.extra_peers)}."

    result = Table("Kernels", caption, ["Row", "Floor", *contenders, *rivals, "Target", ""])
    for row in results.rows:
        times = [time_cell(row, contender) for contender in contenders]
        ratios = [number(row.ratio(peers), 2) for peers in rivals.values()]
        result.rows.append(
            [row.name, number(row.floor, 1), *times, *ratios, target_cell(row), verdict(row, results.peers)]
        )

    # A mean over fewer rows would pass for the whole.
    count = sum(row.headline for row in ROWS.values())
    columns = [[r for row in results.rows if row.headline and (r := row.ratio(peers))] for peers in rivals.values()]
    if all(len(column) == count for column in columns):
        means = [statistics.geometric_mean(column) for column in columns]
        cells = [number(value, 2) for value in (*means, MEAN_TARGET)]
        title, met = f"**geometric mean of {count} atomic rows**", means[0] >= MEAN_TARGET
        result.rows.append([title, *[""] * (len(contenders) + 1), *cells, "met" if met else "**missed**"])
    return result


def failures(results: KernelResults) -> str:
    """Lists why candidates failed, each reason once."""
    rows_by_reason: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in results.rows:
        for contender, trials in row.contenders.items():
            for failure in trials.failures:
                rows_by_reason[contender, failure.reason.splitlines()[0][:200]][row.name] = None
    return "".join(f"- {who} on {', '.join(rows)}: `{why}`\n" for (who, why), rows in rows_by_reason.items())


def plot(results: KernelResults, path: Path) -> None:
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
    mark(OURS, [row.time(OURS) for row in results.rows], marker="o", color="black")

    axes.set(xscale="log", xlabel="microseconds (less is better)", title=results.device.name)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=120)
