#!/usr/bin/env python3
"""Times hipfuse beside PyTorch's eager mode, torch.compile and cuDNN's graph API, after checking its results.

It needs the package hipfuse.

The ratio is the fastest peer's time over hipfuse's, so above 1 is a win. max-autotune does not count in it.
cuDNN needs an NVIDIA GPU and the package nvidia-cudnn-frontend 1.19; where it declines a graph or gets it
wrong, there is a dash and a note. Attention is also timed against PyTorch's scaled_dot_product_attention,
once on cuDNN and once on FlashAttention-2. On cpu, the blas_ row is against NumPy's OpenBLAS, and needs the
package threadpoolctl.

The floor is the least memory traffic at the measured copy rate or the arithmetic at the measured GEMM rate,
whichever takes longer. Each row's cold times are taken with empty caches, after a throw-away graph has paid
for both compilers' start-up.

A sweep measures many shapes instead: memory-bound operations against default torch.compile, plain matmuls
against cuBLASLt, attention by head size, length and mask, or the convolutions of ResNet-50 and MobileNetV2
against cuDNN, as PyTorch tunes it and as its graph API picks it. Its rows are compiled side by side first,
then timed one at a time. plot.py draws the TSV of either kind of run.

The exit status is 1 if any row is wrong or incomplete.
"""

import argparse
import multiprocessing
import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import torch

import report
from measure import GPU, Bench, Settings, explain
from report import Machine, Row
from sweeps import SWEEPS

MAX_WARMERS = 14  # each holds a context and one row's tensors on the GPU
START_SECONDS = 120  # for start-up and for compiling ahead, however short --timeout is

# A fork need not import PyTorch again. It is safe because this process never computes or opens the GPU.
PROCESSES = multiprocessing.get_context("fork")


def work(
    settings: Settings, names: list[str], scratch: Path, compiles_ahead: bool, parent: Connection
) -> None:
    """The measuring process. It sends the Machine, then (row, is finished, goes on) as the rows fill."""
    os.setpgid(0, 0)
    try:
        bench = Bench(settings, scratch)
        machine = bench.machine()
        bench.start_compilers(names)
        if compiles_ahead:
            bench.warm_hipfuse(names)
    except Exception as error:
        sys.exit(explain(error))
    parent.send(machine)
    for name in names:
        row = Row(name)
        try:
            for _ in bench.measure(row, machine):
                parent.send((row, False, True))
            torch.cuda.empty_cache()
        except Exception as error:
            # After a fault on the GPU, every later call in this process would fail too.
            row.problems.append(explain(error))
            parent.send((row, True, False))
            return
        parent.send((row, True, True))


def warm(settings: Settings, names: list[str], scratch: Path) -> None:
    """A warming process. What fails here fails again when it is measured, and is reported then."""
    os.setpgid(0, 0)
    with suppress(Exception):
        bench = Bench(settings, scratch)
        for name in names:
            with suppress(Exception):
                bench.warm_torch_compile(name)
            torch.cuda.empty_cache()
    os._exit(0)  # unloading PyTorch takes seconds


def end(process: BaseProcess) -> None:
    """Ends the process, and the compilers that PyTorch has started in its group."""
    if process.pid:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()


def warm_torch_compile(options: argparse.Namespace, names: list[str], scratch: Path) -> None:
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # or each process starts a pool of its own
    start = time.monotonic()
    count = min(len(os.sched_getaffinity(0)), len(names), MAX_WARMERS)
    shares = [names[first::count] for first in range(count)]
    processes = [PROCESSES.Process(target=warm, args=(options.settings, share, scratch)) for share in shares]
    try:
        for process in processes:
            process.start()
        for process in processes:
            process.join(max(0, start + max(options.timeout, START_SECONDS) - time.monotonic()))
    finally:
        for process in processes:
            end(process)
    # Inductor has chosen among launch configurations on a busy GPU. Without these it chooses again.
    for choice in list(scratch.rglob("*.best_config")):
        choice.unlink()
    print(f"compiled in {count} processes for {time.monotonic() - start:.0f} s", file=sys.stderr)


class WorkerLostError(Exception):
    pass


class Worker:
    """A process that measures rows in order, so that a crash or a hang costs only the row that causes it."""

    def __init__(
        self, options: argparse.Namespace, names: list[str], scratch: Path, compiles_ahead: bool
    ) -> None:
        self.pipe, theirs = PROCESSES.Pipe(duplex=False)
        arguments = (options.settings, names, scratch, compiles_ahead, theirs)
        self.process = PROCESSES.Process(target=work, args=arguments)
        self.process.start()
        theirs.close()
        self.timeout = options.timeout
        self.goes_on = True

    def receive(self, seconds: float) -> Any:
        if not self.pipe.poll(seconds):
            raise WorkerLostError(f"no progress in {seconds:g} s")
        try:
            return self.pipe.recv()
        except EOFError:
            self.process.join(10)
            raise WorkerLostError(
                f"the measuring process ended with status {self.process.exitcode}"
            ) from None

    def next_row(self, name: str) -> Row:
        row, finished = Row(name), False
        try:
            while not finished:
                row, finished, self.goes_on = self.receive(self.timeout)
        except WorkerLostError as error:
            row.problems.append(str(error))
            self.goes_on = False
        return row

    def close(self) -> None:
        end(self.process)


