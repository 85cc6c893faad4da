"""Putting questions to a judge. Each reply is saved as it comes, and a saved one is never asked for again."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from test_kit.calling.budget import Budget
from test_kit.calling.dispatch import Dispatcher, together
from test_kit.calling.pace import DEFAULT_CONCURRENCY
from test_kit.calling.progress import progress
from test_kit.errors import CallFailed, Stopped
from test_kit.files import sha256, write_file
from test_kit.models import open_model
from test_kit.models.protocol import Model, ModelSpec, Reply, Request
from test_kit.records.journal import append_line, mended
from test_kit.records.judgements import Judgement, judgements_file, parse_judgements
from test_kit.terminal import note

JUDGE_ROLE = "monitor"  # whose prices a judge's calls are counted at


def ask_judge(
    spec: ModelSpec,
    topic: str,
    requests: Sequence[Request],
    folder: Path,
    *,
    concurrency: int = DEFAULT_CONCURRENCY,
    budgets: Sequence[Budget] = (),
) -> dict[str, Judgement]:
    """The replies by request id. One whose call failed is left out, and is asked for again next time.

    `folder` comes from `judgements_folder`. Raises `Stopped` if the judge cannot go on.
    """
    path = folder / judgements_file(topic, spec.public_name)
    saved = parse_judgements(mended(path), str(path))
    asked = {request.id: request for request in requests}
    answered = {id_: saved[id_] for id_ in asked if id_ in saved and saved[id_].prompt_sha256 == _digest(asked[id_])}
    waiting = [request for request in asked.values() if request.id not in answered]
    if not waiting:
        return answered

    def save(request: Request, reply: Reply) -> None:
        answered[request.id] = _judgement(spec, request, reply)
        append_line(path, f"{answered[request.id].model_dump_json()}\n".encode())

    model = open_model(spec)
    if not path.exists():
        write_file(path, "")  # A folder that cannot be written is found before a call is paid for.
    with progress(len(answered), len(asked)) as on_reply:
        left = [_after(budget, list(answered.values())) for budget in budgets]
        dispatcher = Dispatcher({JUDGE_ROLE: model}, concurrency, left, on_reply)
        try:
            failures = asyncio.run(_ask_all(model, dispatcher, waiting, save))
        except KeyboardInterrupt:
            raise Stopped("Interrupted. The verdicts so far are saved, and will not be asked for again.") from None
    if failures:
        note(f"Warning: {len(failures)} of the judge's calls failed, and are unscored. The first: {failures[0]}")
    return answered


async def _ask_all(
    model: Model, dispatcher: Dispatcher, requests: Sequence[Request], save: Callable[[Request, Reply], None]
) -> list[str]:
    failures = []

    async def ask(request: Request) -> None:
        try:
            save(request, await dispatcher(JUDGE_ROLE, request))
        except CallFailed as failure:
            failures.append(failure.message)
        except Stopped as reason:
            dispatcher.stop(reason)

    try:
        await together(map(ask, requests))
    finally:
        await model.aclose()
    if dispatcher.stopped:
        raise dispatcher.stopped
    return failures


def _after(budget: Budget, paid: list[Judgement]) -> Budget:
    prices = budget.prices[JUDGE_ROLE]
    spent = sum(prices.cost(each.input_tokens or 0, each.output_tokens or 0) for each in paid)
    return Budget(budget.limit, budget.prices, budget.spent + spent)


def _digest(request: Request) -> str:
    return sha256(f"{request.system}\0{request.prompt}")


def _judgement(spec: ModelSpec, request: Request, reply: Reply) -> Judgement:
    return Judgement(
        id=request.id,
        judge=spec.public_name,
        prompt_sha256=_digest(request),
        reply=reply.text.encode(errors="replace").decode(),
        model=reply.model,
        stop=reply.stop,
        ended=datetime.now(UTC).isoformat(timespec="milliseconds"),
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
    )
