#!/usr/bin/env python3
"""Times whole models under torch.compile, with hipfuse and with Inductor, after checking their results.

It needs the packages hipfuse, torchvision and transformers. On a GPU, each side runs as a CUDA graph. On the
CPU the peer is eager mode. A training step is the forward, the backward and an update by plain SGD.

A result's error is its distance from eager mode in a wider type. hipfuse's may be twice eager mode's own.
A cold compile is the first call, with empty caches, after a throw-away graph has paid for the start-up.

The exit status is 1 if any row is wrong or fails.
"""

import argparse
import copy
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from multiprocessing.synchronize import Barrier, Lock
from typing import Any

import torch
from torch import Tensor

from networks import ON_CPU, ON_GPU, Network
from timing import Clock, CudaClock, HostClock

LEARNING_RATE = 1e-6
LEAST_ERROR = 1e-5
PROCESSES = multiprocessing.get_context("fork")  # this process never opens the GPU

Run = Callable[[], list[Tensor]]


@dataclass
class Row:
    name: str
    milliseconds: dict[str, float] = field(default_factory=dict)
    cold_seconds: dict[str, float] = field(default_factory=dict)
    problem: str = ""


def runner(network: Network, is_training: bool, backend: str) -> Run:
    """The run gives the predictions, or the gradients."""
    function: Any = network.loss if is_training else network.predict
    if backend != "eager":
        function = torch.compile(function, backend=backend, dynamic=False)
    weights = list(network.model.train(is_training).parameters())

    def train() -> list[Tensor]:
        gradients = torch.autograd.grad(function(network.inputs, network.targets), weights)
        with torch.no_grad():
            torch._foreach_add_(weights, gradients, alpha=-LEARNING_RATE)
        return list(gradients)

    return train if is_training else torch.no_grad()(lambda: [function(network.inputs)])


def widened(network: Network) -> Network:
    wide = torch.float32 if network.inputs.is_cuda else torch.float64
    inputs = network.inputs.to(wide) if network.inputs.is_floating_point() else network.inputs
    return replace(network, model=copy.deepcopy(network.model).to(wide), inputs=inputs)


def error_of(found: list[Tensor], expected: list[Tensor]) -> float:
    distance = sum((a - b).double().square().sum() for a, b in zip(found, expected, strict=True))
    return float((distance / sum(b.double().square().sum() for b in expected)) ** 0.5)


def prepare(row: Row, device: str) -> dict[str, Run]:
    torch.manual_seed(0)
    with torch.device(device):
        network = (ON_GPU if device == "cuda" else ON_CPU)[row.name]()
    is_training, runs = row.name.endswith("training"), {}
    expected = runner(widened(network), is_training, "eager")()
    allowed = max(2 * error_of(runner(network, is_training, "eager")(), expected), LEAST_ERROR)
    torch.backends.cudnn.benchmark = True
    for backend in ("inductor" if device == "cuda" else "eager", "hipfuse"):
        x = torch.ones(24, 40, device=device, requires_grad=True)
        torch.compile(lambda x: (x.cos() @ x.T).sum(), backend=backend)(x).backward()
        runs[backend], start = runner(network, is_training, backend), time.perf_counter()
        found = runs[backend]()
        row.cold_seconds[backend] = time.perf_counter() - start
        if not (error := error_of(found, expected)) <= allowed:
            complaint = f"{backend} errs by {error:.3g}, where {allowed:.3g} is allowed. "
            if backend == "hipfuse":
                row.problem += complaint
            else:
                print(f"{row.name}: {complaint}", file=sys.stderr)
    torch.cuda.empty_cache()
    return runs


def measure(row: Row, runs: dict[str, Run], clock: Clock) -> None:
    for backend, run in runs.items():
        row.milliseconds[backend] = clock.microseconds(run) / 1000


def work(name: str, device: str, compiled: Barrier, turn: Lock, results: Any) -> None:
    """Rows may compile side by side, but each is timed alone."""
    row, runs = Row(name), {}
    with tempfile.TemporaryDirectory(prefix="hipfuse-bench-", ignore_cleanup_errors=True) as folder:
        caches = {
            "TORCHINDUCTOR_CACHE_DIR": "inductor",
            "TRITON_CACHE_DIR": "triton",
            "HIPFUSE_CACHE": "kernels.db",
        }
        os.environ |= {variable: f"{folder}/{name}" for variable, name in caches.items()}
        try:
            runs = prepare(row, device)
        except Exception:
            row.problem += traceback.format_exc(-4)
        compiled.wait()
        with turn:
            try:
                measure(row, runs, CudaClock() if device == "cuda" else HostClock())
            except Exception:
                row.problem += traceback.format_exc(-4)
            results.put(row)


def measure_together(names: list[str], device: str) -> list[Row]:
    shared = (PROCESSES.Barrier(len(names)), PROCESSES.Lock(), results := PROCESSES.SimpleQueue())
    processes = [PROCESSES.Process(target=work, args=(name, device, *shared)) for name in names]
    for process in processes:
        process.start()
    rows = {name: Row(name, problem="a measuring process crashed") for name in names}
    for _ in names:
        while results.empty() and not any(process.exitcode for process in processes):
            time.sleep(0.1)
        if not results.empty():
            row = results.get()
            rows[row.name] = row
    for process in processes:
        process.join(5)
        process.kill()
    return list(rows.values())


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--only", default="", metavar="REGEX", help="measure the rows whose names match")
    parser.add_argument(
        "--together", action="store_true", help="compile all rows at once, which slows cold times"
    )
    options = parser.parse_args()
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    os.environ.pop("HIPFUSE_SYSTEM_CACHE", None)
    names = [
        name for name in (ON_GPU if options.device == "cuda" else ON_CPU) if re.search(options.only, name)
    ]
    ratios, has_failed = [], False
    print(f"{'model':22}   peer ms  hipfuse ms  ratio   peer cold s  hipfuse cold s")
    for group in [names] if options.together else [[name] for name in names]:
        for row in measure_together(group, options.device):
            if len(row.milliseconds) == 2:
                (peer, own), (peer_cold, own_cold) = row.milliseconds.values(), row.cold_seconds.values()
                print(
                    f"{row.name:22}{peer:10.2f}{own:12.2f}{peer / own:7.2f}{peer_cold:14.1f}{own_cold:16.1f}",
                    flush=True,
                )
                ratios += [peer / own] if row.name.endswith("inference") else []
            if row.problem:
                has_failed = True
                print(f"{row.name}: {row.problem}", flush=True)
    if ratios:
        print(f"geometric mean of the inference ratios: {statistics.geometric_mean(ratios):.2f}")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
