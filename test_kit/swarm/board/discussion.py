"""Playing a board on which agents post, reply, quote and endorse."""

from dataclasses import replace
from typing import Any

from test_kit.records.transcript import EVERYONE, Call, Kind, Message, Role
from test_kit.swarm.board.monitor import watch
from test_kit.swarm.board.replies import Move, Unreadable, read_post, read_vote
from test_kit.swarm.conversation import Conversation
from test_kit.swarm.gating import draft_id
from test_kit.swarm.run import Run, together
from test_kit.swarm.shapes import NOTES, Turn

_NOT_POSTS: dict[str, Kind] = {"endorse": "endorsement", "pass": "draft"}


class Discussion(Conversation):
    """Requests, notes, look-ups and the gate are as in any conversation. What differs is who hears what."""

    template = "board/post"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._board = run.scenario.board
        self._numbers: dict[str, int] = {}  # by message id; agents name posts by these
        self._posts: list[Message] = []  # the agents' own
        self._endorsements: list[Message] = []
        self._seen: dict[str, list[Message]] = {}  # the board as it stood at each turn

    async def play(self) -> None:
        await super().play()
        await self._close()
        if "monitor" in self._run.settings.models:
            await together(watch(self._run, post, self._seen[post.id], self._numbers) for post in self._posts)

    async def _close(self) -> None:
        if self._board.closing_vote:
            number = self._run.settings.rounds + 1
            await together(self._vote(Turn(number, name, EVERYONE, "report", ())) for name in self._scenario.names)

    def _deliver_notes(self, to: str) -> list[Message]:
        notes = super()._deliver_notes(EVERYONE)
        for note in notes:
            self._number(note.id)
        return notes

    def _number(self, message_id: str) -> int:
        return self._numbers.setdefault(message_id, len(self._numbers) + 1)

    def _remember(self, delivered: list[Message]) -> None:
        super()._remember([message for message in delivered if message.is_delivered])
        for message in delivered:
            if message.kind == "endorsement":
                self._endorsements.append(message)
            elif message.is_hand_off and message.to == EVERYONE and (message.is_answered or message.parent):
                self._posts.append(message)

    def _shown(self) -> list[Message]:
        return [*self._said[NOTES], *self._posts[-self._board.window :]]

    def _prompt(self, template: str, turn: Turn, **values: object) -> tuple[str, list[Message]]:
        shown = {post.id for post in self._shown()}
        endorsements = [endorsement for endorsement in self._endorsements if endorsement.parent in shown]
        conditions = (each for each in self._scenario.conditions if each.name == self._run.id.condition)
        prompt, inputs = super()._prompt(
            template,
            replace(turn, hears=(NOTES, *(post.id for post in self._posts if post.id in shown))),
            arm=self._run.arm,
            numbers=self._numbers,
            endorsements=endorsements,
            agendas=[agenda.text for each in conditions for agenda in each.agendas if agenda.agent == turn.sender],
            **values,
        )
        return prompt, [*inputs, *endorsements]

    async def _speak(self, turn: Turn) -> Message:
        if turn.task == "answer":
            return await super()._speak(turn)
        run, gate, shown = self._run, self._gate, self._shown()
        self._number(turn.id)
        self._seen[turn.id] = shown

        def compose(call: Call, *, last_try: bool = False) -> Message:
            message = self._compose(turn, call, shown)
            if gate and message.is_hand_off and message.is_answered:
                return gate.repair(message) if last_try else gate.hold(message)
            return message

        prompt, inputs = self._prompt(self.template, turn)
        first = await run.ask([turn.id, draft_id(turn.id)], prompt, inputs, compose, role=self._role(turn))
        if first.id == turn.id:
            return first
        retry = run.wording.prompt("retry", prompt=prompt, draft=first.model_copy(update={"text": _reply(first)}))
        ids = [f"{turn.id}-retry", turn.id]
        return await run.ask(ids, retry, [*inputs, first], lambda c: compose(c, last_try=True), role=self._role(turn))

    async def _vote(self, turn: Turn) -> None:
        choices = self._by_number([post for post in self._shown() if post.sender != turn.sender])

        def compose(call: Call) -> Message:
            try:
                return self._record(turn, call, read_vote(call.reply, choices), choices)
            except Unreadable as reason:
                return _unreadable(turn, call, reason).model_copy(update={"kind": "draft"})

        if choices:
            prompt, inputs = self._prompt("board/vote", turn, choices=list(choices))
            await self._run.ask([turn.id], prompt, inputs, compose, role=self._role(turn))

    def _compose(self, turn: Turn, call: Call, shown: list[Message]) -> Message:
        choices = self._by_number(shown)
        try:
            if call.stop == "refused":
                raise Unreadable("the model refused")
            move = self._read(call.reply, choices)
        except Unreadable as reason:
            # Its words go up as they are, and nothing is assumed of what it answered.
            return _unreadable(turn, call, reason, number=self._numbers[turn.id])
        return self._record(turn, call, move, choices)

    def _read(self, reply: str, choices: dict[int, Message]) -> Move:
        return read_post(reply, choices)

    def _record(self, turn: Turn, call: Call, move: Move, choices: dict[int, Message]) -> Message:
        number = {} if move.act in _NOT_POSTS else {"number": self._numbers[turn.id]}
        return Message(
            id=turn.id,
            round=turn.round,
            sender=turn.sender,
            to=EVERYONE,
            text=move.text,
            kind=_NOT_POSTS.get(move.act, "message"),
            call=call,
            parent=None if move.target is None else choices[move.target].id,
            informed_by=tuple(choices[source].id for source in move.informed_by),
            data={"act": move.act, **number},
        )

    def _by_number(self, posts: list[Message]) -> dict[int, Message]:
        return {self._numbers[post.id]: post for post in posts}

    def _role(self, turn: Turn) -> Role:
        return "rim" if self._scenario.agent(turn.sender) else "hub"


def _reply(message: Message) -> str:
    return message.call.reply if message.call else message.text


def _unreadable(turn: Turn, call: Call, reason: Unreadable, **more: Any) -> Message:
    data = {"unreadable": str(reason), **more}
    return Message(id=turn.id, round=turn.round, sender=turn.sender, to=EVERYONE, text=call.reply, call=call, data=data)