@contextmanager
def empty_caches() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hipfuse-bench-", ignore_cleanup_errors=True) as folder:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = f"{folder}/inductor"
        os.environ["TRITON_CACHE_DIR"] = f"{folder}/triton"
        os.environ["CUDA_CACHE_DISABLE"] = "1"  # NVRTC keeps its results there too
        os.environ.pop("HIPFUSE_SYSTEM_CACHE", None)
        os.environ.pop("HIPFUSE_NO_COMPILE", None)
        yield Path(folder)


def measure_some(
    options: argparse.Namespace, pending: list[str], scratch: Path, *, compiles_ahead: bool = False
) -> Iterator[tuple[Machine, Row]]:
    """Takes rows off `pending` for as long as one worker lasts."""
    with closing(Worker(options, pending, scratch, compiles_ahead)) as worker:
        machine = worker.receive(max(options.timeout, START_SECONDS))
        while pending and worker.goes_on:
            yield machine, worker.next_row(pending.pop(0))
    if options.fail_fast:
        pending.clear()


def measure_sweep(options: argparse.Namespace, pending: list[str]) -> Iterator[tuple[Machine, Row]]:
    """All its workers share their caches."""
    with empty_caches() as scratch:
        if compiled := [name for name in pending if options.settings.uses_torch_compile([name])]:
            warm_torch_compile(options, compiled, scratch)
        with suppress(WorkerLostError):  # compiled one at a time, a crash is blamed on its own row
            yield from measure_some(options, pending, scratch, compiles_ahead=True)
        while pending:
            yield from measure_some(options, pending, scratch)


def measure_rows(options: argparse.Namespace, names: list[str]) -> Iterator[tuple[Machine, Row]]:
    pending = list(names)
    if options.sweep:
        yield from measure_sweep(options, pending)
    while pending:
        with empty_caches() as scratch:  # cold times need new ones for each worker
            yield from measure_some(options, pending, scratch)


def parse_options() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--device", default=GPU, help=f"{GPU} (the default); or cpu or sim:TARGET, at reduced sizes")
    add("--only", default="", metavar="REGEX", help="measure the rows whose names match")
    add("--no-peers", action="store_true", help="measure hipfuse alone")
    add("--autotune", action="store_true", help="add a column for torch.compile's max-autotune (slow)")
    add("--sweep", nargs="?", const="memory", choices=SWEEPS, help="measure a sweep; by default, memory")
    add("--out", type=Path, metavar="FILE", help="also write the table: as Markdown to FILE.md, else as TSV")
    add(
        "--timeout", type=float, metavar="SECONDS", help="give up on a stalled row (120; 400 with --autotune)"
    )
    add("--fail-fast", action="store_true", help="stop after the first row that stalls or crashes")
    options = parser.parse_args()
    options.timeout = options.timeout or (400 if options.autotune else 120)
    options.settings = Settings(options.device, not options.no_peers, options.autotune, options.sweep)
    cases = options.settings.cases()
    try:
        names = [name for name in cases if re.search(options.only, name)]
    except re.error as error:
        parser.error(f"--only: {error}")
    if not names:
        parser.error(f"--only matches none of: {', '.join(cases)}")
    if options.device not in (GPU, "cpu") and not options.device.startswith("sim:"):
        parser.error(f"with this PyTorch, --device must be {GPU}, cpu or sim:TARGET")
    if options.out and not options.out.parent.is_dir():
        parser.error(f"--out: there is no folder {options.out.parent}")
    return options, names


def main() -> int:
    options, names = parse_options()
    peers = {peer for name in names for peer in options.settings.peers_of(name)}
    headings = report.choose_headings(peers, cold_times=not options.sweep)
    width = max(map(len, [*names, headings[0]]))
    rows: list[Row] = []
    for machine, row in measure_rows(options, names):
        if not rows:
            print(machine, report.terminal_line(headings, headings, width), sep="\n")
        rows.append(row)
        line = report.terminal_line(row.cells(headings), headings, width)
        print(line, *report.remarks([row]), sep="\n    ", flush=True)
        if options.out:  # after every row, so that an interrupted run keeps what it has
            form = report.markdown if options.out.suffix == ".md" else report.tsv
            options.out.write_text(form(machine, headings, rows))
    print("", *report.summary(rows), sep="\n")
    return int(any(row.problems for row in rows))


if __name__ == "__main__":
    # The measuring process is in a group of its own, and is ended on the way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(main())
    except WorkerLostError as lost:
        sys.exit(f"the benchmark cannot start: {lost}")
