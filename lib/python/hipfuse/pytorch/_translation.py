"""Turns ATen nodes into a hipfuse graph, by the converters that other modules register here.

A converter takes the translation, the Spec of its result or results, and the arguments by their names in
ATen's schema, of which it may leave out the last. A tensor of no dimensions has the shape (1,).
"""

import inspect
import operator
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import torch
from torch.fx import Node
from torch.fx.node import map_arg

from hipfuse import Error, Graph, Tensor, _dtypes
from hipfuse.pytorch._sizes import Sizes, Spec, UnsupportedError
from hipfuse.pytorch._stages import has_tag

Layout = tuple[tuple[int, ...], Any, tuple[int, ...], int]  # shape, type, strides and alignment
Converter = TypeVar("Converter", bound=Callable[..., Any])

TAKE_EMPTY_TENSORS = ("aten.cat.default", "aten.native_batch_norm_backward.default")
CONVERTERS: dict[str, Callable[..., Any]] = {}


def converts(*names: str) -> Callable[[Converter], Converter]:
    """A name is that of an operation, as in "add", or of one overload, as in "add.Tensor"."""

    def register(converter: Converter) -> Converter:
        CONVERTERS.update(dict.fromkeys(names, converter))
        return converter

    return register


def name_of(node: Node) -> str:
    return str(
        node.target
        if isinstance(node.target, torch._ops.OpOverload)
        else getattr(node.target, "__name__", node.target)
    )


def converter_of(node: Node) -> Callable[..., Any]:
    name = name_of(node).removeprefix("aten.")
    converter = CONVERTERS.get(name) or CONVERTERS.get(name.rpartition(".")[0])
    if converter is None or not isinstance(node.target, torch._ops.OpOverload):
        require(not draws_numbers(node), "it draws from PyTorch's generator")
        raise UnsupportedError("hipfuse has no such operation")
    return converter


def draws_numbers(node: Node) -> bool:
    return has_tag(node, torch.Tag.nondeterministic_seeded)


def require(condition: object, reason: str) -> None:
    if not condition:
        raise UnsupportedError(reason)


@cache
def argument_count(converter: Callable[..., Any]) -> int | None:
    parameters = inspect.signature(converter).parameters.values()
    return None if any(p.kind is p.VAR_POSITIONAL for p in parameters) else len(parameters) - 2


class Translation:
    def __init__(self, sizes: Sizes, device: torch.device, draws: int) -> None:
        self.graph, self.sizes, self.device = Graph(), sizes, device
        self.values: dict[Node, Any] = {}
        self.seeds = self.graph.input("seeds", (draws,), "int64") if draws else None
        self.seeds_used = 0
        self.node: Any = None  # that is being converted

    def check(self, spec: Spec) -> Spec:
        require(spec.device == self.device, f"a tensor is on {spec.device}, and most are on {self.device}")
        require(str(spec.dtype).removeprefix("torch.") in _dtypes.DTYPES, f"hipfuse has no {spec.dtype}")
        return spec

    def add_input(self, node: Node, layout: Layout | None = None) -> Tensor | None:
        """A tensor may turn out to have other strides than were traced, or even another type."""
        spec = self.sizes.of(node)
        if not isinstance(spec, Spec) or spec.is_empty:
            return None
        if layout and layout[0] != spec.shape:
            raise Error(
                f"PyTorch has traced {node} with the shape {spec.shape}, but it has {tuple(layout[0])}"
            )
        declared = self.graph.input(
            f"input{len(self.values)}", *(layout or (spec.shape, self.check(spec).dtype))
        )
        self.values[node] = declared.astype(spec.dtype)
        return declared

    def add_output(self, node: Node, strides: tuple[int, ...] | None = None) -> Tensor:
        return self.graph.output(f"output{len(self.graph._outputs)}", self.values[node], strides)

    def value_of(self, node: Node) -> Any:
        """An empty tensor is None."""
        if node in self.values:
            return self.values[node]
        return None if isinstance(known := self.sizes.of(node), Spec) else known

    @property
    def first_spec(self) -> Any:
        """Of the first argument, as PyTorch has traced it."""
        return self.sizes.of(self.node.args[0])

    def new(self, like: Spec) -> Tensor:
        return self.graph.tensor(like.shape, like.dtype)

    def constant(self, value: float, dtype: object) -> Tensor:
        """PyTorch wraps an integer that its type does not hold."""
        name = _dtypes.name_of(dtype)
        if isinstance(value, int) and "int" in name:
            limits = torch.iinfo(getattr(torch, name))
            value = (value - limits.min) % (1 << limits.bits) + limits.min
        return self.graph.constant(value, name)

    def next_seed(self) -> Tensor:
        """Each run draws them from PyTorch's generator."""
        assert self.seeds
        self.seeds_used += 1
        return self.seeds[self.seeds_used - 1 : self.seeds_used]

    def arguments_of(self, node: Node) -> list[Any]:
        given, named = map_arg((node.args, node.kwargs), self.value_of)
        rest = node.target._schema.arguments[len(given) :]
        return [*given, *(named.get(argument.name, argument.default_value) for argument in rest)]

    def fit(self, value: Any, spec: Any) -> Any:
        """Converters leave the last conversion, broadcast or reshape to this."""
        if isinstance(spec, list):
            return [self.fit(item, each) for item, each in zip(value, spec, strict=False)]
        if value is None or spec is None or spec.is_empty:
            return None
        shape = spec.shape or (1,)
        if isinstance(value, Tensor) and torch.Size(value.shape).numel() == torch.Size(shape).numel():
            return value.reshape(*shape).astype(spec.dtype)
        source = value if isinstance(value, Tensor) else self.constant(value, spec.dtype)
        result = self.new(spec)
        self.graph.node("Pointwise", operation="identity", in_0=source, out_0=result)
        return result

    def convert(self, node: Node) -> None:
        if node.target is operator.getitem:
            self.values[node] = self.values[node.args[0]][node.args[1]]
            return
        self.node = node
        converter, result = converter_of(node), self.sizes.of(node)
        used = [result] if isinstance(result, Spec) else [result[user.args[1]] for user in node.users]
        checked = [self.check(spec) for spec in used if spec]
        is_empty = all(spec.is_empty for spec in checked)
        has_empty = any(self.value_of(source) is None for source in node.all_input_nodes)
        require(not is_empty and (not has_empty or name_of(node) in TAKE_EMPTY_TENSORS), "a tensor is empty")
        arguments = self.arguments_of(node)[: argument_count(converter)]
        self.values[node] = self.fit(converter(self, result, *arguments), result)
