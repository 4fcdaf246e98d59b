"""Where a network may run."""

from enum import Enum


class Provider(Enum):
    """An ONNX Runtime execution provider. AUTO is the first of the others that works."""

    AUTO = "auto"
    TENSORRT = "tensorrt"
    CUDA = "cuda"
    CPU = "cpu"
