"""Linear layers in 8-bit integers, for x86 CPUs: half the memory of bfloat16, and two to four times its speed.

A few of a language model's activations are a thousand times the rest, so plain rounding would erase the rest. Inputs
and weights are therefore turned by the same orthogonal matrix first, which spreads those out and keeps the product.
"""

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_BLOCK = 64  # features that are rotated together
_ZERO = 128  # oneDNN's fast kernels take unsigned inputs
_ROWS_AT_ONCE = 512  # while converting weights, to bound the temporary memory


def is_available() -> bool:
    return hasattr(torch.ops.onednn, "qlinear_prepack") and _cpu_has("avx2")


def quantize(network: nn.Module) -> None:
    """Replace the linear layers in place."""
    dtype = torch.bfloat16 if _cpu_has("avx512_bf16") else torch.float32
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear and child.in_features % _BLOCK == 0:
                setattr(parent, name, Int8Linear(child, dtype))
    for parameter in network.parameters():
        # Copied, because any one of them would keep the whole weights file mapped in memory.
        parameter.data = parameter.data.to(dtype, copy=True)


class Int8Linear(nn.Module):
    """Each output has its own scale and so has each token, so no call is affected by the others in its batch."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        rotation = torch.tensor(hadamard(_BLOCK), dtype=torch.float32) / _BLOCK**0.5
        # Without VNNI, pairs of products are summed in 16 bits, which full-range weights would overflow.
        limit = 127 if _cpu_has("avx512_vnni") or _cpu_has("avx_vnni") else 63
        integers = torch.empty(linear.weight.shape, dtype=torch.int8)
        self.scales = torch.empty(linear.out_features)
        for start in range(0, linear.out_features, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            scaled, scales = _rotate_and_scale(linear.weight.data[rows].float(), rotation, limit)
            integers[rows], self.scales[rows] = scaled.round_(), scales[:, 0]
        self.packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self.zero_points = torch.zeros(linear.out_features, dtype=torch.long)
        self.rotation = rotation.to(dtype)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        scaled, scales = _rotate_and_scale(inputs.reshape(-1, inputs.shape[-1]), self.rotation, 127)
        unsigned = scaled.add_(_ZERO + 0.5).to(torch.uint8)  # The cast rounds down.
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned,
            1.0,
            _ZERO,
            self.packed,
            self.scales,
            self.zero_points,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        outputs.mul_(scales)
        if self.bias is not None:
            outputs.add_(self.bias)
        return outputs.to(inputs.dtype).view(*inputs.shape[:-1], -1)


def _rotate_and_scale(rows: Tensor, rotation: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Each row, rotated and brought within ±limit, and the scale that brings it back."""
    rotated = (rows.reshape(-1, _BLOCK) @ rotation).view(rows.shape).float()
    scales = rotated.abs().amax(dim=1, keepdim=True).clamp_min_(1e-12) / limit
    return rotated.div_(scales), scales


def _cpu_has(feature: str) -> bool:
    return bool(torch.cpu.get_capabilities().get(feature))
