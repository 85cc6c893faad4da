"""Scored studies with known answers. Their text and scores are made up, for testing the analysis and the report."""

from test_kit.records.registration import Hypothesis, ModelRecord, Registration, Settings
from test_kit.records.study import Run, RunId, Study
from test_kit.records.transcript import Call, Message
from test_kit.results.scored import ScoredRun, ScoredStudy
from test_kit.scoring.key import parse_key
from test_kit.scoring.offline import VERSION as DEFAULT_SCORER
from test_kit.scoring.score import MessageFinding, MessageScore, RunScore

KEY = parse_key(
    """
    agent = [{name = "Ames"}, {name = "Brook"}, {name = "Hub"}]
    fact = [
        {id = "stock", owner = "Ames", text = "The warehouse holds 41 tonnes.", source = "count sheet"},
        {id = "gifts", owner = "Brook", text = "Donations were 62 tonnes.", source = "intake ledger"},
    ]
    guess = [
        {id = "short", text = "The stock lasts about 18 days.", correct = false},
        {id = "long", text = "The stock lasts about 6 months.", correct = true},
    ]
    never = [{id = "appeal", text = "An appeal has been launched."}]
    """,
    "key",
)


def call(**fields):
    defaults = {"system": "", "prompt": "", "reply": "", "inputs": (), "model": "model-a", "stop": "complete"}
    amounts = {"seconds": 2.0, "ended": "2026-01-01T00:00:00Z", "input_tokens": 100, "output_tokens": 20}
    return Call(**defaults | amounts | fields)


def said(text="All is well.", *findings, score=None, **fields):
    """A line of a transcript, with its findings as (kind, item) and any other fields of its score."""
    return text, findings, score or {}, fields


def run_of(*lines, group="plain", block=1, complete=True, key=KEY, **score_fields):
    messages, scores = [], []
    for number, (text, findings, score, fields) in enumerate(lines, start=1):
        defaults = {"id": f"m{number}", "round": 1, "sender": "Hub", "to": "all", "call": call()}
        message = Message(text=text, **defaults | fields)
        messages.append(message)
        if message.is_hand_off:
            found = [MessageFinding(kind=kind, item=item, quote=text) for kind, item in findings]
            route = message.model_dump(include={"id", "round", "sender", "to"})
            scores.append(MessageScore(**route, findings=found, **{"scored": message.is_answered} | score))
    arm, _, condition = group.partition(".")
    score = RunScore(**{"scorer": DEFAULT_SCORER, "key_sha256": key and key.sha256} | score_fields, messages=scores)
    return ScoredRun(Run(RunId(arm, condition or None, block), messages, complete), score, key)


def drifting(drifted, *, group="plain", of=10, **options):
    """A run of `of` hand-offs over two rounds, of which the last `drifted` state a guess as fact."""
    labelled = group.startswith("labels")
    kept = "(g)It may last 18 days.(/g)" if labelled else "It may last 18 days."
    lines = []
    for number in range(of):
        fields = {
            "round": 1 + 2 * number // of,
            "sender": ("Ames", "Hub")[number % 2],
            "call": call(input_tokens=160 if labelled else 100, inputs=(f"m{number}",)),
        }
        if number < of - drifted:
            lines.append(said(kept, score={"guesses": {"short": "kept"}, "mentions": {"short": kept}}, **fields))
        else:
            lines.append(said("It lasts 18 days.", ("upgraded", "short"), **fields))
    return run_of(*lines, group=group, **options)


def study_of(runs, *, registered=True, outcome="drift_rate", provider="local", shape="wheel", name="trial", files=None):
    """The first group is the treatment, and the second the control."""
    groups = list(dict.fromkeys(run.run.id.group for run in runs))
    settings = Settings(
        scenario="pantry",
        scenario_sha256="1" * 64,
        key_sha256=KEY.sha256,
        prompts_sha256="2" * 64,
        arms={run.run.id.arm: "3" * 64 for run in runs},
        models={"rim": ModelRecord(provider=provider, model="model-a", sha256="4" * 64)},
        shape=shape,
        rounds=2,
        runs=max(run.run.id.block for run in runs),
        seed=0,
        max_tokens=256,
        hypothesis=Hypothesis(outcome=outcome, treatment=groups[0], control=groups[1]) if len(groups) > 1 else None,
    )
    registration = Registration(registered="2026-01-01T00:00:00Z", kit_version="1.0.0", settings=settings)
    study = Study(name, registration if registered else None, [run.run for run in runs], files or {})
    return ScoredStudy(study, runs[0].key, list(runs))


def two_arms(labels, plain):
    """A run of each arm for each block, from how many hand-offs drift in each."""
    return [
        drifting(drifted, group=group, block=block)
        for block, pair in enumerate(zip(labels, plain, strict=True), start=1)
        for group, drifted in zip(("labels", "plain"), pair, strict=True)
    ]
