"""Where torch runs, and at what precision."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_DEVIATION = (58.395, 57.12, 57.375)


def mixed_precision() -> torch.autocast:
    """Use bfloat16 where the processor has it; emulated, it is slower than float32."""
    on_gpu = DEVICE.type == "cuda"
    native = torch.cuda.is_bf16_supported() if on_gpu else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=native)


def normalised(pictures: NDArray[np.uint8]) -> torch.Tensor:
    """Turn BGR pictures (n, h, w, 3) into ImageNet-normalised RGB (n, 3, h, w) on the device."""
    rgb = torch.from_numpy(pictures).to(DEVICE).flip(-1).float()
    scaled = (rgb - rgb.new_tensor(IMAGENET_MEAN)) / rgb.new_tensor(IMAGENET_DEVIATION)
    return scaled.permute(0, 3, 1, 2)


class _Float32(nn.Module):
    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        with torch.autocast(features.device.type, enabled=False):
            result: torch.Tensor = self.layer(features.float())
        return result.to(features.dtype)


def avoid_slow_gradients(module: nn.Module) -> None:
    """Route depthwise layers around the bfloat16 gradients that are 20 times slower on a CPU.

    Strided layers run in float32, and 5 x 5 filters keep their pretrained weights.
    """
    for name, layer in list(module.named_modules()):
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.requires_grad_(layer.kernel_size == (3, 3))
            if layer.stride != (1, 1):
                module.set_submodule(name, _Float32(layer))
