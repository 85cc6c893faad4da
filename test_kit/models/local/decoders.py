"""Two ways to get next-token logits from a transformers model: a fast one, and one that suits any model."""

import sys
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor
from transformers import AttentionInterface

from test_kit.models.local.attention import Cache, Extent, Step, paged_attention
from test_kit.models.local.pages import PAGE, Lease, PageTable

# Architectures in which tokens meet only through plain causal attention. The tests compare each with transformers' own.
PAGED_MODEL_TYPES = ("granite", "llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3")


@dataclass(eq=False)
class Sequence:
    """One call's tokens. Its reply is appended to `tokens` as it is written."""

    prompt: list[int]
    tokens: list[int]
    computed: int  # how many of the tokens the model has seen


class Decoder(Protocol):
    window: int  # the model's limit on prompt plus reply
    capacity: int  # the cache's

    def open(self, prompt: list[int], length: int) -> Sequence | None:
        """Reserve room for `length` tokens, or return None until other sequences are closed."""

    def advance(self, counts: dict[Sequence, int]) -> Tensor:
        """Compute so many more tokens of each sequence. Returns a row of logits for the last token of each."""

    def close(self, sequence: Sequence) -> None: ...


class PagedDecoder:
    """All sequences in one forward pass, with the beginnings that they share computed and stored once."""

    @staticmethod
    def suits(network: Any) -> bool:
        return network.config.model_type in PAGED_MODEL_TYPES and not getattr(network.config, "sliding_window", None)

    def __init__(self, network: Any, cache_bytes: int) -> None:
        AttentionInterface.register("evidentiality", paged_attention)
        network.set_attn_implementation("evidentiality")
        self._network = network
        self._cache = Cache(network.config, network.dtype, network.device, cache_bytes)
        self._table = PageTable(self._cache.size)
        self._leases: dict[Sequence, Lease] = {}
        self.window = _window(network)
        self.capacity = self._cache.size * PAGE

    def open(self, prompt: list[int], length: int) -> Sequence | None:
        lease = self._table.lease(prompt, length)
        if lease is None:
            return None
        sequence = Sequence(prompt, list(prompt), computed=lease.reused * PAGE)
        self._leases[sequence] = lease
        return sequence

    def advance(self, counts: dict[Sequence, int]) -> Tensor:
        extents, tokens = [], []
        for sequence, count in counts.items():
            extent = Extent(self._leases[sequence].pages, sequence.computed, sequence.computed + count)
            if begun := extent.pages_in_use[-(-extent.start // PAGE) :]:
                self._cache.clear(begun)
            extents.append(extent)
            tokens += sequence.tokens[extent.start : extent.end]
        step = Step(self._cache, extents)
        logits: Tensor = self._network(
            input_ids=torch.tensor([tokens], device=self._network.device),
            position_ids=step.positions[None],
            logits_to_keep=step.last_tokens,
            use_cache=False,
            step=step,
        ).logits[0]
        for sequence, count in counts.items():
            sequence.computed += count
            if sequence.computed == len(sequence.prompt):
                self._table.share(self._leases[sequence], sequence.prompt)
        return logits

    def close(self, sequence: Sequence) -> None:
        self._table.release(self._leases.pop(sequence))


class PlainDecoder:
    """One sequence at a time, with the model's own attention and cache."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self._cache = None
        self._busy = False
        self.window = self.capacity = _window(network)

    def open(self, prompt: list[int], length: int) -> Sequence | None:
        if self._busy:
            return None
        self._busy = True
        return Sequence(prompt, list(prompt), computed=0)

    def advance(self, counts: dict[Sequence, int]) -> Tensor:
        [(sequence, count)] = counts.items()
        tokens = torch.tensor([sequence.tokens[sequence.computed :][:count]], device=self._network.device)
        output = self._network(input_ids=tokens, cache=self._cache, use_cache=True, logits_to_keep=1)
        self._cache = output.cache
        sequence.computed += count
        logits: Tensor = output.logits[:, -1]
        return logits

    def close(self, sequence: Sequence) -> None:
        self._cache, self._busy = None, False


def _window(network: Any) -> int:
    return getattr(network.config.get_text_config(), "max_position_embeddings", sys.maxsize)
