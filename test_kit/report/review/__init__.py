"""The blind review: a page of hand-offs for a person to score, and reading their answers back in."""

import random
import re
from collections import defaultdict
from pathlib import Path

from test_kit.errors import InputError
from test_kit.files import parse_record, read_bytes, write_file
from test_kit.logs.events import as_text
from test_kit.records.judgements import NUMBERED, Answers, reviews_folder, saved_answers, token
from test_kit.records.study import Run, Study
from test_kit.records.transcript import Message
from test_kit.report.pages import render_page
from test_kit.results.agreement import Agreement, agreement
from test_kit.results.outcome import KIND_TITLES
from test_kit.results.reviewed import latest_answers, read_twice
from test_kit.results.scored import ScoredStudy
from test_kit.scoring.context import KEPT_AS_A_GUESS, KINDS, context_of, in_words
from test_kit.scoring.key import Key
from test_kit.terminal import note

_HERE = Path(__file__).parent


def review_page(study: Study, key: Key, size: int, seed: int) -> bytes:
    """It is made without the scores, so that it cannot show them."""
    items = [
        {
            "token": token(run.id, message),
            "message": _shown(message),
            "context": [_shown(earlier) for earlier in context_of(message, run.messages)],
        }
        for run, message in _sample(study, size, random.Random(seed))
    ]
    if not items:
        raise InputError(f"{study.name} has no hand-off in a complete run to review. Finish the study first.")
    return render_page(
        _HERE / "review.html",
        title="Blind review",
        styles=[_HERE / "review.css"],
        scripts=[_HERE / "review.js"],
        data={"key_sha256": key.sha256, "items": items},
        key=key,
        kinds=[(kind, KIND_TITLES[kind], *meaning) for kind, meaning in KINDS.items()],
        kept_as_a_guess=KEPT_AS_A_GUESS,
        dry=study.is_dry,
    )


def _sample(study: Study, size: int, chance: random.Random) -> list[tuple[Run, Message]]:
    """As many from each group as from any other, since each group's rate is corrected by its own."""
    groups: dict[str, list[tuple[Run, Message]]] = defaultdict(list)
    for run in study.runs:
        groups[run.id.group] += [(run, m) for m in run.messages if run.complete and m.is_hand_off and m.is_answered]
    for members in groups.values():
        chance.shuffle(members)
    in_turn = sorted((pair for members in groups.values() for pair in enumerate(members)), key=lambda pair: pair[0])
    sample = [member for _, member in in_turn[:size]]
    chance.shuffle(sample)
    return sample


def _shown(message: Message) -> dict[str, str]:
    called = f"{message.source} {as_text(message.arguments)}{' (failed)' * message.failed}" if message.source else ""
    route = f"{called.strip() or message.sender} to {message.to}, round {message.round}"
    return {"route": route, "text": in_words(message.text)}


def read_answers(scored: ScoredStudy, study_path: Path, answers_path: Path) -> dict[str, Agreement]:
    """The reviewer's agreement with the scorer. The answers are kept, for the report."""
    content = read_bytes(answers_path)
    review = parse_record(Answers, content, str(answers_path))
    if unknown := {kind for kinds in review.answers.values() for kind in kinds} - KINDS.keys():
        raise InputError(f"{answers_path}: {min(unknown)!r} is no kind of finding. Save the answers from the page.")
    messages = read_twice(scored, [review])
    if not messages or len(messages) < len(review.answers):
        raise InputError(
            f"{answers_path}: {len(messages)} of its {len(review.answers)} answers are about {scored.study.name} and "
            "this key. Name the study and the key that the page was made from."
        )
    earlier, folder = saved_answers(scored.study.files), reviews_folder(study_path)
    before, after = latest_answers(scored, earlier), latest_answers(scored, [*earlier, review])
    if before == after:
        note("These answers are already kept. If you changed some, your browser saved them under another name.")
    else:
        last = max(map(int, re.findall(rf"/{NUMBERED}(\d+)", " ".join(scored.study.files))), default=0)
        write_file(folder / f"{NUMBERED}{last + 1:04}.json", content)
        changed = sum(name not in after or set(kinds) != set(after[name]) for name, kinds in before.items())
        note(f"Answers kept in {folder}: {len(after)} in all, with {changed} changed. `report` now uses them.")
    return agreement((message.scorer, message.reviewer) for message in messages)
