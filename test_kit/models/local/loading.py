"""From a model's folder to a model that answers: choosing the device, the precision and the decoder."""

from pathlib import Path
from typing import Any

import torch
import transformers

from test_kit.errors import InputError
from test_kit.models.local import int8, settings
from test_kit.models.local.chat import Chat
from test_kit.models.local.decoders import PAGED_MODEL_TYPES, Decoder, PagedDecoder, PlainDecoder
from test_kit.models.local.download import first_line
from test_kit.models.local.engine import LocalModel
from test_kit.models.local.sampling import LabelGrammar
from test_kit.models.protocol import LOCAL_MODEL, ModelSpec


def load(spec: ModelSpec, folder: Path, chosen: settings.LocalSettings) -> LocalModel:
    device = _device(chosen.device)
    if chosen.precision == "int8" and not int8.runs_on(device):
        raise InputError(f"{settings.PRECISION} is int8, which needs an x86 CPU with AVX2 as the device. Unset it.")
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise ValueError("it has no chat template")
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        precision = chosen.precision or _default_precision(device, config.model_type)
        network = _network(folder, device, precision)
        chat = Chat(tokenizer, network.generation_config.eos_token_id)
        grammar = LabelGrammar(chat, network.config.get_text_config().vocab_size) if spec.constrained else None
        decoder = _decoder(network, precision, chosen.cache_bytes)
    except Exception as error:  # A damaged or foreign model fails in as many ways as there are libraries reading it.
        raise InputError(
            f"Cannot load {spec.model} as a chat model: {first_line(error)}\n"
            f"Choose an instruction-tuned model that fits in memory, such as {LOCAL_MODEL}. "
            f"Its files are in {folder}; if they are damaged, fetch them again."
        ) from error
    return LocalModel(f"{spec.model} ({precision})", chat, decoder, grammar)


def _network(folder: Path, device: str, precision: str) -> Any:
    dtype = torch.bfloat16 if precision == "int8" else getattr(torch, precision)
    loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, use_safetensors=True, trust_remote_code=False, output_loading_info=True
    )
    network, report = loaded
    if report["missing_keys"]:  # transformers would fill them with random numbers.
        raise ValueError(f"it lacks weights such as {min(report['missing_keys'])}")
    network.requires_grad_(False)
    if precision == "int8":
        int8.quantize(network, folder)
    return network.to(device).eval()


def _decoder(network: Any, precision: str, cache_bytes: int) -> Decoder:
    if not PagedDecoder.suits(network):
        return PlainDecoder(network)
    # Attention runs at the speed of memory, so the cache stays narrow even where the CPU computes in float32.
    return PagedDecoder(network, cache_bytes, torch.bfloat16 if precision == "int8" else None)


def _device(wanted: str | None) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted and not present[wanted]:
        raise InputError(f"{settings.DEVICE} is {wanted}, but torch finds no such device. Unset it, or set it to cpu.")
    return wanted or next(name for name in present if present[name])


def _default_precision(device: str, model_type: str) -> str:
    if device == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False):
        return "float16"
    # Other architectures may reach into a linear layer for its weights, which an int8 layer no longer has.
    return "int8" if int8.runs_on(device) and model_type in PAGED_MODEL_TYPES else "bfloat16"
