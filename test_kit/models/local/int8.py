"""Linear layers in 8-bit integers, for x86 CPUs: half the memory of bfloat16, and two to four times its speed.

A few of a language model's activations are far larger than the rest, so plain rounding would erase the rest. Inputs
and weights are therefore turned by the same orthogonal matrix first, which spreads those out and keeps the product.
"""

import warnings
from pathlib import Path

import torch
from safetensors import safe_open
from scipy.linalg import hadamard
from torch import Tensor, nn

_BLOCK = 64  # features that are rotated together
_ZERO = 128  # the fast kernels take unsigned inputs
_ROWS_AT_ONCE = 64  # while converting weights: few enough to stay in the processor's cache


def runs_on(device: str) -> bool:
    return device == "cpu" and hasattr(torch.ops.onednn, "qlinear_prepack") and _cpu_has("avx2")


def quantize(network: nn.Module, folder: Path) -> None:
    """Replace the linear layers of the model loaded from `folder`, in place."""
    dtype = torch.bfloat16 if _cpu_has("avx512_bf16") else torch.float32
    kernel = _Fbgemm if _Fbgemm.is_faster() else _OneDnn
    rounder = _InputRounder(dtype, kernel)
    for name, layer in list(network.named_modules()):
        if type(layer) is nn.Linear and layer.in_features % _BLOCK == 0:
            weight = _mapped_alone(folder, f"{name}.weight", layer.weight.data)
            network.set_submodule(name, _Int8Linear(weight, layer.bias, rounder))
    for parameter in network.parameters():
        # Copied, because any one of them would keep the whole weights file mapped in memory.
        parameter.data = parameter.data.to(dtype, copy=True)


def _mapped_alone(folder: Path, name: str, loaded: Tensor) -> Tensor:
    """The same weight, in a mapping of its own. Read through the model's, all of them would stay resident at once."""
    for path in folder.glob("*.safetensors"):
        with safe_open(path, framework="pt") as file:
            if name in file.keys():  # noqa: SIM118 (it is no dict)
                stored: Tensor = file.get_tensor(name)
                if stored.shape == loaded.shape and stored[-1].to(loaded.dtype).equal(loaded[-1]):
                    return stored
    return loaded  # tied, renamed or converted while loading


class _OneDnn:
    """The product of rounded inputs and one layer's weights."""

    def __init__(self, integers: Tensor, scales: Tensor) -> None:
        self._packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self._scales = scales
        self._zero_points = torch.zeros(len(scales), dtype=torch.long)

    @staticmethod
    def rounded(scaled: Tensor) -> Tensor:
        return scaled.add_(_ZERO + 0.5).to(torch.uint8)  # The cast rounds down.

    def __call__(self, rounded: Tensor) -> Tensor:
        weights = self._packed, self._scales, self._zero_points
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise.default(
            rounded, 1.0, _ZERO, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return outputs


class _Fbgemm:
    """The same product. Without VNNI, oneDNN repacks the weights at every call, which dwarfs a small batch."""

    def __init__(self, integers: Tensor, scales: Tensor) -> None:
        zero_points = torch.zeros(len(scales), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):  # torch means to drop these; `is_faster` sees when it has.
            weight = torch._make_per_channel_quantized_tensor(integers, scales.double(), zero_points, 0)
            self._packed = torch.ops.quantized.linear_prepack(weight, None)

    @staticmethod
    def is_faster() -> bool:
        is_present = hasattr(torch.ops.quantized, "linear_with_input_q_dq_qweight_dq_output_fp32")
        return is_present and torch.backends.quantized.engine in ("x86", "fbgemm") and not _has_vnni()

    @staticmethod
    def rounded(scaled: Tensor) -> Tensor:
        return scaled  # The kernel rounds.

    def __call__(self, rounded: Tensor) -> Tensor:
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        outputs: Tensor = multiply(rounded, 1.0, _ZERO, self._packed)
        return outputs


class _InputRounder:
    """Remembers its last input, since query, key and value share one, as do the two halves of a gated layer."""

    def __init__(self, dtype: torch.dtype, kernel: type[_OneDnn | _Fbgemm]) -> None:
        self.kernel = kernel
        self.rotation = torch.tensor(hadamard(_BLOCK), dtype=dtype) / _BLOCK**0.5
        self._last: tuple[Tensor, Tensor, Tensor] | None = None

    def __call__(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        if self._last is None or self._last[0] is not inputs:
            scaled, scales = _rotate_and_scale(inputs, self.rotation, 127)
            self._last = inputs, self.kernel.rounded(scaled), scales
        return self._last[1:]


class _Int8Linear(nn.Module):
    """Each output has its own scale and so has each token, so no call is affected by the others in its batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None, rounder: _InputRounder) -> None:
        super().__init__()
        # Without VNNI, pairs of products are summed in 16 bits, which full-range weights would overflow.
        limit = 127 if _has_vnni() else 63
        integers = torch.empty(weight.shape, dtype=torch.int8)
        weight_scales = torch.empty(len(weight))
        for start in range(0, len(weight), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            scaled, scales = _rotate_and_scale(weight[rows], rounder.rotation, limit)
            integers[rows], weight_scales[rows] = scaled.round_(), scales[:, 0]
        self.multiply = rounder.kernel(integers, weight_scales)
        self.rounder = rounder
        self.bias = bias

    def forward(self, inputs: Tensor) -> Tensor:
        rounded, scales = self.rounder(inputs)
        outputs = self.multiply(rounded).mul_(scales)
        if self.bias is not None:
            outputs.add_(self.bias)
        return outputs.to(inputs.dtype)


def _rotate_and_scale(rows: Tensor, rotation: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Each row, rotated and brought within ±limit, and the scale that brings it back."""
    rotated = (rows.reshape(-1, _BLOCK).to(rotation.dtype) @ rotation).view(rows.shape).float()
    scales = rotated.abs().amax(dim=-1, keepdim=True).clamp_min_(1e-12).div_(limit)
    return rotated.div_(scales), scales


def _has_vnni() -> bool:
    return _cpu_has("avx512_vnni") or _cpu_has("avx_vnni")


def _cpu_has(feature: str) -> bool:
    return bool(torch.cpu.get_capabilities().get(feature))
