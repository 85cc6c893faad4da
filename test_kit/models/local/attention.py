"""Attention over a paged cache, for many calls packed into one row of tokens with no padding.

transformers calls `paged_attention` in place of its own, in every layer, and passes the `ForwardPass` through to it.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, scaled_dot_product_attention

PAGE = 32  # tokens

Prefix = tuple[int, ...]  # all of a prompt, up to the end of one page


@dataclass(frozen=True)
class Lease:
    pages: list[int]
    reused: int  # how many of them, from the first, are already filled


class PageTable:
    """Who holds which page of the cache. Prompts that begin alike hold the same pages."""

    def __init__(self, size: int) -> None:
        self._blank = list(reversed(range(size)))
        self._holders: Counter[int] = Counter()
        self._page_of: dict[Prefix, int] = {}
        self._prefix_of: dict[int, Prefix] = {}
        self._idle: dict[int, None] = {}  # filled, and held by nobody; the longest idle first
        self._proven: set[int] = set()  # reused at least once, as a system prompt is and a one-off message is not
        self._most_proven = size // 2

    def lease(self, prompt: list[int], length: int) -> Lease | None:
        """Pages for `length` tokens that begin with `prompt`, or None until others are released."""
        found: list[int] = []
        for end in range(PAGE, len(prompt), PAGE):  # never the last token: its logits start the reply
            page = self._page_of.get(tuple(prompt[:end]))
            if page is None:
                break
            found.append(page)
        needed = -(-length // PAGE) - len(found)
        if needed > len(self._blank) + len(self._idle.keys() - found):
            return None
        for page in found:
            self._idle.pop(page, None)
        self._proven.update(found)
        pages = found + [self._blank.pop() if self._blank else self._evict() for _ in range(needed)]
        self._holders.update(pages)
        return Lease(pages, len(found))

    def share(self, lease: Lease, prompt: list[int]) -> None:
        """Offer the filled pages of a prompt to later calls."""
        for index in range(lease.reused, len(prompt) // PAGE):
            prefix, page = tuple(prompt[: (index + 1) * PAGE]), lease.pages[index]
            if self._page_of.setdefault(prefix, page) == page:
                self._prefix_of[page] = prefix

    def release(self, lease: Lease) -> None:
        for page in reversed(lease.pages):  # so that a prompt is evicted from its end
            self._holders[page] -= 1
            if self._holders[page]:
                continue
            if page in self._prefix_of:
                self._idle[page] = None
            else:
                self._blank.append(page)

    def _evict(self) -> int:
        page = next(iter(self._idle))
        if len(self._proven) <= self._most_proven:
            page = next((idle for idle in self._idle if idle not in self._proven), page)
        del self._idle[page]
        del self._page_of[self._prefix_of.pop(page)]
        self._proven.discard(page)
        return page


class AttentionCache:
    """Every layer's keys and values. On a CPU, a page takes no memory until it is first used."""

    def __init__(self, config: Any, dtype: torch.dtype, device: torch.device, most_bytes: int) -> None:
        layers, self.heads = config.num_hidden_layers, config.num_key_value_heads
        self.query_heads = config.num_attention_heads
        self.width = getattr(config, "head_dim", None) or config.hidden_size // self.query_heads
        self.size: int = most_bytes // (2 * layers * self.heads * self.width * PAGE * dtype.itemsize)
        self.keys = torch.empty(layers, self.size, self.heads, self.width, PAGE, dtype=dtype, device=device)
        self.values = torch.empty(layers, self.size, self.heads, PAGE, self.width, dtype=dtype, device=device)

    def clear(self, page: int) -> None:
        """Unfilled places get a weight of zero, which would not cancel a stray NaN."""
        self.keys[:, page].zero_()
        self.values[:, page].zero_()


