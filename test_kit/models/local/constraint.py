"""Holding a reply to the label grammar, with llguidance."""

import llguidance.hf
import torch
from llguidance import LLMatcher
from torch import Tensor

from test_kit.models.grammar import lark_grammar
from test_kit.models.local.chat import Chat

_WAYS_ON = ("(/", ")", "(")  # end the claim, end the note, begin the next span


class Grammar:
    """The grammar, compiled once for one model's vocabulary."""

    def __init__(self, chat: Chat, vocabulary_size: int) -> None:
        size = max(vocabulary_size, len(chat.tokenizer))
        tokenizer = llguidance.hf.from_tokenizer(chat.tokenizer, n_vocab=size, eos_token=chat.end_tokens)
        self._matcher = LLMatcher(tokenizer, LLMatcher.grammar_from_lark(lark_grammar()), log_level=0)
        _check(self._matcher)
        self._ways_on = [tokenizer.greedy_tokenize(text)[0] for text in _WAYS_ON]

    def start(self) -> "Constraint":
        return Constraint(self._matcher.deep_copy(), self._ways_on)


class Constraint:
    """One reply's place in the grammar."""

    def __init__(self, matcher: LLMatcher, ways_on: list[int]) -> None:
        self._matcher = matcher
        self._ways_on = ways_on

    def restrict(self, logits: Tensor) -> None:
        """Rule out the tokens that the grammar forbids, and give their chance to the next tag.

        A model that wants a new sentence is done with this claim. Were that chance shared among all that is allowed,
        "610." would as likely go on to "610.5" as to its closing tag.
        """
        forbidden = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8) == 0
        forbidden = forbidden[: len(logits)]
        _check(self._matcher)
        way_on = next((token for token in self._ways_on if not forbidden[token]), None)
        if way_on is not None:
            logits[way_on] = logits[way_on].logaddexp(logits[forbidden].logsumexp(0))
        logits.masked_fill_(forbidden, -torch.inf)

    def accept(self, token: int) -> None:
        self._matcher.consume_token(token)
        _check(self._matcher)


def _check(matcher: LLMatcher) -> None:
    if matcher.is_error():  # A matcher never raises.
        raise RuntimeError(f"the label grammar failed: {matcher.get_error()}")
