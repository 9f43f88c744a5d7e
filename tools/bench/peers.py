"""What hipfuse is timed against."""

from enum import Enum


class Peer(str, Enum):
    """In the order of the table's columns."""

    EAGER = "eager"
    COMPILED = "torch.compile"
    AUTOTUNED = "max-autotune"
    SDPA_CUDNN = "SDPA cuDNN"
    SDPA_FLASH = "FlashAttention-2"
    CUDNN = "cuDNN"
    CUBLASLT = "cuBLASLt"
    OPENBLAS = "OpenBLAS"

    def __str__(self) -> str:
        return self.value
