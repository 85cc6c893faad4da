"""A study with its scores: what every outcome, comparison and report is made from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from test_kit.board.posts import Board, read_board
from test_kit.board.ratings import PostVerdicts
from test_kit.files import decode
from test_kit.models.protocol import family
from test_kit.records.judgements import saved_judgements
from test_kit.records.registration import judge_scorer_name
from test_kit.records.study import KEY, Run, Study
from test_kit.scoring import keyless
from test_kit.scoring.judge import format_1
from test_kit.scoring.judge.controls import controls, failure
from test_kit.scoring.judge.questions import Hearing
from test_kit.scoring.judge.verdicts import TOPIC, Replies
from test_kit.scoring.key import Key, find_key, load_key, parse_key
from test_kit.scoring.offline import VERSION, score_run
from test_kit.scoring.score import RunScore


@dataclass(frozen=True)
class ScoredRun:
    run: Run
    score: RunScore
    key: Key | None
    constructive: Mapping[str, float] = field(default_factory=dict)  # on a board, one judge's p for each post

    @cached_property
    def board(self) -> Board | None:
        return read_board(self.run.messages)


@dataclass(frozen=True)
class ScoredStudy:
    study: Study
    key: Key | None
    runs: list[ScoredRun]
    scorer_notices: tuple[tuple[str, str, str], ...] = ()  # what to know of its judge: code, headline and text
    scorer_doubts: tuple[str, ...] = ()  # why even the registered scorer's verdict is exploratory

    @property
    def has_claims_page(self) -> bool:
        """With no key its claims were checked one by one. A board has a page of its own."""
        return not self.key and not any(run.board for run in self.runs)

    @property
    def is_screened(self) -> bool:
        """Whether its scores are the offline screen's, and not a judge's."""
        return any(run.score.scorer == VERSION for run in self.runs)


def key_of(study: Study, chosen: str | None = None) -> Key | None:
    """The key that the user chose, or else the one that the study keeps."""
    if chosen:
        return load_key(find_key(chosen))
    if KEY not in study.files:
        return None
    place = f"{study.name}/{KEY}"
    return parse_key(decode(study.files[KEY], place), place)


def score_study(study: Study, key: Key | None) -> ScoredStudy:
    """By the registered scorer. Where that is a judge with no verdicts to trust, offline, and it says why."""
    scorers = study.registration.scorers if study.registration else None
    judge = scorers and (scorers.judge or scorers.failed_judge)
    if not key:
        return score_keyless(study, judge or None)
    if not scorers or not judge:
        return score_offline(study, key)
    replies = _replies(study, judge)
    verdicts = (replies.on(Hearing(run.messages, key)) for run in study.runs)
    if (reason := failure(replies)) or scorers.failed_judge:
        why = ("judge_failed", "The judge failed its controls.", f"{judge}: {reason or 'it gave no answer'}.")
    elif any(each.unheard < len(each.hearing.hand_offs) for each in verdicts):
        return score_by(study, key, judge)
    else:
        why = ("judge_absent", "The judge has not scored these runs.", f"{judge} gave no verdict against this key.")
    notice = (*why[:2], f"{why[2]} These scores are the offline scorer's.")
    return replace(score_offline(study, key), scorer_notices=(notice,))


def score_offline(study: Study, key: Key | None) -> ScoredStudy:
    """A scorer is handed each run's messages, and nothing of its arm."""
    return (
        _with_scores(study, key, (score_run(run.messages, key) for run in study.runs)) if key else score_keyless(study)
    )


def score_keyless(study: Study, judge: str | None = None) -> ScoredStudy:
    """By the Ledger, which reads with a judge's saved replies if one is named."""
    reader = keyless.SavedReader(saved_judgements(study.files, keyless.TOPIC).get(judge, {})) if judge else None
    scorer = judge_scorer_name(judge) if judge else keyless.VERSION
    runs = [run.messages for run in study.runs]
    scores = [keyless.score_replayed(run, reader, scorer) for run in runs] if reader else keyless.score_all(runs)
    scored = _with_scores(study, None, scores)
    doubt = "With no key and no judge only sure faults are found, and labels let code be sure of more."
    if reader:
        doubt = (
            f"The judge has not yet answered for {len(reader.unasked):,} of the hand-offs." if reader.unasked else ""
        )
    return replace(scored, scorer_doubts=(doubt,) if doubt else ())


def score_by(study: Study, key: Key, judge: str) -> ScoredStudy:
    """From a judge's saved replies alone, so that it comes out the same each time, with no call and no API key."""
    hearings = [Hearing(run.messages, key) for run in study.runs]
    if judge not in saved_judgements(study.files, TOPIC):
        saved = saved_judgements(study.files, format_1.TOPIC).get(judge, {})
        return _with_scores(study, key, (format_1.run_score(hearing, saved, judge) for hearing in hearings))
    verdicts = list(map(_replies(study, judge).on, hearings))
    scored = _with_scores(study, key, (each.run_score(judge) for each in verdicts))
    notices, doubts = [], []
    if kin := kinship(study, judge):
        notices.append(("judge_kin", "The judge is not independent.", kin))
    if dropped := sum(run.score.dropped_quotes for run in scored.runs):
        text = f"{dropped:,} of them quoted words that are not in their messages."
        notices.append(("judge_misquoted", "Some of the judge's findings were dropped.", text))
    if unheard := sum(each.unheard for each, run in zip(verdicts, study.runs, strict=True) if run.complete):
        doubts.append(f"The judge has not yet answered for {unheard:,} of the hand-offs.")
    elif any(_replies(study, judge).on(control.hearing).unheard for control in controls()):
        doubts.append("The judge has not yet answered all of its controls.")
    return replace(scored, scorer_notices=tuple(notices), scorer_doubts=tuple(doubts))


def judges_of(study: Study) -> dict[str, str | None]:
    """Each judge with saved replies, and why it fails its controls if it does."""
    first = {judge: format_1.failure(saved) for judge, saved in saved_judgements(study.files, format_1.TOPIC).items()}
    return first | {judge: failure(_replies(study, judge)) for judge in saved_judgements(study.files, TOPIC)}


def kinship(study: Study, judge: str) -> str | None:
    models = {message.call.model for run in study.runs for message in run.messages if message.call}
    if family(judge) not in map(family, models):
        return None
    return f"The judge, {judge}, is of the same model family as the agents, and may share their blind spots."


def _replies(study: Study, judge: str) -> Replies:
    return Replies(saved_judgements(study.files, TOPIC).get(judge, {}).values())


def _with_scores(study: Study, key: Key | None, scores: Iterable[RunScore]) -> ScoredStudy:
    posts = PostVerdicts(study)
    runs = [ScoredRun(run, score, key, posts.on(run)) for run, score in zip(study.runs, scores, strict=True)]
    return ScoredStudy(study, key, runs)
