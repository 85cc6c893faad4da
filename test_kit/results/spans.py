"""The labelled spans of a message, parsed once for all the outcomes of its run."""

from collections.abc import Sequence
from functools import lru_cache

from evidentiality import Span, TextTooLongError, parse


@lru_cache(maxsize=512)
def spans_in(text: str) -> Sequence[Span]:
    try:
        return parse(text).spans
    except TextTooLongError:
        return ()
