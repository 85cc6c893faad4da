"""Putting questions to a judge. Each reply is saved as it comes, and a saved one is never asked for again."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from test_kit.calling.dispatch import Dispatcher, progress, run_to_end, together
from test_kit.calling.pace import DEFAULT_CONCURRENCY, JUDGE_ROLE, Pace, tokens_in
from test_kit.errors import Stopped
from test_kit.files import now, sha256, write_file
from test_kit.models import open_model
from test_kit.models.protocol import ModelSpec, Reply, Request
from test_kit.records.judgements import Judgement, judgements_file, parse_judgements
from test_kit.records.transcript import append_line, mended
from test_kit.scoring.judge.controls import controls, failure
from test_kit.scoring.judge.questions import Hearing
from test_kit.scoring.judge.verdicts import TOPIC, Replies
from test_kit.terminal import note

_LOCAL_MAX_TOKENS = 2048  # the local model does not think aloud, and has a short context


@dataclass(frozen=True)
class Judge:
    """A model, and the pace at which it is asked. Each `folder` comes from `judgements_folder`."""

    spec: ModelSpec
    pace: Pace

    @property
    def name(self) -> str:
        """`llm -m a` and `llm -m b` are two judges, though records may not hold their arguments."""
        has_arguments = self.spec.provider == "command" and " " in self.spec.model.strip()
        return self.spec.public_name + (f"-{sha256(self.spec.model)[:4]}" if has_arguments else "")

    def test(self, folder: Path) -> str | None:
        """Ask the first controls. Returns why the judge fails them, if it does."""
        note(f"Testing the judge, {self.name}, on runs whose faults are known.")
        return failure(self._hear([control.hearing for control in controls(first=True)], folder))

    def score(self, hearings: Sequence[Hearing], folder: Path) -> Replies:
        """Ask about real runs, with the other controls mixed in unannounced."""
        return self._hear([*hearings, *(control.hearing for control in controls())], folder)

    def _hear(self, hearings: Sequence[Hearing], folder: Path) -> Replies:
        tried: set[str] = set()
        while True:
            replies = Replies(self.saved(TOPIC, folder).values())
            # A call that failed may have been too long for the model, so its messages go again in smaller windows.
            sizes = (unasked(hearings, replies, small=small) for small in (False, True))
            untried = ({request.id: request for request in requests if request.id not in tried} for requests in sizes)
            if not (waiting := next(filter(None, untried), None)):
                return replies
            tried |= waiting.keys()
            self.ask(TOPIC, [waiting[name] for name in sorted(waiting)], folder)  # by hash, which mixes the arms

    def saved(self, topic: str, folder: Path) -> dict[str, Judgement]:
        path = folder / judgements_file(topic, self.name)
        return parse_judgements(path.read_bytes(), str(path)) if path.exists() else {}

    def count_spending(self, folder: Path) -> None:
        """Charge the budgets for what this judge was paid before. Call it once, before `ask`."""
        for topic in folder.glob("*/") if self.pace.budgets else ():
            for paid in self.saved(topic.name, folder).values():
                counts = (paid.input_tokens, paid.output_tokens, paid.cached_tokens, paid.cache_write_tokens)
                for budget in self.pace.budgets:
                    budget.spent += budget.prices[JUDGE_ROLE].cost(*(count or 0 for count in counts))

    def ask(self, topic: str, requests: Sequence[Request], folder: Path) -> dict[str, Judgement]:
        """The replies by request id. One whose call failed is left out, and is asked for again next time.

        Raises `Stopped` if the judge cannot go on.
        """
        path, saved = folder / judgements_file(topic, self.name), self.saved(topic, folder)
        asked = {request.id: request for request in requests}
        answered = {
            id_: saved[id_] for id_ in asked if id_ in saved and saved[id_].prompt_sha256 == _digest(asked[id_])
        }
        waiting = [request for request in asked.values() if request.id not in answered]
        if not waiting:
            return answered
        if self.spec.provider == "local":
            waiting = [replace(each, max_tokens=min(each.max_tokens, _LOCAL_MAX_TOKENS)) for each in waiting]

        async def ask_one(request: Request) -> None:
            answered[request.id] = _judgement(self.name, request, await dispatcher(JUDGE_ROLE, request))
            append_line(path, f"{answered[request.id].model_dump_json()}\n".encode())

        batched = self.pace.batch and self.spec.provider in ("anthropic", "openai")
        concurrency = self.pace.concurrency if batched == self.pace.batch else DEFAULT_CONCURRENCY
        model = open_model(self.spec, batch_state=path.with_name(f".batches-{path.stem}") if batched else None)
        if not mended(path):
            write_file(path, "")  # A folder that cannot be written is found before a call is paid for.
        with progress(len(answered), len(asked)) as on_reply:
            dispatcher = Dispatcher({JUDGE_ROLE: model}, concurrency, self.pace.budgets, on_reply)
            try:
                failures = run_to_end(dispatcher.finish(map(ask_one, waiting)))
            except KeyboardInterrupt:
                raise Stopped("Interrupted. The verdicts so far are saved, and will not be asked for again.") from None
        if failures:
            note(f"Warning: {len(failures)} of the judge's calls failed. The first: {failures[0].message}")
        return answered


def unasked(hearings: Iterable[Hearing], replies: Replies, *, small: bool = False) -> Iterator[Request]:
    return (request for hearing in hearings for request in replies.on(hearing).requests(small=small))


async def hear(hearings: Sequence[Hearing], ask: Callable[[Request], Awaitable[Reply]]) -> Replies:
    """For a caller that keeps its own record of the calls."""
    saved: list[Judgement] = []
    while requests := list(unasked(hearings, Replies(saved))):
        saved += (_judgement("", *pair) for pair in zip(requests, await together(map(ask, requests)), strict=True))
    return Replies(saved)


def _digest(request: Request) -> str:
    return sha256(f"{request.system}\0{request.prompt}".encode(errors="replace"))


def _judgement(judge: str, request: Request, reply: Reply) -> Judgement:
    return Judgement(
        id=request.id,
        judge=judge,
        prompt_sha256=_digest(request),
        reply=reply.text.encode(errors="replace").decode(),
        model=reply.model,
        stop=reply.stop,
        ended=now("milliseconds"),
        input_tokens=reply.input_tokens or tokens_in(request.system + request.prompt),
        output_tokens=reply.output_tokens or tokens_in(reply.text),
        cached_tokens=reply.cached_tokens,
        cache_write_tokens=reply.cache_write_tokens,
    )
