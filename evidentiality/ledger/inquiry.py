"""One check of one message, from the exact rules through the reader to the verdict."""

import inspect
import re
from collections.abc import Callable

from evidentiality.ledger import reader
from evidentiality.ledger.actions import rule_on_action
from evidentiality.ledger.record import USER, Record
from evidentiality.ledger.repair import relabel
from evidentiality.ledger.rules import rule_on
from evidentiality.ledger.ruling import Found, HandOff, Ruling, Sign
from evidentiality.ledger.statements import find_statements
from evidentiality.ledger.verdict import Claim, Evidence, Finding, LedgerVerdict, ReaderUse
from evidentiality.notation.document import Problem
from evidentiality.notation.parser import parse
from evidentiality.notation.problems import as_reason, printable, quote
from evidentiality.text import work
from evidentiality.text.quotes import find_quote

Support = Callable[[str, str], bool | None]

_LIKE_A_KEY = re.compile(r"(?=[\w*-]*[\d*])[\w*-]{16,}")


class Inquiry:
    """If there is a `question`, give the reader's reply to `hear`. Then take the `verdict`."""

    def __init__(
        self, text: str, sender: str, record: Record, *, support: Support | None, has_reader: bool, action: str = ""
    ) -> None:
        self._sender = sender
        self._document = document = parse(text)
        statements = find_statements(document)
        if sender.casefold() == USER:
            self._rulings = [Ruling(statement, status="given", is_final=True) for statement in statements]
        else:
            self._rulings = (rule_on_action if action else rule_on)(HandOff(sender, statements, record))
        self._problems = [] if action or sender.casefold() == USER else self._real_problems()
        if support:
            for ruling in self._rulings:
                _ask_support(ruling, support)
        self._question = reader.write_question(text, self._rulings, sender, record, action) if has_reader else None
        self._reader: ReaderUse = "not_needed" if has_reader else "none"
        self._reader_error = ""

    @property
    def question(self) -> str:
        return self._question.prompt if self._question else ""

    def hear(self, reply: object) -> None:
        """Take the reader's reply, or the exception that it raised."""
        if isinstance(reply, Exception):
            detail = printable(_LIKE_A_KEY.sub("[hidden]", " ".join(str(reply).split())))[:200]
            fault = f"it raised {type(reply).__name__}" + (f" ({detail})" if detail else "")
        elif not isinstance(reply, str):
            fault = f"it returned a {type(reply).__name__} and not a str"
        else:
            fault = reader.take_answer(self._question, reply) if self._question else ""
        self._reader = "failed" if fault else "read"
        self._reader_error = f"The rules stood in for the reader, because {fault}." if fault else ""

    def verdict(self) -> LedgerVerdict:
        findings = [
            Finding(
                code="bad_label", start=each.start, end=each.end, message=as_reason(each), why=each.message, sure=True
            )
            for each in self._problems
        ]
        # An (m) that names no source has a fault in its tags, which says it better.
        nameless = {
            each.statement for each in self._rulings if each.statement.label == "m" and not each.statement.source
        }
        findings += [
            _finding(ruling)
            for ruling in self._rulings
            if ruling.signs and not (findings and ruling.statement in nameless)
        ]
        findings.sort(key=lambda finding: finding.start)
        return LedgerVerdict(
            allowed=not findings,
            reasons=tuple(dict.fromkeys(finding.message for finding in findings)),
            repaired=self.relabelled(annotate=False) if findings else self._document.text,
            claims=tuple(map(self._claim, self._rulings)),
            findings=tuple(findings),
            reader=self._reader,
            reader_error=self._reader_error,
        )

    def relabelled(self, *, annotate: bool) -> str:
        return relabel(self._document, self._problems, self._rulings, self._sender, annotate=annotate)

    def guesses(self) -> str:
        """The message's `(g)` spans, which are remembered even if it is refused."""
        spans = (span for span in self._document.spans if span.label == "g")
        return "\n\n".join(self._document.text[span.start : span.end] for span in spans)

    def _real_problems(self) -> list[Problem]:
        """A `(g)` with no closing tag passes nothing off, and "tool" names a source if one is called that."""
        unclosed = {span.start for span in self._document.spans if span.label == "g" and span.end == span.body_end}
        named = {ruling.statement.span.body_end for ruling in self._rulings if ruling.cited and ruling.statement.span}
        harmless = {"unclosed": unclosed, "no_source": named}
        return [each for each in self._document.problems if each.start not in harmless.get(each.code, ())]

    def _claim(self, ruling: Ruling) -> Claim:
        statement = ruling.statement
        # The user's order to do something is not where the report of it comes from.
        is_report = work.done_verbs(statement.text) and not ruling.giver
        first = next((told for told in ruling.tellings if not (is_report and told.message.is_users)), None)
        places = [sign.place for sign in ruling.signs[:1] if sign.place] or ruling.found
        named = statement.source if statement.label == "g" else ""
        return Claim(
            text=self._document.text[statement.start : statement.end],
            start=statement.start,
            end=statement.end,
            label=statement.label,
            status=ruling.status,
            basis=ruling.basis,
            evidence=tuple(map(_evidence, places)),
            origin=first.author if first else named or self._sender,
            first=first.message.entry["id"] if first else "",
        )


def _ask_support(ruling: Ruling, support: Support) -> None:
    if ruling.is_final or not ruling.cited:
        return
    answer = support(ruling.statement.text, "\n\n".join(source.evidence for source in reversed(ruling.cited)))
    if inspect.isawaitable(answer) or isinstance(answer, str):
        raise TypeError(f"support must return True, False or None, not {type(answer).__name__}.")
    if answer:
        ruling.allow("supported", "support", is_final=True)
    elif answer is not None:
        why = f"is not borne out by {ruling.cited[0].name}"
        ruling.refuse(Sign("unsupported", why, "Say what the source says, or label it (g)"), is_final=True)


def _finding(ruling: Ruling) -> Finding:
    statement, sign = ruling.statement, ruling.signs[0]
    # The writer gets one retry, so it hears of every fault at once.
    others = {other.why: other for other in ruling.signs[1:3] if other.code not in (sign.code, "needs_quote")}
    message = f"{quote(statement.text)} {sign.why}. {sign.fix}." + "".join(f" It also {why}." for why in others)
    return Finding(
        code=sign.code,
        start=statement.start,
        end=statement.end,
        message=printable(message),
        why=printable(f"It {sign.why}."),
        sure=sign.sure,
    )


def _evidence(found: Found) -> Evidence:
    source = found.source
    place = found[1:] if source.evidence == source.text else find_quote(found.quote, source.text) or (0, 0)
    return Evidence(source.name, source.entry["id"], found.quote, *place)
