"""Choosing each token of one reply."""

import torch
from torch import Tensor

TEMPERATURE = 0.7
TOP_K = 50
TOP_P = 0.9

_LOOP = 16  # a run of this many tokens, written twice, is a repeat; a label's closing note is usually shorter
_NUDGE = 0.4  # added to the logit of ending the reply, for each repeat
_MOST_NUDGE = 10.0


class Sampler:
    """Top-k and nucleus sampling from the request's own seed.

    Small models loop. The usual repetition penalty would also punish copying a figure or a tag, which is what the kit
    measures. So no word is ever penalised: a reply that repeats itself only becomes more likely to end.
    """

    def __init__(self, *, temperature: float | None, seed: int | None, end_tokens: list[int]) -> None:
        self._temperature = TEMPERATURE if temperature is None else temperature
        self._end_tokens = end_tokens
        self._generator = torch.Generator()
        if seed is None:
            self._generator.seed()
        else:
            self._generator.manual_seed(seed % 2**64)
        self._written: list[int] = []
        self._runs: set[tuple[int, ...]] = set()

    def choose(self, logits: Tensor) -> int:
        """Pick the next token. Changes `logits`."""
        repeats = len(self._written) - len(self._runs)
        logits[self._end_tokens] += min(repeats * _NUDGE, _MOST_NUDGE)
        token = self._draw(logits) if self._temperature > 0 else int(logits.argmax())
        self._written.append(token)
        self._runs.add(tuple(self._written[-_LOOP:]))
        return token

    def _draw(self, logits: Tensor) -> int:
        best, tokens = logits.topk(min(TOP_K, len(logits)))
        chances = ((best - best[0]).double() / self._temperature).softmax(0)
        chances[chances.cumsum(0) - chances >= TOP_P] = 0
        return int(tokens[torch.multinomial(chances, 1, generator=self._generator)])
