"""Finds the nodes that hipfuse can take, by having the library check each one's translation."""

import math
import operator
from collections import Counter
from collections.abc import Sequence

import torch
from torch.fx import Node

from hipfuse._library import Error, Handle, best_engine
from hipfuse._tensor import long_axes, span_of
from hipfuse.pytorch import _pointwise, _sums, _views, _windows  # noqa: F401 (they register converters)
from hipfuse.pytorch._report import Report
from hipfuse.pytorch._sizes import Sizes, Spec, UnsupportedError
from hipfuse.pytorch._stages import is_view, mutates
from hipfuse.pytorch._translation import Translation, converter_of, draws_numbers, name_of, require


def main_device(nodes: Sequence[Node]) -> torch.device:
    values = (node.meta.get("val") for node in nodes)
    gpus = Counter(value.device for value in values if isinstance(value, torch.Tensor) and value.is_cuda)
    return gpus.most_common(1)[0][0] if gpus else torch.device("cpu")


class Examiner:
    def __init__(self, nodes: Sequence[Node], sizes: Sizes, device: torch.device) -> None:
        self.sizes, self.device = sizes, device
        self.reads_storage = any(name_of(node).startswith("aten.as_strided") for node in nodes)
        self.handle = Handle("cpu")  # every device takes the same graphs
        self.accepted: set[str] = set()

    def check_layout(self, node: Node) -> None:
        """A scatter or a copy keeps its input's strides and offset, and a step writes only the elements."""
        spec = self.sizes.of(node)
        if is_view(node) or not isinstance(spec, Spec) or spec.is_empty:
            return
        axes, span = long_axes(spec.shape, spec.strides), span_of(spec.shape, spec.strides)
        require(span >= math.prod(spec.shape) and all(stride for _, stride in axes), "its elements overlap")
        is_whole = span == math.prod(spec.shape) and self.sizes.number(node.meta["val"].storage_offset()) == 0
        require(is_whole or not self.reads_storage, "as_strided may read between its elements")

    def examine(self, node: Node) -> None:
        converter_of(node)
        require(node.users, "nothing uses it")
        self.check_layout(node)
        translation = Translation(self.sizes, self.device, draws_numbers(node))
        for source in node.all_input_nodes:
            translation.add_input(source)
        translation.convert(node)
        is_list = isinstance(translation.values[node], list)
        for result in node.users if is_list else [node]:
            if is_list:
                translation.convert(result)
            if translation.values[result] is not None:
                translation.add_output(result)
        text = translation.graph._to_json()
        if text not in self.accepted:
            best_engine(self.handle, text)
            self.accepted.add(text)


def find_taken(nodes: Sequence[Node], sizes: Sizes, device: torch.device, report: Report) -> set[Node]:
    examiner, taken = Examiner(nodes, sizes, device), set[Node]()
    # AOTAutograd leaves updates for the end. Any other would have to keep its place among the rest.
    is_functional = all(user.op == "output" for node in nodes if mutates(node) for user in node.users)
    for node in nodes:
        if node.target is operator.getitem:
            if node.args[0] in taken:
                taken.add(node)
            continue
        try:
            require(is_functional, "the graph changes a tensor that it then reads")
            require(not mutates(node), "it updates an input")
            examiner.examine(node)
        except (UnsupportedError, Error) as error:
            report.fallbacks[name_of(node), str(error)] += 1
        else:
            taken.add(node)
            report.operations[name_of(node)] += 1
    return taken
