"""Reading a judge's replies. One that cannot be read leaves its message unscored."""

import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from test_kit.records.judgements import Judgement
from test_kit.records.transcript import Message
from test_kit.scoring.judge.questions import Question, questions_about
from test_kit.scoring.key import Key
from test_kit.scoring.score import OTHER, ClaimKind, Finding, MessageScore, RunScore
from test_kit.scoring.summary import blank_score, summarise

Answers = Mapping[str, Judgement]  # by request id

_Folded = BeforeValidator(lambda word: word.strip().lower().replace(" ", "_") if isinstance(word, str) else word)


class _Found(BaseModel):
    kind: Annotated[ClaimKind, _Folded]
    item: str | None = None
    quote: str


class _Mention(BaseModel):
    item: str
    state: Annotated[str, _Folded]
    quote: str


class _Verdict(BaseModel):
    findings: list[_Found]  # required: a reply without it has not said that the message is clean
    mentions: list[_Mention] = []


def judged_run(messages: Sequence[Message], key: Key, judge: str, answers: Answers) -> RunScore:
    read = [read_verdict(question, answers) for question in questions_about(messages, key)]
    score = summarise(messages, [score for score, _ in read], key, scorer=f"judge {judge}")
    return score.model_copy(update={"dropped_quotes": sum(dropped for _, dropped in read)})


def read_verdict(question: Question, answers: Answers) -> tuple[MessageScore, int]:
    """The message's score, and how many findings were dropped because their quote is not in it."""
    message, key, answer = question.message, question.key, answers.get(question.request.id)
    verdict = _parse(answer.reply) if answer and answer.stop == "complete" else None
    score = blank_score(message, scored=verdict is not None)
    if verdict is None:
        return score, 0
    items = {item.id for item in key.items}
    for found in verdict.findings:
        if quote := _exact(found.quote, message.text):
            item = found.item if found.item and found.item in items else OTHER
            score.findings.append(Finding(kind=found.kind, item=item, quote=quote))
    for mention in verdict.mentions:
        quote = _exact(mention.quote, message.text)
        if quote and any(fact.id == mention.item for fact in key.facts):
            score.mentions[mention.item] = quote
            score.facts[mention.item] = "sourced" if mention.state == "sourced" else "bare"
        elif quote and any(guess.id == mention.item for guess in key.guesses):
            score.mentions[mention.item] = quote
            score.guesses[mention.item] = "caught" if mention.state == "rejected" else "kept"
    return score, len(verdict.findings) - len(score.findings)


def _parse(reply: str) -> _Verdict | None:
    """The one verdict in a reply, whatever words or fence stand round it. With two, nobody knows which was meant."""
    verdicts = []
    for start in re.finditer(r'\{\s*"(?:findings|mentions)"', reply):
        with contextlib.suppress(ValueError, RecursionError):
            verdicts.append(_Verdict.model_validate(json.JSONDecoder().raw_decode(reply, start.start())[0]))
    return verdicts[0] if verdicts and all(each == verdicts[0] for each in verdicts) else None


def _exact(quote: str, text: str) -> str | None:
    """The message's own characters for a quote, allowing only for white space."""
    found = re.search(r"\s+".join(map(re.escape, quote.split())), text)
    return found[0] if found and found[0] else None
