"""Measures one row: the floor, the peers and hipfuse."""

import ctypes
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from accuracy import expected_outputs, first_mismatch
from attention import ATTENTION_CASES
from convolutions import CONVOLUTION_CASES
from graph import Graph
from hipfuse._library import Error, Executable, Handle, call
from peers import Peer
from report import Machine, Row
from sweeps import SWEEPS
from timing import Call, Clock, CudaClock, HostClock
from workloads import CASES, CPU_CASES, Case, Random, Workload

CUBLASLT_WORKSPACE_KIB = 32 << 10  # NVIDIA's advice for Hopper; less rules out some of its kernels
COUNTER_KERNEL_HITS = 2
SMALL_REPEATS = 100
LATE_PEERS = (Peer.CUDNN, Peer.AUTOTUNED)  # after hipfuse, so that a stall in one costs only its own cell
SDPA_BACKENDS = {Peer.SDPA_CUDNN: SDPBackend.CUDNN_ATTENTION, Peer.SDPA_FLASH: SDPBackend.FLASH_ATTENTION}
# What stands in for a peer, by kind of device.
STAND_INS: dict[str, dict[Peer, Peer | None]] = {
    "cuda": {},
    "hip": {Peer.SDPA_CUDNN: Peer.EAGER, Peer.CUDNN: None},
    "cpu": {Peer.CUBLASLT: Peer.EAGER, Peer.SDPA_CUDNN: Peer.EAGER, Peer.SDPA_FLASH: None, Peer.CUDNN: None},
}
GPU = "hip" if torch.version.hip else "cuda"  # hipfuse's name for PyTorch's kind of GPU


def explain(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error)[:600]}"


@contextmanager
def noting_failure(row: Row, peer: Peer) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # These take only some graphs, if they are installed, and AMD's chips differ in their FP8 types.
        if peer in (Peer.CUDNN, Peer.OPENBLAS, *SDPA_BACKENDS) or torch.version.hip:
            row.notes.append(f"{peer} is left out: {explain(error)}")
        else:
            row.problems.append(f"{peer} failed: {explain(error)}")


def kernel_hits() -> int:
    hits = ctypes.c_int64()
    call("hipfuseGetCounter", COUNTER_KERNEL_HITS, ctypes.byref(hits))
    return hits.value


def repeats(row: Row) -> int:
    return SMALL_REPEATS if row.name.startswith("small_") else 1


def copy_inputs(workload: Workload) -> list[torch.Tensor]:
    """For a peer, which may update them in place."""
    return [tensor.clone() for tensor in workload.inputs]


@dataclass(frozen=True)
class Settings:
    device: str
    peers: bool
    autotune: bool
    sweep: str | None  # a sweep has no cold times, so the caches may be warm

    def cases(self) -> dict[str, Case]:
        if self.sweep:
            return SWEEPS[self.sweep]
        return CASES | CONVOLUTION_CASES | ATTENTION_CASES | (CPU_CASES if self.device == "cpu" else {})

    def peers_of(self, name: str) -> list[Peer]:
        stand_ins = STAND_INS.get(self.device, STAND_INS["cpu"])
        wanted = self.cases()[name].peers if self.peers else ()
        peers = [present for peer in wanted if (present := stand_ins.get(peer, peer))]
        return [*peers, Peer.AUTOTUNED] if self.autotune else peers

    def uses_torch_compile(self, names: Sequence[str]) -> bool:
        return any(Peer.COMPILED in self.peers_of(name) for name in names)


class WrongResultError(Exception):
    pass


