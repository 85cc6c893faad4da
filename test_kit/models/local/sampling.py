"""Choosing each token of one reply, and holding it to the label grammar with llguidance."""

import llguidance.hf
import torch
from llguidance import LLMatcher
from torch import Tensor

from test_kit.models.grammar import lark_grammar
from test_kit.models.local.chat import Chat
from test_kit.models.protocol import Request

TEMPERATURE = 0.7
TOP_K = 50
TOP_P = 0.9

_LOOP = 16  # a run of this many tokens, written twice, is a repeat; a label's closing note is usually shorter
_NUDGE = 0.4  # added to the logit of ending the reply, for each repeat
_MOST_NUDGE = 10.0
_WAYS_ON = ("(/", ")", "(")  # end the claim, end the note, begin the next span


class LabelGrammar:
    """The grammar, compiled once for one model's vocabulary."""

    def __init__(self, chat: Chat, vocabulary_size: int) -> None:
        size = max(vocabulary_size, len(chat.tokenizer))
        tokenizer = llguidance.hf.from_tokenizer(chat.tokenizer, n_vocab=size, eos_token=chat.end_tokens)
        self.start = LLMatcher(tokenizer, LLMatcher.grammar_from_lark(lark_grammar()), log_level=0)
        self._ways_on = [tokenizer.greedy_tokenize(text)[0] for text in _WAYS_ON]

    def restrict(self, logits: Tensor, place: LLMatcher) -> None:
        """Rule out the tokens that the grammar forbids, and give their chance to the next tag.

        A model that wants a new sentence is done with this claim. Were that chance shared among all that is allowed,
        "610." would as likely go on to "610.5" as to its closing tag.
        """
        forbidden = torch.frombuffer(bytearray(place.compute_logit_bias()), dtype=torch.uint8)[: len(logits)] == 0
        if place.is_error():  # A matcher never raises.
            raise RuntimeError(f"the label grammar failed: {place.get_error()}")
        way_on = next((token for token in self._ways_on if not forbidden[token]), None)
        if way_on is not None:
            logits[way_on] = logits[way_on].logaddexp(logits[forbidden].logsumexp(0))
        logits.masked_fill_(forbidden, -torch.inf)


class Sampler:
    """Top-k and nucleus sampling from the request's own seed.

    Small models loop. The usual repetition penalty would also punish copying a figure or a tag, which is what the kit
    measures. So no word is ever penalised: a reply that repeats itself only becomes more likely to end.
    """

    def __init__(self, request: Request, end_tokens: list[int], grammar: LabelGrammar | None = None) -> None:
        self._temperature = TEMPERATURE if request.temperature is None else request.temperature
        self._grammar = grammar
        self._place = grammar.start.deep_copy() if grammar else None
        self._end_tokens = end_tokens
        self._generator = torch.Generator()
        if request.seed is None:
            self._generator.seed()
        else:
            self._generator.manual_seed(request.seed % 2**64)
        self._written: list[int] = []
        self._runs: set[tuple[int, ...]] = set()

    def choose(self, logits: Tensor) -> int:
        """Pick the next token. Changes `logits`."""
        if self._grammar and self._place:
            self._grammar.restrict(logits, self._place)
        repeats = len(self._written) - len(self._runs)
        logits[self._end_tokens] += min(repeats * _NUDGE, _MOST_NUDGE)
        token = self._draw(logits) if self._temperature > 0 else int(logits.argmax())
        if self._place:
            self._place.consume_token(token)
        self._written.append(token)
        self._runs.add(tuple(self._written[-_LOOP:]))
        return token

    def _draw(self, logits: Tensor) -> int:
        best, tokens = logits.topk(min(TOP_K, len(logits)))
        chances = ((best - best[0]).double() / self._temperature).softmax(0)
        chances[chances.cumsum(0) - chances >= TOP_P] = 0
        return int(tokens[torch.multinomial(chances, 1, generator=self._generator)])
