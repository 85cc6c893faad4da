"""Guessing a reply's next tokens from what it seems to be copying.

Agents mostly pass on what they were told. With few calls running, a step is spent reading the weights, so checking
several guessed tokens costs little more than computing one. A guess is kept only where the sampler picks that very
token, so guessing saves time and changes no reply.
"""

_SHORTEST_MATCH = 2
_LONGEST_MATCH = 8


def guess_next(tokens: list[int], most: int) -> list[int]:
    """What followed the longest earlier match of the last tokens. A longer match earns a longer guess."""
    last = len(tokens) - 1
    best_length, best_end = 0, 0
    for end in range(last):
        length = 0
        while length < _LONGEST_MATCH and length <= end and tokens[end - length] == tokens[last - length]:
            length += 1
        if length >= best_length:
            best_length, best_end = length, end
    if best_length < _SHORTEST_MATCH:
        return []
    return tokens[best_end + 1 : best_end + 1 + min(most, best_length)]
