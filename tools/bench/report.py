"""The results, and their forms: a terminal table, TSV and Markdown."""

import re
import statistics
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from peers import Peer


@dataclass
class Machine:
    description: str
    bytes_per_us: float
    flops_per_us: float

    def __str__(self) -> str:
        rates = f"copy {self.bytes_per_us / 1e3:.0f} GB/s, bf16 GEMM {self.flops_per_us / 1e6:.3g} TFLOP/s"
        return f"{self.description}: {rates}"


@dataclass
class Row:
    """None stands for a figure that was not measured."""

    name: str
    floor_us: float | None = None
    peer_us: dict[Peer, float] = field(default_factory=dict)
    hipfuse_us: float | None = None
    kernels: int | None = None
    plan_seconds: float | None = None
    compile_seconds: float | None = None
    wrong: bool = False
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # unlike a problem, a note does not fail the run

    def fastest_peer_us(self) -> float | None:
        return min((time for peer, time in self.peer_us.items() if peer is not Peer.AUTOTUNED), default=None)

    def ratio(self) -> float | None:
        fastest = self.fastest_peer_us()
        return fastest / self.hipfuse_us if fastest and self.hipfuse_us else None

    def cold_ratio(self) -> float | None:
        if self.wrong or not self.compile_seconds or not self.plan_seconds:
            return None
        return self.compile_seconds / self.plan_seconds

    def cells(self, headings: Sequence[str]) -> list[str]:
        return [COLUMNS[heading](self) for heading in headings]


def peer_column(peer: Peer) -> Callable[[Row], str]:
    return lambda row: number(row.peer_us.get(peer), 1)


COLUMNS: dict[str, Callable[[Row], str]] = {
    "workload": lambda row: row.name,
    "floor us": lambda row: number(row.floor_us, 1),
    **{f"{peer} us": peer_column(peer) for peer in Peer},
    "hipfuse us": lambda row: "WRONG" if row.wrong else number(row.hipfuse_us, 1),
    "ratio": lambda row: number(row.ratio(), 2),
    "kernels": lambda row: number(row.kernels, 0),
    "cold plan s": lambda row: number(row.plan_seconds, 3),
    "cold torch.compile s": lambda row: number(row.compile_seconds, 2),
}


def choose_headings(peers: Collection[Peer], *, cold_times: bool) -> list[str]:
    hidden = [f"{peer} us" for peer in Peer if peer not in peers]
    hidden += [] if cold_times else ["cold plan s"]
    hidden += [] if cold_times and Peer.COMPILED in peers else ["cold torch.compile s"]
    return [heading for heading in COLUMNS if heading not in hidden]


# Each geometric mean: its title, its figure, and how the names of its rows start.
MEANS = [
    ("speed ratio", Row.ratio, ("mem_", "small_")),
    ("speed ratio", Row.ratio, ("gemm_",)),
    ("speed ratio", Row.ratio, ("conv_",)),
    ("speed ratio", Row.ratio, ("sdpa_",)),
    ("speed ratio", Row.ratio, ("mem_", "small_", "gemm_", "conv_", "sdpa_")),
    ("cold torch.compile / cold plan", Row.cold_ratio, ("mem_",)),
    ("cold torch.compile / cold plan", Row.cold_ratio, ("gemm_",)),
    ("cold torch.compile / cold plan", Row.cold_ratio, ("conv_",)),
]


def spreads(rows: Sequence[Row]) -> list[str]:
    """The middle and the worst ratio of each family of a sweep, and of them all."""
    swept = [row for row in rows if "/" in row.name]
    families: dict[str, list[Row]] = {}
    for row in swept:
        families.setdefault(row.name.partition("/")[0], []).append(row)
    lines = []
    for title, family in (families | {"overall": swept}).items():
        if known := {row.name: ratio for row in family if (ratio := row.ratio()) is not None}:
            median, worst = statistics.median(known.values()), min(known, key=known.__getitem__)
            middle = (
                f"median ratio {median:.2f}, geometric mean {statistics.geometric_mean(known.values()):.2f}"
            )
            lines.append(
                f"{title}: {middle}, worst {known[worst]:.2f} at {worst} ({len(known)} of {len(family)} rows)"
            )
    return lines


def summed(title: str, rows: Sequence[Row]) -> str:
    """Each peer's ratio is over the rows that both it and hipfuse have a time for."""
    timed = [(row, row.hipfuse_us) for row in rows if row.hipfuse_us]
    columns = {str(peer): [row.peer_us.get(peer) for row, _ in timed] for peer in Peer}
    columns["fastest of each row"] = [row.fastest_peer_us() for row, _ in timed]
    parts = [f"hipfuse {sum(own for _, own in timed):.0f} us ({len(timed)} of {len(rows)} rows)"]
    for name, times in columns.items():
        if pairs := [(time, own) for time, (_, own) in zip(times, timed, strict=True) if time]:
            theirs, ours = map(sum, zip(*pairs, strict=True))
            share = "" if len(pairs) == len(timed) else f" ({len(pairs)} rows)"
            parts.append(f"{name} {theirs:.0f} us, ratio {theirs / ours:.2f}{share}")
    return f"sum of {title}: {'; '.join(parts)}"


def sums(rows: Sequence[Row]) -> list[str]:
    """The time of each direction of a sweep of convolutions, by network and over all of them."""
    directions: dict[str, dict[str, list[Row]]] = {}
    for row in rows:
        if match := re.match(r"([^_]+)_([^_]+_(?:nhwc|nchw))/", row.name):
            directions.setdefault(match[2], {}).setdefault(match[1], []).append(row)
    lines = []
    for direction, networks in directions.items():
        lines += [summed(f"{network}_{direction}", layers) for network, layers in networks.items()]
        if len(networks) > 1:
            lines.append(summed(direction, [row for layers in networks.values() for row in layers]))
    return lines


def summary(rows: Sequence[Row]) -> list[str]:
    lines = spreads(rows) + sums(rows)
    for title, figure, prefixes in MEANS:
        family = [figure(row) for row in rows if row.name.startswith(prefixes)]
        if known := [value for value in family if value is not None]:
            mean, names = statistics.geometric_mean(known), " and ".join(prefixes)
            lines.append(
                f"geometric mean of {title}, {names}: {mean:.2f} ({len(known)} of {len(family)} rows)"
            )
    return lines


def number(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def terminal_line(cells: Sequence[str], headings: Sequence[str], name_width: int) -> str:
    figures = (cell.rjust(len(heading)) for cell, heading in zip(cells[1:], headings[1:], strict=True))
    return "  ".join([cells[0].ljust(name_width), *figures])


def remarks(rows: Sequence[Row]) -> list[str]:
    return [f"{row.name}: {' '.join(text.split())}" for row in rows for text in row.problems + row.notes]


def tsv(machine: Machine, headings: Sequence[str], rows: Sequence[Row]) -> str:
    table = ["\t".join(cells) for cells in (headings, *(row.cells(headings) for row in rows))]
    return (
        "\n".join([f"# {machine}", *table, *(f"# {line}" for line in summary(rows) + remarks(rows))]) + "\n"
    )


def markdown(machine: Machine, headings: Sequence[str], rows: Sequence[Row]) -> str:
    rule = ["---"] + ["---:"] * (len(headings) - 1)
    table = [f"| {' | '.join(cells)} |" for cells in (headings, rule, *(row.cells(headings) for row in rows))]
    parts = [
        f"{machine}.",
        "\n".join(table),
        "\n".join(f"- {line}" for line in summary(rows) + remarks(rows)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
