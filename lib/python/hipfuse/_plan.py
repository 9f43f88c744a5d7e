"""Runs a compiled graph on the caller's tensors, once they are shown to be what the graph declares."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy

from hipfuse import _dlpack
from hipfuse._library import DeviceMemory, Executable
from hipfuse._tensor import long_axes, span_of


class Port(NamedTuple):
    uid: int
    name: str
    role: str  # "input", "output", or "scalar" for a number that the host supplies
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str
    is_ragged: bool


def new_array(name: str, port: Port) -> Any:
    if not hasattr(numpy, port.dtype) and port.dtype != "bool":
        raise TypeError(f"pass a tensor for the output {name!r}: NumPy has no {port.dtype}")
    flat = numpy.empty(span_of(port.shape, port.strides), port.dtype)
    strides = [stride * flat.itemsize for stride in port.strides]
    return numpy.ndarray(port.shape, flat.dtype, flat, strides=strides)


class Plan:
    """What `Graph.compile` gives."""

    def __init__(self, graph_json: str, ports: Sequence[Port], device: str | None) -> None:
        self._executable = Executable(graph_json, device, [port.uid for port in ports])
        counts = Counter(port.name for port in ports)
        self._ports = {p.name if p.name and counts[p.name] == 1 else f"uid_{p.uid}": p for p in ports}
        self._device = self._executable.handle.device
        self._workspaces: dict[int, DeviceMemory] = {}
        self._lock = threading.Lock()

    @property
    def inputs(self) -> list[str]:
        return [name for name, port in self._ports.items() if port.role != "output"]

    @property
    def outputs(self) -> list[str]:
        return [name for name, port in self._ports.items() if port.role == "output"]

    def __call__(self, /, **tensors: Any) -> dict[str, Any]:
        return self.run(tensors)

    def run(self, tensors: Mapping[str, Any], *, stream: int = 0) -> dict[str, Any]:
        """Returns the outputs by name. On the CPU, those not among `tensors` are new NumPy arrays."""
        if unknown := [name for name in tensors if name not in self._ports]:
            raise TypeError(
                f"the graph has no tensor {unknown[0]!r}; it has {', '.join(map(repr, self._ports))}"
            )
        given = {name: self._tensor_for(name, port, tensors) for name, port in self._ports.items()}
        memories = [self._memory_of(name, port, given[name], stream) for name, port in self._ports.items()]
        with self._lock:
            # Work on one stream runs in order, and so can share a workspace.
            if stream not in self._workspaces:
                self._workspaces[stream] = DeviceMemory(
                    self._executable.handle, self._executable.workspace_bytes
                )
            workspace = self._workspaces[stream].pointer.value or 0
            self._executable.execute([memory.address for memory in memories], workspace, stream)
        return {name: given[name] for name in self.outputs}

    def _tensor_for(self, name: str, port: Port, tensors: Mapping[str, Any]) -> Any:
        if name in tensors:
            is_number = port.role == "scalar" and not hasattr(tensors[name], "__dlpack__")
            return numpy.array(tensors[name], port.dtype) if is_number else tensors[name]
        if port.role != "output":
            raise TypeError(f"the input {name!r} is missing")
        if self._device != "cpu":
            raise TypeError(f"pass a tensor on {self._device} for the output {name!r}")
        return new_array(name, port)

    def _memory_of(self, name: str, port: Port, tensor: Any, stream: int) -> _dlpack.Memory:
        if not hasattr(tensor, "__dlpack__"):
            raise TypeError(f"{name!r} is a {type(tensor).__name__}, which is no DLPack tensor")
        found, wanted = _dlpack.device_of(tensor), "cpu" if port.role == "scalar" else self._device
        if found != wanted:
            raise ValueError(f"{name!r} is on {found}, but the plan needs it on {wanted}")
        try:
            memory = _dlpack.memory_of(tensor, stream)
        except (BufferError, RuntimeError) as error:
            raise ValueError(f"{name!r} cannot be shared: {error}") from error
        if memory.dtype != port.dtype:
            raise TypeError(f"{name!r} is {memory.dtype}, but the graph declares {port.dtype}")
        if port.role == "output" and not memory.is_writable:
            raise ValueError(f"the output {name!r} is read-only")
        # Only the offsets know how long a ragged tensor is.
        if not port.is_ragged and long_axes(memory.shape, memory.strides) != long_axes(
            port.shape, port.strides
        ):
            raise ValueError(
                f"{name!r} has the shape {memory.shape} and the strides {memory.strides}, "
                f"but the graph declares {port.shape} and {port.strides}"
            )
        return memory
