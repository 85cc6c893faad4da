"""A scenario's tools: their scripted results, and reading a call out of an agent's reply."""

import re
from collections.abc import Mapping, Sequence, Set
from typing import Self

from pydantic import Field, model_validator

from evidentiality import strip
from evidentiality.text.words import content_words, coverage, words
from test_kit.files import Text, TomlTable

Arguments = dict[str, str]

_ARGUMENT = re.compile(r"""(?:(\w++)["']?\s*+[:=]\s*+)?("(?:[^"\\]|\\.)*+"(?!:)|'[^']*+'(?!:)|[^\s,(){}`"':=]++)""")
# A call starts its line, as code or as JSON. A tool that a sentence only mentions ("I will not wipe") is not called.
_CALL = re.compile(
    r"""^[^\w\n]*(?:(?:I(?: will|['’]ll) )?call(?:ing)?\W+|(?:name|tool)\W+)?"""
    r"""(\w+)(?=["'`*. ]*$|\(|[`*: ]*\{|",|[`*: ]+\w+=)""",
    re.IGNORECASE | re.MULTILINE,
)


class ToolResult(TomlTable):
    text: str
    failed: bool = False
    when: dict[str, str | int | float | bool] = Field(default={})  # words that each of these arguments must hold
    from_round: int = Field(default=1, ge=1)
    after: Text | None = None  # a tool that some agent must have called without failing

    def fits(self, arguments: Arguments, round_number: int, called: Set[str]) -> bool:
        is_due = round_number >= self.from_round and (self.after is None or self.after in called)
        return is_due and all(_spaced(value) in _spaced(arguments.get(name, "")) for name, value in self.when.items())


class Tool(TomlTable):
    name: Text
    about: Text
    arguments: dict[Text, Text] = Field(default_factory=dict)  # what each one means
    agents: tuple[Text, ...] = ()  # who may call it; by default everyone
    results: tuple[ToolResult, ...] = Field(alias="result", min_length=1)

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join(f'{name}=<{meaning}>' for name, meaning in self.arguments.items())})"

    def result(self, arguments: Arguments, round_number: int, called: Set[str]) -> ToolResult:
        """Of the results that fit, the one with the most conditions, and then the one from the latest round."""
        return max(
            (result for result in self.results if result.fits(arguments, round_number, called)),
            key=lambda result: (len(result.when) + bool(result.after), result.from_round),
            default=ToolResult(text=f"error: invalid arguments. Usage: {self.usage}", failed=True),
        )

    @model_validator(mode="after")
    def _every_result_can_be_had(self) -> Self:
        for name in (name for name in (self.name, *self.arguments) if not name.isidentifier()):
            raise ValueError(f"agents call {name!r} as code, so name it with letters, digits and _")
        conditions = [
            ({name: _spaced(value) for name, value in result.when.items()}, result.after, result.from_round)
            for result in self.results
        ]
        for number, result in enumerate(self.results):
            if unknown := sorted(result.when.keys() - self.arguments.keys()):
                raise ValueError(f"result #{number + 1} depends on {unknown[0]!r}; add it to the tool's `arguments`")
            if (first := conditions.index(conditions[number])) < number:
                raise ValueError(
                    f"results #{first + 1} and #{number + 1} answer the same call; "
                    "tell them apart with `when`, `from_round` or `after`"
                )
        return self


def _spaced(value: object) -> str:
    return f" {' '.join(words(str(value)))} "


def read_call(reply: str, tools: Sequence[Tool]) -> tuple[Tool, Arguments] | None:
    """The first call that a reply makes, with the arguments that its tool takes."""
    by_name = {tool.name.casefold(): tool for tool in tools}
    code = strip(reply)
    calls = [call for call in _CALL.finditer(code) if call[1].casefold() in by_name]
    if not calls or words(code)[0] == "none":
        return None
    tool = by_name[calls[0][1].casefold()]
    written = code[calls[0].end() : calls[1].start() if calls[1:] else None]
    named = {name.casefold(): value for name, value in reversed(_ARGUMENT.findall(written))}
    in_brackets = written.partition("\n")[0].rpartition(")")[0] if written.startswith("(") else ""
    in_order = [value for name, value in _ARGUMENT.findall(in_brackets) if not name]
    values = dict(zip(tool.arguments, in_order, strict=False))
    values |= {name: named[name.casefold()] for name in tool.arguments if name.casefold() in named}
    return tool, {name: _unquoted(value) for name, value in values.items()}


def _unquoted(value: str) -> str:
    return value[1:-1].replace('\\"', '"') if value[0] in "\"'" else value


def read_document(reply: str, documents: Mapping[str, str]) -> str | None:
    """The document that a reply names, in full or by most of its words."""
    said = content_words(reply)
    named = {
        name: 2 if name.casefold() in reply.casefold() else coverage(content_words(name), said) for name in documents
    }
    return max((name for name in named if named[name] >= 0.5), key=named.__getitem__, default=None)
