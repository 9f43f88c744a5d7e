"""A stage that hipfuse runs: one plan for each layout of its inputs."""

import math
from itertools import starmap

import torch
from torch import Tensor
from torch.fx import Node

from hipfuse._library import Executable
from hipfuse.pytorch._report import Report
from hipfuse.pytorch._sizes import Sizes, Spec
from hipfuse.pytorch._translation import Layout, Translation, draws_numbers


def device_choice(device: torch.device) -> str:
    """PyTorch calls AMD's GPUs cuda too."""
    return "cpu" if device.type == "cpu" else f"{'hip' if torch.version.hip else 'cuda'}:{device.index}"


WIDEST_ACCESS = 16


def with_address(tensor: Tensor) -> tuple[Tensor, int]:
    """Weights that are mapped from a file may start inside an element, and are then copied."""
    address = tensor.data_ptr()
    return with_address(tensor.clone()) if address % tensor.itemsize else (tensor, address)


def layout_of(tensor: Tensor, address: int) -> Layout:
    return tensor.shape, tensor.dtype, tensor.stride(), math.gcd(address, WIDEST_ACCESS)


class Step:
    __name__ = "hipfuse_step"  # FX names its call so

    def __init__(self, sizes: Sizes, device: torch.device, report: Report) -> None:
        self.sizes, self.device, self.report = sizes, device, report
        self.nodes: dict[Node, None] = {}
        self.inputs: dict[Node, None] = {}
        self.outputs: dict[Node, Spec] = {}
        self.draws = 0
        self.plans: dict[tuple[Layout, ...], Executable] = {}

    def add(self, node: Node) -> None:
        self.nodes[node] = None
        self.draws += draws_numbers(node)

    def compile(self, layouts: tuple[Layout, ...]) -> Executable:
        translation = Translation(self.sizes, self.device, self.draws)
        inputs = [
            translation.add_input(node, layout) for node, layout in zip(self.inputs, layouts, strict=True)
        ]
        for node in self.nodes:
            translation.convert(node)
        outputs = [translation.add_output(node, spec.strides) for node, spec in self.outputs.items()]
        uids = [tensor.uid for tensor in (*inputs, translation.seeds, *outputs) if tensor is not None]
        plan = Executable(translation.graph._to_json(), device_choice(self.device), uids)
        self.report.plans += 1
        self.report.kernels += plan.kernel_count
        return plan

    def __call__(self, *given: Tensor) -> list[Tensor]:
        inputs = [with_address(tensor) for tensor in given]
        device, layouts = self.device, tuple(starmap(layout_of, inputs))
        plan = self.plans.get(layouts) or self.plans.setdefault(layouts, self.compile(layouts))
        seeds = [torch.randint(1 << 62, (self.draws,), device=device)] if self.draws else []
        outputs = [
            torch.empty_strided(spec.shape, spec.strides, dtype=spec.dtype, device=device)
            for spec in self.outputs.values()
        ]
        # The allocator reuses it only for later work on the same stream.
        workspace = torch.empty(plan.workspace_bytes, dtype=torch.uint8, device=device)
        stream = 0 if device.type == "cpu" else torch.cuda.current_stream(device).cuda_stream
        addresses = [address for _, address in inputs] + [tensor.data_ptr() for tensor in seeds + outputs]
        plan.execute(addresses, workspace.data_ptr(), stream)
        return outputs
