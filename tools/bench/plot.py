#!/usr/bin/env python3
"""Draws the TSV of run.py: the fastest peer's time over hipfuse's, for every workload or shape of a sweep."""

import argparse
import csv
import math
import statistics
import sys
from pathlib import Path
from typing import Any

from matplotlib import rcParams
from matplotlib.figure import Figure

from peers import Peer

# Each row's ratio: NaN if the row is wrong or incomplete.
Ratios = dict[str, float]

WIN, LOSS = "#0072b2", "#d55e00"
TICKS = [0.01, 0.03, 0.1, 0.25, 0.5, 0.7, 1, 1.4, 2, 3, 5, 10, 30, 100]
TITLES = {
    "add_rmsnorm": "add + RMSNorm, bf16, by width",
    "layernorm_backward": "layernorm backward, bf16, by width",
    "softmax": "softmax, bf16, by width",
    "batchnorm_nchw": "training batchnorm + ReLU, half, NCHW, by C x H x W",
    "batchnorm_nhwc": "training batchnorm + ReLU, half, NHWC, by C x H x W",
    "bert_half": "BERT, half, by M x N x K and layout",
    "llama_bf16": "Llama, bf16, by M x N x K and layout",
    "deepbench_half": "DeepBench, half, by M x N x K and layout",
}


def read(path: Path) -> tuple[str, Ratios]:
    """The picture's title, and the ratios."""
    lines = path.read_text().splitlines()
    table = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    columns = table.fieldnames or ()
    peers = [peer for peer in Peer if f"{peer} us" in columns and peer is not Peer.AUTOTUNED]
    if not peers or "workload" not in columns or "ratio" not in columns:
        raise ValueError("it holds no peer's times")
    ratios = {row["workload"]: math.nan if row["ratio"] == "-" else float(row["ratio"]) for row in table}
    if not any(ratio > 0 for ratio in ratios.values()):
        raise ValueError("it holds no ratio")
    peer = peers[0] if len(peers) == 1 else "The fastest peer"
    machine = lines[0].removeprefix("# ").rpartition(":")[0]
    return f"{peer}'s time over hipfuse's: above 1, hipfuse is faster\n{machine}", ratios


def draw(axes: Any, ratios: Ratios, limits: tuple[float, float]) -> None:
    """Bars grow from 1 on a logarithmic axis, so that half the speed is as long as twice the speed."""
    for place, ratio in enumerate(ratios.values()):
        if math.isnan(ratio):
            axes.text(place, 1, "failed", color=LOSS, ha="center", va="top")
            continue
        wins, end = ratio >= 1, max(ratio, limits[0])
        axes.bar(place, end - 1, bottom=1, width=0.6, color=WIN if wins else LOSS)
        offset = (0, 3 if wins else -10)
        axes.annotate(f"{ratio:.2f}", (place, end), offset, textcoords="offset points", ha="center")
    axes.axhline(1, color="black", linewidth=1)
    axes.set_yscale("log")
    axes.set_yticks(TICKS, [f"{tick:g}" for tick in TICKS])
    axes.set(xlim=(-0.6, len(ratios) - 0.4), ylim=limits)
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)


def limits_of(ratios: Ratios) -> tuple[float, float]:
    known = [ratio for ratio in ratios.values() if ratio > 0]
    low, high = min([*known, 0.85]), max([*known, 1.2])
    margin = (high / low) ** 0.15
    return low / margin, high * margin


def plot_workloads(ratios: Ratios) -> Any:
    figure = Figure(figsize=(10, 4), layout="constrained")
    axes = figure.subplots()
    draw(axes, ratios, limits_of(ratios))
    axes.set_xticks(range(len(ratios)), ratios, rotation=45, ha="right", rotation_mode="anchor")
    known = [ratio for ratio in ratios.values() if ratio > 0]
    axes.set_title(f"geometric mean of {len(known)}: {statistics.geometric_mean(known):.2f}", loc="right")
    return figure


def plot_sweep(ratios: Ratios) -> Any:
    families: dict[str, Ratios] = {}
    for name, ratio in ratios.items():
        family, _, shape = name.partition("/")
        families.setdefault(family, {})[shape] = ratio
    figure = Figure(figsize=(10, 0.6 + 1.9 * len(families)), layout="constrained")
    panels = figure.subplots(len(families), squeeze=False)[:, 0]
    for axes, (family, shapes) in zip(panels, families.items(), strict=True):
        axes.set_title(TITLES.get(family, family), loc="left")
        draw(axes, shapes, limits_of(ratios))
        # A matmul's name is too wide for its bar, so each size gets a line.
        labels = [shape.replace("x", "\n").replace("_", "\n") if "_" in shape else shape for shape in shapes]
        axes.set_xticks(range(len(shapes)), labels)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="the TSV file")
    parser.add_argument("picture", type=Path, help="the file to write: .svg or .png")
    options = parser.parse_args()
    # The same results give the same file.
    rcParams.update({"font.size": 8, "svg.fonttype": "none", "svg.hashsalt": "hipfuse"})
    try:
        title, ratios = read(options.table)
        figure = plot_sweep(ratios) if any("/" in name for name in ratios) else plot_workloads(ratios)
        figure.suptitle(title)
        figure.savefig(options.picture, metadata={"Date": None, "Creator": None})
    except (OSError, ValueError) as error:
        sys.exit(f"cannot plot {options.table}: {error}")


if __name__ == "__main__":
    main()