@dataclass
class Trial:
    """Times those who write the graph's outputs, provided that they write the right values."""

    clock: Clock
    workload: Workload
    graph: Graph
    repeats: int

    @cached_property
    def expected(self) -> list[torch.Tensor]:
        return expected_outputs(self.workload)

    def check(self, expected: list[torch.Tensor], when: str) -> None:
        self.clock.synchronize()
        if complaint := (self.workload.mismatch or first_mismatch)(self.graph.outputs, expected):
            raise WrongResultError(f"wrong {when}: {complaint}")

    def microseconds(self, execute: Call, *workspaces: torch.Tensor) -> float:
        def poison() -> None:
            for tensor in (*workspaces, *self.graph.outputs):
                if tensor.element_size() == 1:
                    tensor.view(torch.uint8).fill_(0xFF)  # NaN in E4M3 and in E8M0
                else:
                    tensor.fill_(torch.nan)

        expected = self.expected  # before the first run, which might damage the inputs
        poison()
        execute()
        self.check(expected, "on the first run")
        microseconds = self.clock.microseconds(execute, self.repeats, after_warm_up=poison)
        # The second check shows that the work that was timed is the whole work.
        self.check(expected, "in the timed runs")
        return microseconds


class Bench:
    def __init__(self, settings: Settings, scratch: Path) -> None:
        torch.backends.cudnn.benchmark = True
        self.settings = settings
        self.on_gpu = settings.device == GPU
        if self.on_gpu and settings.sweep == "matmul":
            os.environ["CUBLASLT_WORKSPACE_SIZE"] = str(CUBLASLT_WORKSPACE_KIB)
            torch.backends.cuda.preferred_blas_library("cublaslt")
        # The clock comes first: it makes PyTorch's context current, which hipfuse's handle then uses.
        self.clock: Clock = CudaClock() if self.on_gpu else HostClock()
        self.target = Handle(settings.device).target
        self.scratch = scratch

    def start_compilers(self, names: Sequence[str]) -> None:
        """Pays for imports, libraries and worker processes, with a graph that shares no kernel with a row."""
        x = Random(self.clock.device).normal(24, 40)
        graph = Graph([x])
        graph.inputs[0].apply("neg").store(torch.float32)
        os.environ["HIPFUSE_CACHE"] = str(self.scratch / "start.db")
        Executable(graph.to_json(), self.settings.device, [])
        if self.settings.uses_torch_compile(names) and not self.settings.sweep:
            from torch._inductor import async_compile  # takes seconds, which other runs are spared

            torch.compile(lambda x: (x.cos() @ x.T).sum(1), dynamic=False)(x)
            if self.on_gpu:
                async_compile.AsyncCompile.wait_pool_ready()

    def machine(self) -> Machine:
        """The rates behind the floor: PyTorch's, on a large copy and a large product."""
        length, side = (1 << 29, 8192) if self.on_gpu else (1 << 24, 512)
        random = Random(self.clock.device)
        vector, matrix = random.normal(length), random.normal(side, side)
        return Machine(
            f"{self.clock.hardware()}, PyTorch {torch.__version__}, target {self.target}",
            bytes_per_us=2 * vector.nbytes / self.clock.microseconds(vector.neg),
            flops_per_us=2 * side**3 / self.clock.microseconds(lambda: matrix @ matrix.T),
        )

    def build(self, name: str) -> tuple[Workload, Graph]:
        case = self.settings.cases()[name]
        sizes = case.gpu_sizes if self.on_gpu else case.host_sizes
        workload = case.build(Random(self.clock.device), *sizes)
        graph = Graph(workload.inputs)
        workload.graph(*graph.inputs)
        return workload, graph

    def warm_torch_compile(self, name: str) -> None:
        """Leaves a row's kernels in the cache on disk."""
        workload, _ = self.build(name)
        torch.compiler.reset()
        torch.compile(workload.pytorch, dynamic=False)(*workload.inputs)

    def warm_hipfuse(self, names: Sequence[str]) -> None:
        """Compiles a sweep's plans side by side: ctypes lets go of the interpreter's lock."""

        def compile_plan(text: str) -> None:
            with suppress(Error):  # it fails again when it is measured, and is reported then
                Executable(text, self.settings.device, [])

        texts = [self.build(name)[1].to_json() for name in names]
        self.choose_cache(names[0])
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
            list(threads.map(compile_plan, texts))

    def choose_cache(self, row_name: str) -> None:
        os.environ["HIPFUSE_CACHE"] = str(self.scratch / f"{self.settings.sweep or row_name}.db")

    def measure(self, row: Row, machine: Machine) -> Iterator[None]:
        """Fills in the row, and yields before each step that could take the process down."""
        workload, graph = self.build(row.name)
        trial, peers = Trial(self.clock, workload, graph, repeats(row)), self.settings.peers_of(row.name)
        traffic = sum(tensor.nbytes for tensor in graph.stored().values()) + workload.reread_bytes
        if row.name not in CPU_CASES:  # the rate of bfloat16 says nothing about float
            row.floor_us = max(traffic / machine.bytes_per_us, workload.flops / machine.flops_per_us)
        yield from self.time_peers(row, trial, [peer for peer in peers if peer not in LATE_PEERS])
        yield
        if plan := self.plan(row, graph):
            yield
            self.time_hipfuse(row, plan, trial)
        yield from self.time_peers(row, trial, [peer for peer in peers if peer in LATE_PEERS])

    def time_peers(self, row: Row, trial: Trial, peers: Sequence[Peer]) -> Iterator[None]:
        for peer in peers:
            yield
            with noting_failure(row, peer):
                self.time_peer(row, trial, peer)

    def time_peer(self, row: Row, trial: Trial, peer: Peer) -> None:
        workload = trial.workload
        match peer:
            case Peer.EAGER | Peer.CUBLASLT | Peer.SDPA_CUDNN | Peer.SDPA_FLASH:
                eager, inputs = workload.eager or workload.pytorch, copy_inputs(workload)
                with sdpa_kernel(SDPA_BACKENDS[peer]) if peer in SDPA_BACKENDS else nullcontext():
                    row.peer_us[peer] = self.clock.microseconds(lambda: eager(*inputs), repeats(row))
            case Peer.COMPILED:
                row.peer_us[peer], row.compile_seconds = self.time_compiled(row, workload, None)
            case Peer.AUTOTUNED:
                row.peer_us[peer], _ = self.time_compiled(row, workload, "max-autotune-no-cudagraphs")
            case Peer.CUDNN:
                from cudnn_peer import CudnnPlan

                plan = CudnnPlan(trial.graph)
                row.peer_us[peer] = trial.microseconds(lambda: plan.execute(self.clock.stream()))
            case Peer.OPENBLAS:
                from openblas_peer import OpenBlasProduct

                product = OpenBlasProduct(*workload.inputs, *trial.graph.outputs)
                row.peer_us[peer] = trial.microseconds(product.execute)
                row.notes.append(product.description)

    def time_compiled(self, row: Row, workload: Workload, mode: str | None) -> tuple[float, float]:
        """The microseconds of a call, and the seconds of the first."""
        from torch._inductor import utils as inductor

        inputs = copy_inputs(workload)
        # A fresh cache empties Inductor's caches in memory, and gives it and Triton new folders.
        stays_warm = self.settings.sweep
        with nullcontext() if stays_warm else inductor.fresh_cache(dir=str(self.scratch), delete=False):
            torch.compiler.reset()
            compiled = torch.compile(workload.pytorch, dynamic=False, mode=mode)
            start = time.perf_counter()
            compiled(*inputs)
            seconds = time.perf_counter() - start
            return self.clock.microseconds(lambda: compiled(*inputs), repeats(row)), seconds

    def plan(self, row: Row, graph: Graph) -> Executable | None:
        self.choose_cache(row.name)
        text, hits = graph.to_json(), kernel_hits()
        start = time.perf_counter()
        try:
            plan = Executable(text, self.settings.device, list(graph.stored()))
        except Error as error:
            row.problems.append(f"no plan: {error}")
            return None
        row.plan_seconds = time.perf_counter() - start
        if kernel_hits() != hits and not self.settings.sweep:
            row.problems.append("the cold plan found a kernel in a cache")
        row.kernels = plan.kernel_count
        return plan

    def time_hipfuse(self, row: Row, plan: Executable, trial: Trial) -> None:
        workspace = torch.empty(plan.workspace_bytes, dtype=torch.uint8, device=self.clock.device)
        pointers = [tensor.data_ptr() for tensor in trial.graph.stored().values()]
        try:
            row.hipfuse_us = trial.microseconds(
                lambda: plan.execute(pointers, workspace.data_ptr(), self.clock.stream()), workspace
            )
        except WrongResultError as error:
            row.wrong = True
            row.problems.append(str(error))
