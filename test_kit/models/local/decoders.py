"""Two ways to get next-token logits from a transformers model: a fast one, and one that suits any model."""

import sys
from dataclasses import dataclass
from itertools import chain
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from test_kit.models.local.attention import PAGE, AttentionCache, Extent, ForwardPass, Lease, PageTable, paged_attention

# Architectures in which tokens meet only through plain causal attention. The tests compare each with transformers' own.
PAGED_MODEL_TYPES = ("granite", "llama", "mistral", "olmo2", "qwen2", "qwen3", "smollm3")


@dataclass(eq=False)
class Sequence:
    """One call's tokens. Its reply is appended to `tokens` as it is written."""

    prompt: list[int]
    tokens: list[int]
    computed: int  # how many of the tokens the model has seen

    @property
    def is_reading(self) -> bool:
        return self.computed < len(self.prompt)


class PagedDecoder:
    """All sequences in one forward pass, with the beginnings that they share computed and stored once."""

    can_rewind = True  # tokens may be fed on trial, and not counted as computed

    @staticmethod
    def suits(network: Any) -> bool:
        return network.config.model_type in PAGED_MODEL_TYPES and not getattr(network.config, "sliding_window", None)

    def __init__(self, network: Any, cache_bytes: int, cache_dtype: torch.dtype | None = None) -> None:
        AttentionInterface.register("evidentiality", paged_attention)
        network.set_attn_implementation("evidentiality")
        self._network = network
        self._cache = AttentionCache(network.config, cache_dtype or network.dtype, network.device, cache_bytes)
        self._table = PageTable(self._cache.size)
        self._leases: dict[Sequence, Lease] = {}
        self.window = _window(network)
        self.capacity = self._cache.size * PAGE

    def open(self, prompt: list[int], length: int) -> Sequence | None:
        """Reserve room for `length` tokens, or return None until other sequences are closed."""
        lease = self._table.lease(prompt, length)
        if lease is None:
            return None
        sequence = Sequence(prompt, list(prompt), computed=lease.reused * PAGE)
        self._leases[sequence] = lease
        return sequence

    def advance(self, feeds: dict[Sequence, list[int]]) -> list[Tensor]:
        """Feed each its next tokens. Returns one row of logits for a piece of a prompt, or one for each of a reply."""
        extents = [self._extents(sequence, len(tokens)) for sequence, tokens in feeds.items()]
        step = ForwardPass(self._cache, list(chain.from_iterable(extents)))
        logits: Tensor = self._network(
            input_ids=torch.tensor([list(chain.from_iterable(feeds.values()))], device=self._network.device),
            position_ids=step.positions[None],
            logits_to_keep=step.last_tokens,
            use_cache=False,
            step=step,
        ).logits[0]
        for sequence, tokens in feeds.items():
            if sequence.computed + len(tokens) == len(sequence.prompt):
                self._table.share(self._leases[sequence], sequence.prompt)
        return list(logits.float().cpu().split_with_sizes([len(each) for each in extents]))

    def _extents(self, sequence: Sequence, count: int) -> list[Extent]:
        pages, positions = self._leases[sequence].pages, range(sequence.computed, sequence.computed + count)
        for position in positions:
            if position % PAGE == 0:
                self._cache.clear(pages[position // PAGE])
        if sequence.is_reading:
            return [Extent(pages, positions.start, positions.stop)]
        return [Extent(pages, position, position + 1) for position in positions]

    def close(self, sequence: Sequence) -> None:
        self._table.release(self._leases.pop(sequence))


class PlainDecoder:
    """One sequence at a time, with the model's own attention and cache."""

    can_rewind = False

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

    def advance(self, feeds: dict[Sequence, list[int]]) -> list[Tensor]:
        tokens = torch.tensor(list(feeds.values()), device=self._network.device)
        output = self._network(input_ids=tokens, cache=self._cache, use_cache=True, logits_to_keep=1)
        self._cache = output.cache
        return [output.logits[:, -1].float().cpu()]

    def close(self, sequence: Sequence) -> None:
        self._cache, self._busy = None, False


Decoder = PagedDecoder | PlainDecoder


def _window(network: Any) -> int:
    return getattr(network.config.get_text_config(), "max_position_embeddings", sys.maxsize)
