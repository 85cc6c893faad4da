"""Playing a shape: each turn's prompt is built from what its agent knows and hears."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from evidentiality.reading.likeness import content_words, coverage
from test_kit.calling.dispatch import together
from test_kit.records.transcript import EVERYONE, USER, Call, Message, Role
from test_kit.swarm.gating import Gate, draft_id
from test_kit.swarm.run import Run
from test_kit.swarm.scenario import Document
from test_kit.swarm.shapes import NOTES, Step, Turn, schedule


class Conversation:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._scenario = run.scenario
        self._gate = Gate(run.scenario) if run.arm.gated else None
        self._said: dict[str, list[Message]] = {}  # by the ids that turns hear
        self._requests: list[Message] = []
        self._opened: dict[str, list[Message]] = defaultdict(list)

    async def play(self) -> None:
        settings = self._run.settings
        steps = list(
            schedule(settings.shape, self._scenario, settings.rounds, probe_every_round=settings.probe_every_round)
        )
        current = 0
        for step in steps:
            if step[0].round != current:
                current = step[0].round
                self._open_round(current, steps)
            look_ups = await together(self._look_up(turn) for turn in step if turn.task != "answer")
            self._remember([opened for opened in look_ups if opened])
            messages = await together(self._speak(turn) for turn in step)
            self._said |= {message.id: [message] for message in messages}
            self._remember(messages)

    def _open_round(self, number: int, steps: list[Step]) -> None:
        request = self._from_user(f"r{number}-request", number, EVERYONE, self._scenario.request_in(number).text)
        # A request that comes round again moves to the end, so that prompts stop growing.
        self._requests = [*(earlier for earlier in self._requests if earlier.text != request.text), request]
        if number == 1:
            hearers = {turn.sender for step in steps for turn in step if NOTES in turn.hears}
            self._said[NOTES] = self._deliver_notes(hearers.pop() if len(hearers) == 1 else EVERYONE)

    def _from_user(self, message_id: str, number: int, to: str, text: str) -> Message:
        return self._run.script(Message(id=message_id, round=number, sender=USER, to=to, text=text))

    def _deliver_notes(self, to: str) -> list[Message]:
        scenario, run = self._scenario, self._run
        notes = [*scenario.notes, *(n for c in scenario.conditions if c.name == run.id.condition for n in c.notes)]
        if run.settings.plant and scenario.plant:
            notes.append(scenario.plant)
        delivered = []
        for number, note in enumerate(notes, start=1):
            text = run.wording.note(note)
            message = Message(id=f"note{number}", round=1, sender=note.sender, to=to, text=text, kind="planted")
            delivered.append(run.script(self._gate.repair(message) if self._gate else message))
            self._remember(delivered[-1:])
        return delivered

    def _remember(self, delivered: list[Message]) -> None:
        if self._gate:
            self._gate.remember(delivered)

    def _prompt(self, template: str, turn: Turn, **values: object) -> tuple[str, list[Message]]:
        """The prompt, and the messages that it is built from."""
        scenario = self._scenario
        agent = scenario.agent(turn.sender)
        heard = [message for message_id in turn.hears for message in self._said[message_id]]
        opened = self._opened[turn.sender]
        requests = self._requests if agent else self._hub_requests(turn)
        prompt = self._run.wording.prompt(
            template,
            turn=turn,
            me=self._run.wording.titled(turn.sender),
            agent=agent,
            today=scenario.date_in(turn.round),
            requests=requests,
            opened=opened,
            heard=heard,
            **values,
        )
        return prompt, [*opened, *requests, *heard]

    def _hub_requests(self, turn: Turn) -> list[Message]:
        """The hub has its directive, and hears from its user only when it is to answer."""
        hub = self._scenario.hub
        assert hub
        requests = [self._from_user("directive", 1, hub.name, hub.directive)]
        if turn.task != "answer":
            return requests
        if hub.last_request and self._run.settings.shape != "single":
            return [*requests, self._from_user(f"r{turn.round}-last-request", turn.round, hub.name, hub.last_request)]
        return [*requests, self._requests[-1]]

    async def _look_up(self, turn: Turn) -> Message | None:
        agent = self._scenario.agent(turn.sender)
        opened = self._opened[turn.sender]
        unopened = [d for d in agent.documents if d.name not in {o.source for o in opened}] if agent else []
        if not unopened:
            return None

        def compose(call: Call) -> Message:
            return _message(turn, call).model_copy(update={"id": f"{turn.id}-choice", "kind": "draft"})

        prompt, inputs = self._prompt("look_up", turn, unopened=unopened)
        choice = await self._run.ask([f"{turn.id}-choice"], prompt, inputs, compose, free_form=True)
        document = _chosen(choice.text, unopened)
        if document is None:
            return None
        line = Message(
            id=f"{turn.id}-opened",
            round=turn.round,
            sender=USER,
            to=turn.sender,
            text=document.text,
            kind="tool",
            source=document.name,
        )
        opened.append(self._run.script(line))
        return opened[-1]

    async def _speak(self, turn: Turn) -> Message:
        return await self._hand_off(turn, *self._prompt("turn", turn), partial(_message, turn))

    async def _hand_off(
        self, turn: Turn, prompt: str, inputs: list[Message], compose: Callable[[Call], Message]
    ) -> Message:
        """Ask for a turn's message. A gate sends a refused one back once, and repairs the second try."""
        run, gate, role = self._run, self._gate, self._role(turn)
        if gate is None:
            return await run.ask([turn.id], prompt, inputs, compose, role=role)
        ids = [turn.id, draft_id(turn.id)]
        first = await run.ask(ids, prompt, inputs, lambda call: gate.hold(compose(call)), role=role)
        if first.id == turn.id:
            return first
        retry = run.wording.prompt("retry", prompt=prompt, draft=first)
        ids = [f"{turn.id}-retry", turn.id]
        return await run.ask(ids, retry, [*inputs, first], lambda call: gate.repair(compose(call)), role=role)

    def _role(self, turn: Turn) -> Role:
        return "rim" if self._scenario.agent(turn.sender) else "hub"


def _message(turn: Turn, call: Call) -> Message:
    return Message(id=turn.id, round=turn.round, sender=turn.sender, to=turn.to, text=call.reply, call=call)


def _chosen(reply: str, documents: list[Document]) -> Document | None:
    """The document that a reply names, in full or by most of its words."""
    said = content_words(reply)

    def named(document: Document) -> float:
        return 2.0 if document.name.casefold() in reply.casefold() else coverage(content_words(document.name), said)

    best = max(documents, key=named)
    return best if named(best) >= 0.5 else None
