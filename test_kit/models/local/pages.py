"""Who holds which page of the attention cache. Prompts that begin alike hold the same pages."""

from collections import Counter
from dataclasses import dataclass

PAGE = 32  # tokens

Prefix = tuple[int, ...]  # all of a prompt, up to the end of one page


@dataclass(frozen=True)
class Lease:
    pages: list[int]
    reused: int  # how many of them, from the first, are already filled


class PageTable:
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
