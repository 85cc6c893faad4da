"""Noticing what a server got wrong and did not mention."""

import re
from dataclasses import replace

from test_kit.models.protocol import Reply, Request

_FEWEST_TOKENS_A_WORD = 0.9  # English takes about 1.3, and no common tokenizer gets under 1
_FEWEST_WORDS_TO_TELL = 50
# Looser than the grammar: spans with nothing bare between them, the last of which may be cut short.
_FORCED_FORM = re.compile(r"(\([umg]\)[^()]*\(/[^()]*\)[.,;\s]*)*(\(([umg](\)[^()]*(\([^()]*)?)?)?)?")


def unread_prompt_warnings(request: Request, reply: Reply) -> tuple[str, ...]:
    words = len(request.system.split()) + len(request.prompt.split())
    if words < _FEWEST_WORDS_TO_TELL or not reply.input_tokens or reply.input_tokens >= words * _FEWEST_TOKENS_A_WORD:
        return ()
    return ("The server counted too few tokens to have read the whole prompt. Raise its context length.",)


def held_to_grammar(reply: Reply) -> Reply:
    """Drop the span that a truncated reply left open, or warn that the grammar cannot have been applied."""
    from evidentiality import parse
    from test_kit.models.grammar import whole_spans

    if not reply.text or reply.stop == "refused":
        return reply
    text = whole_spans(reply.text) if reply.stop == "truncated" else reply.text
    if _FORCED_FORM.fullmatch(reply.text) and not parse(text).problems:
        return replace(reply, text=text)
    ignored = "The server ignored the label grammar, so this reply was not forced. Check --grammar-server."
    return replace(reply, warnings=(*reply.warnings, ignored))
