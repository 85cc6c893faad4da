"""Between text and tokens, through the model's own chat template."""

import re
import uuid
from typing import Any

from jinja2 import TemplateError


class Chat:
    def __init__(self, tokenizer: Any, end_tokens: int | list[int] | None) -> None:
        self.tokenizer = tokenizer
        ends = end_tokens if isinstance(end_tokens, list) else [end_tokens]
        self.end_tokens: list[int] = sorted({*ends, tokenizer.eos_token_id} - {None})
        special = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        self._special = re.compile("|".join(map(re.escape, sorted(special, key=len, reverse=True))) or "(?!)")

    def encode(self, system: str, prompt: str) -> list[int]:
        """Only the template may write control tokens: `<|im_end|>` in a message is spelt out, and ends no turn."""
        marker = uuid.uuid4().hex
        spelt_out: list[str] = []

        def set_aside(match: re.Match[str]) -> str:
            spelt_out.append(match[0])
            return marker

        system, prompt = (self._special.sub(set_aside, _without_surrogates(text)) for text in (system, prompt))
        first, *pieces = self._render(system, prompt).split(marker)
        tokens: list[int] = self.tokenizer.encode(first, add_special_tokens=False, verbose=False)
        for special, piece in zip(spelt_out, pieces, strict=True):
            tokens += self.tokenizer.encode(special, add_special_tokens=False, split_special_tokens=True)
            tokens += self.tokenizer.encode(piece, add_special_tokens=False, verbose=False)
        return tokens

    def decode(self, tokens: list[int]) -> str:
        text: str = self.tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return text

    def _render(self, system: str, prompt: str) -> str:
        try:
            return self._apply_template({"system": system, "user": prompt})
        except TemplateError:  # Some templates have no system role.
            return self._apply_template({"user": f"{system}\n\n{prompt}"})

    def _apply_template(self, turns: dict[str, str]) -> str:
        messages = [{"role": role, "content": content} for role, content in turns.items()]
        text: str = self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return text


def _without_surrogates(text: str) -> str:
    return text.encode("utf-8", errors="replace").decode("utf-8")
