"""A graph's tensors, and the operations whose results follow from their operands' shapes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from hipfuse._dtypes import common_type, compute_type, is_floating, name_of

if TYPE_CHECKING:
    from hipfuse._graph import Graph

Operand: TypeAlias = "Tensor | float"


def row_major(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def long_axes(shape: Sequence[int], strides: Sequence[int]) -> list[tuple[int, int]]:
    return [(size, stride) for size, stride in zip(shape, strides, strict=True) if size != 1]


def span_of(shape: Sequence[int], strides: Sequence[int]) -> int:
    """The elements from a tensor's first to its last, gaps included."""
    return 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))


def broadcast_shape(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    rank = max(map(len, shapes))
    columns = list(zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True))
    if any(len({1, *sizes}) > 2 for sizes in columns):
        raise ValueError(f"the shapes {' and '.join(map(str, shapes))} do not broadcast")
    return tuple(map(max, columns))


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in a graph. Graphs make these; each operation on one adds a node."""

    graph: Graph = field(repr=False)
    uid: int
    shape: tuple[int, ...]
    dtype: str

    __array_ufunc__ = None  # so that a NumPy number on the left gives way

    def _axis(self, axis: int) -> int:
        if not -len(self.shape) <= axis < len(self.shape):
            raise ValueError(f"a tensor of shape {self.shape} has no axis {axis}")
        return axis % len(self.shape)

    def _operand(self, value: Operand) -> Tensor:
        if isinstance(value, Tensor):
            return value
        if is_floating(self.dtype) or not hasattr(value, "__index__"):
            return self.graph.constant(value, compute_type(self.dtype, "float32"))
        own = "int32" if -(2**31) <= value < 2**31 else "int64"
        return self.graph.constant(value, compute_type(self.dtype, own))

    def apply(self, mode: str, *others: Operand, dtype: object = None, **parameters: float) -> Tensor:
        """A pointwise mode, with this as its first input."""
        operands = [self, *map(self._operand, others)]
        values = operands[:2] if mode == "binary_select" else operands
        given = [tensor.dtype for tensor, raw in zip(values, (self, *others), strict=False) if tensor is raw]
        if dtype is None and mode.startswith(("cmp_", "logical_")):
            dtype = "bool"
        elif dtype is None:
            dtype = common_type(*(given if is_floating(self.dtype) else (t.dtype for t in values)))
        result = self.graph.tensor(broadcast_shape(*(tensor.shape for tensor in operands)), dtype)
        ports = {f"in_{number}": tensor for number, tensor in enumerate(operands)}
        computing = compute_type(result.dtype, *(tensor.dtype for tensor in values))
        self.graph.node("Pointwise", computing, operation=mode, out_0=result, **ports, **parameters)
        return result

    def astype(self, dtype: object) -> Tensor:
        return self if name_of(dtype) == self.dtype else self.apply("identity", dtype=dtype)

    def reduce(self, mode: str, *axes: int, dtype: object = None) -> Tensor:
        """The axes stay, with a size of 1. Without any, all are reduced."""
        reduced = set(map(self._axis, axes or range(len(self.shape))))
        shape = [1 if axis in reduced else size for axis, size in enumerate(self.shape)]
        result = self.graph.tensor(shape, dtype or self.dtype)
        self.graph.node("Reduction", mode=mode, out=result, **{"in": self})
        return result

    def matmul(self, other: Tensor, dtype: object = None) -> Tensor:
        rank = max(len(self.shape), len(other.shape))
        if min(len(self.shape), len(other.shape)) < 2:
            raise ValueError(f"a matmul takes two axes or more, not {self.shape} and {other.shape}")
        a, b = (side.reshape(*(1,) * (rank - len(side.shape)), *side.shape) for side in (self, other))
        shape = (*map(max, a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1])
        result = self.graph.tensor(shape, dtype or common_type(a.dtype, b.dtype))
        self.graph.node("Matmul", a=a, b=b, c=result)
        return result

    def _view(self, operation: str, shape: Sequence[int], **data: object) -> Tensor:
        result = self.graph.tensor(shape, self.dtype)
        self.graph.custom(f"hipfuse.{operation}", [self], [result], **data)
        return result

    def reshape(self, *shape: int) -> Tensor:
        """One size may be -1."""
        rest = math.prod(self.shape) // (abs(math.prod(shape)) or 1)
        shape = tuple(rest if size == -1 else size for size in shape) or (1,)
        return self if shape == self.shape else self._view("reshape", shape)

    def permute(self, *axes: int) -> Tensor:
        order = list(map(self._axis, axes))
        return self._view("permute", [self.shape[axis] for axis in order], axes=order)

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Tensor:
        parts = key if isinstance(key, tuple) else (key,)
        if len(parts) > len(self.shape) or not all(isinstance(part, slice) for part in parts):
            raise TypeError(f"a tensor of shape {self.shape} takes a slice for each of its first axes")
        parts += (slice(None),) * (len(self.shape) - len(parts))
        ranges = [range(size)[part] for size, part in zip(self.shape, parts, strict=True)]
        starts, steps = [each.start for each in ranges], [each.step for each in ranges]
        return self._view("slice", list(map(len, ranges)), start=starts, step=steps)

    def _reflected(self, mode: str, number: float) -> Tensor:
        first = self._operand(number)
        return first.apply(mode, self, dtype=self.dtype if is_floating(self.dtype) else first.dtype)

    def __add__(self, other: Operand) -> Tensor:
        return self.apply("add", other)

    def __sub__(self, other: Operand) -> Tensor:
        return self.apply("sub", other)

    def __mul__(self, other: Operand) -> Tensor:
        return self.apply("mul", other)

    def __truediv__(self, other: Operand) -> Tensor:
        real = common_type("float32", other.dtype) if isinstance(other, Tensor) else "float32"
        return (self if is_floating(self.dtype) else self.astype(real)).apply("div", other)

    def __rsub__(self, other: float) -> Tensor:
        return self._reflected("sub", other)

    def __rtruediv__(self, other: float) -> Tensor:
        return self._reflected("div", float(other))

    def __neg__(self) -> Tensor:
        return self.apply("neg")

    def __eq__(self, other: object) -> bool:
        """Python's own answer would pass for a constant, as in x * (x == 1)."""
        raise TypeError('compare tensors with apply("cmp_eq", other) or apply("cmp_neq", other)')

    def __hash__(self) -> int:
        return id(self)

    __radd__, __rmul__, __matmul__ = __add__, __mul__, matmul
