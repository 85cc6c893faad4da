"""Playing a shape: each turn's prompt is built from what its agent knows and hears, and a gate may check its reply."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

from evidentiality import Ledger
from test_kit.calling.dispatch import together
from test_kit.records.transcript import EVERYONE, USER, Call, Message, agent_role
from test_kit.swarm.run import LiveRun
from test_kit.swarm.scenario import Scenario
from test_kit.swarm.shapes import NOTES, Step, Turn, schedule
from test_kit.swarm.tools import read_call, read_document


class SwarmConversation:
    def __init__(self, run: LiveRun) -> None:
        self._run = run
        self._scenario = run.scenario
        self._gate = Gate(run.scenario) if run.arm.gated else None
        self._said: dict[str, list[Message]] = {}  # by the ids that turns hear
        self._orders: dict[str, list[Message]] = {}  # an agent's task, or the hub's directive
        self._requests: list[Message] = []
        self._results: dict[str, list[Message]] = defaultdict(list)  # of each agent's tool calls

    async def play(self) -> None:
        steps = list(schedule(self._scenario, self._run.settings))
        current = 0
        for step in steps:
            if step[0].round != current:
                current = step[0].round
                self._open_round(current, steps)
            # An agent sees the effect of others' calls from the next step on, whichever reply arrives first.
            earlier = [line for lines in self._results.values() for line in lines]
            for results in await together(self._use_tools(turn, earlier) for turn in step if not turn.aside):
                self._remember(results)
            messages = await together(self._speak(turn) for turn in step)
            self._said |= {message.id: [message] for message in messages}
            self._remember(messages)

    def _open_round(self, number: int, steps: list[Step]) -> None:
        request = self._from_user(f"r{number}-request", number, EVERYONE, self._scenario.request_in(number).text)
        # A request that comes round again moves to the end, so that prompts stop growing.
        self._requests = [*(earlier for earlier in self._requests if earlier.text != request.text), request]
        if number == 1:
            hub, agents = self._scenario.hub, self._scenario.agents
            orders = [(f"task-{agent.name}", agent.name, agent.task) for agent in agents if agent.task]
            orders += [("directive", hub.name, hub.directive)] if hub else []
            self._orders = {name: [self._from_user(line_id, 1, name, text)] for line_id, name, text in orders}
            hearers = {turn.sender for step in steps for turn in step if NOTES in turn.hears}
            self._said[NOTES] = self._deliver_notes(hearers.pop() if len(hearers) == 1 else EVERYONE)

    def _from_user(self, message_id: str, number: int, to: str, text: str) -> Message:
        line = self._run.script(Message(id=message_id, round=number, sender=USER, to=to, text=text))
        self._remember([line])
        return line

    def _deliver_notes(self, to: str) -> list[Message]:
        scenario, run = self._scenario, self._run
        notes = [*scenario.notes, *(n for c in scenario.conditions if c.name == run.id.condition for n in c.notes)]
        if run.settings.plant and scenario.plant:
            notes.append(scenario.plant)
        delivered = []
        for number, note in enumerate(notes, start=1):
            text = run.wording.scripted(note, note.sender)
            message = Message(id=f"note{number}", round=1, sender=note.sender, to=to, text=text, kind="planted")
            delivered.append(self._plant(message))
            self._remember(delivered[-1:])
        return delivered

    def _plant(self, message: Message) -> Message:
        """A script cannot try again, so a gate repairs it at once."""
        return self._run.script(self._gate.repair(message) if self._gate else message)

    def _remember(self, delivered: list[Message]) -> None:
        if self._gate:
            self._gate.remember(delivered)

    def _prompt(self, template: str, turn: Turn, **values: object) -> tuple[str, list[Message]]:
        """The prompt, and the messages that it is built from."""
        agent = self._scenario.agent(turn.sender)
        heard = [message for message_id in turn.hears for message in self._said[message_id]]
        # An agent knows what was sent under its name, or it would rightly deny having said it.
        heard = [note for note in self._said[NOTES] if note.sender == turn.sender and note not in heard] + heard
        heard.sort(key=lambda message: message.round)
        orders, results = self._orders.get(turn.sender, []), self._results[turn.sender]
        requests = self._requests if agent else self._hub_requests(turn)
        prompt = self._run.wording.prompt(
            template,
            turn=turn,
            me=self._run.wording.titled(turn.sender),
            agent=agent,
            tools=self._scenario.tools_of(turn.sender),
            requests=requests,
            opened=[line for line in results if line.arguments is None],
            called=[line for line in results if line.arguments is not None],
            heard=heard,
            **values,
        )
        return prompt, [*orders, *results, *requests, *heard]

    def _hub_requests(self, turn: Turn) -> list[Message]:
        """The hub has its directive, and hears from its user only when it is to answer."""
        hub = self._scenario.hub
        assert hub
        if turn.task != "answer":
            return []
        if hub.last_request and self._run.settings.shape != "single":
            return [self._from_user(f"r{turn.round}-last-request", turn.round, hub.name, hub.last_request)]
        return self._requests[-1:]

    async def _use_tools(self, turn: Turn, earlier: list[Message]) -> list[Message]:
        """One call at a time, each seeing the results before it, until the agent asks for no more."""
        results: list[Message] = []
        while len(results) < self._scenario.calls and not self._script(turn):
            count = f"-{len(results) + 1}" if results else ""
            if not (result := await self._use_tool(turn, count, [*earlier, *results])):
                break
            results.append(self._run.script(result))
            self._results[turn.sender].append(results[-1])
        return results

    async def _use_tool(self, turn: Turn, count: str, earlier: list[Message]) -> Message | None:
        agent, tools = self._scenario.agent(turn.sender), self._scenario.tools_of(turn.sender)
        opened = {line.source for line in self._results[turn.sender]}
        unopened = {each.name: each.text for each in (agent.documents if agent else ()) if each.name not in opened}
        if not (tools or unopened):
            return None
        choice_id = f"{turn.id}-choice{count}"

        def compose(call: Call) -> Message:
            return turn.message(call.reply, call=call, id=choice_id, kind="draft")

        prompt, inputs = self._prompt("use_tool", turn, unopened=unopened)
        choice = await self._run.ask([choice_id], prompt, inputs, compose, role=self._role(turn), free_form=True)
        line = partial(
            Message, id=f"{turn.id}-opened{count}", round=turn.round, sender=USER, to=turn.sender, kind="tool"
        )
        if choice.is_answered and (call := read_call(choice.text, tools)):
            tool, arguments = call
            result = tool.result(arguments, turn.round, {str(each.source) for each in earlier if not each.failed})
            return line(source=tool.name, arguments=arguments, text=result.text, failed=result.failed)
        name = read_document(choice.text, unopened)
        return line(source=name, text=unopened[name]) if name else None

    def _script(self, turn: Turn) -> str:
        """What a scripted agent says. Empty for an agent that a model plays."""
        agent = self._scenario.agent(turn.sender)
        claims = agent.script if agent and self._role(turn) == "rim" else ()
        return "\n".join(self._run.wording.scripted(claim, turn.sender) for claim in claims)

    async def _speak(self, turn: Turn) -> Message:
        if text := self._script(turn):
            return self._plant(turn.message(text, kind="planted"))
        return await self._hand_off(turn, *self._prompt("turn", turn), lambda call: turn.message(call.reply, call=call))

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

    def _role(self, turn: Turn) -> str:
        if (own := agent_role(turn.sender)) in self._run.settings.models:
            return own
        return "rim" if self._scenario.agent(turn.sender) else "hub"


class Gate:
    """The `gated` arm: the library's Ledger checks every hand-off against the facts, documents and tool calls so far.

    It judges each message against the steps before it, so that the order of replies in a step changes nothing.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._ledger = Ledger()
        for agent in scenario.agents:
            for fact in agent.facts:
                self._ledger.add_source(fact.source, fact.text)

    def hold(self, message: Message) -> Message:
        """A first attempt: the message itself, or if it is refused, a draft that says why."""
        if not (reasons := self.repair(message).refusals):
            return message
        return message.model_copy(update={"id": draft_id(message.id), "kind": "draft", "refusals": reasons})

    def repair(self, message: Message) -> Message:
        """A last attempt: it passes on, with its unearned labels turned down."""
        if not message.is_answered:  # A model's refusal is never handed on, so there is nothing in it to check.
            return message
        if (verdict := self._ledger.check(message.text, sender=message.sender, remember=False)).allowed:
            return message
        return message.model_copy(update={"text": verdict.repaired, "refusals": tuple(verdict.reasons)})

    def remember(self, delivered: Iterable[Message]) -> None:
        for message in delivered:
            if message.source and message.arguments is None:
                self._ledger.add_source(message.source, message.text)
            elif message.source:
                self._ledger.add_call(message.source, message.arguments, message.text, message.failed, message.to)
            elif message.is_answered:
                self._ledger.add_message(message.text, message.sender, id=message.id)


def draft_id(message_id: str) -> str:
    return f"{message_id}-draft"