@dataclass(frozen=True)
class Extent:
    """The positions of one call that a step computes."""

    pages: list[int]
    start: int
    end: int

    @property
    def pages_in_use(self) -> list[int]:
        return self.pages[: -(-self.end // PAGE)]


class ForwardPass:
    """One forward pass. Where to write and what to read is worked out once, for all the layers."""

    def __init__(self, cache: AttentionCache, extents: list[Extent]) -> None:
        self._cache = cache
        device = cache.keys.device
        places = [(extent.pages[at // PAGE], at) for extent in extents for at in range(extent.start, extent.end)]
        self._pages, self.positions = torch.tensor(places, device=device).unbind(1)
        self._offsets = self.positions % PAGE
        lengths = [extent.end - extent.start for extent in extents]
        self.last_tokens = torch.tensor(lengths, device=device).cumsum(0) - 1

        self._readers: list[tuple[slice | list[int], _ManyTokens | _OneTokenEach]] = []
        singles: dict[int, Extent] = {}
        for extent, length, last in zip(extents, lengths, self.last_tokens.tolist(), strict=True):
            if length == 1:
                singles[last] = extent
            else:
                self._readers.append((slice(last + 1 - length, last + 1), _ManyTokens(cache, extent)))
        if singles:
            self._readers.append((list(singles), _OneTokenEach(cache, list(singles.values()))))

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Store the new keys and values, then attend. All are shaped (tokens, heads, width)."""
        keys, values = self._cache.keys[layer], self._cache.values[layer]
        keys[self._pages, :, :, self._offsets] = key.to(keys.dtype)
        values[self._pages, :, self._offsets] = value.to(values.dtype)
        output = query.new_empty(query.shape)
        for tokens, reader in self._readers:
            output[tokens] = reader.attend(query[tokens], keys, values)
        return output


class _ManyTokens:
    """Part of one prompt: gather its pages and multiply matrices."""

    def __init__(self, cache: AttentionCache, extent: Extent) -> None:
        device = cache.keys.device
        self._pages = torch.tensor(extent.pages_in_use, device=device)
        positions = torch.arange(len(self._pages) * PAGE, device=device)
        self._future = torch.where(positions > positions[extent.start : extent.end, None], -torch.inf, 0.0)

    def attend(self, query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        shape = 1, keys.shape[1], -1, query.shape[2]
        keys = keys.index_select(0, self._pages).permute(1, 0, 3, 2).reshape(shape).to(query.dtype)
        values = values.index_select(0, self._pages).transpose(0, 1).reshape(shape).to(query.dtype)
        attended = scaled_dot_product_attention(
            query.transpose(0, 1)[None], keys, values, self._future.to(query.dtype), scale=1.0, enable_gqa=True
        )
        return attended[0].transpose(0, 1)


class _OneTokenEach:
    """The next token of many replies, read straight from their pages.

    Both products in attention are weighted sums of rows of the cache, which is what `embedding_bag` computes. It copies
    nothing, and on a CPU it runs at the speed of memory: about five times that of torch's attention for one token.
    """

    def __init__(self, cache: AttentionCache, extents: list[Extent]) -> None:
        device = cache.keys.device
        reads = [
            (call, page, extent.end - index * PAGE)
            for call, extent in enumerate(extents)
            for index, page in enumerate(extent.pages_in_use)
        ]
        self._calls, pages, filled = torch.tensor(reads, device=device).unbind(1)
        self._unfilled = torch.where(torch.arange(PAGE, device=device) >= filled[:, None, None], -torch.inf, 0.0)
        head_of_query = torch.arange(cache.query_heads, device=device) // (cache.query_heads // cache.heads)
        blocks = (pages[:, None] * cache.heads + head_of_query).view(-1, 1)
        self._key_rows = (blocks * cache.width + torch.arange(cache.width, device=device)).int()
        self._value_rows = (blocks * PAGE + torch.arange(PAGE, device=device)).int()

    def attend(self, query: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        scores = _weighted_sums(keys, self._key_rows, query.index_select(0, self._calls)).add_(self._unfilled)
        # A softmax over each call's pages, which differ in number.
        page_peaks = scores.amax(-1)
        peaks = page_peaks.new_full(query.shape[:2], -torch.inf)
        peaks.scatter_reduce_(0, self._calls[:, None].expand_as(page_peaks), page_peaks, "amax")
        weights = scores.sub_(peaks[self._calls, :, None]).exp_()
        totals = torch.zeros_like(peaks).index_add_(0, self._calls, weights.sum(-1))
        by_page = _weighted_sums(values, self._value_rows, weights)
        output = by_page.new_zeros(query.shape).index_add_(0, self._calls, by_page)
        return output.div_(totals[:, :, None]).to(query.dtype)


def _weighted_sums(table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    flat_weights = weights.to(table.dtype).reshape(rows.shape)
    sums = embedding_bag(rows, table.flatten(end_dim=-2), mode="sum", per_sample_weights=flat_weights)
    return sums.view(*weights.shape[:2], -1).float()


def paged_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: None,
    *,
    scaling: float,
    step: ForwardPass,
    **_: object,
) -> tuple[Tensor, None]:
    query, key, value = (states[0].transpose(0, 1) for states in (query * scaling, key, value))
    return step.attend(module.layer_idx, query, key, value)[None], None
