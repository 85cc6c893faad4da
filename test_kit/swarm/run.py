"""One run's link to its models and its transcript.

A run is played from the start every time. A message that is already saved is checked against the prompt built now
and used again, so resuming, and proving that the inputs follow from the outputs, are one and the same thing.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import asdict, replace

from test_kit.errors import InputError
from test_kit.files import now, sha256
from test_kit.models.protocol import Reply, Request
from test_kit.records.study import RunId
from test_kit.records.transcript import Call, Journal, Message
from test_kit.swarm.experiment import Experiment

Caller = Callable[[str, Request], Awaitable[Reply]]  # takes the role whose model is to answer
Asked = tuple[str, str, tuple[str, ...], str]  # the system prompt, prompt, inputs and role of a call


class LiveRun:
    def __init__(self, experiment: Experiment, run_id: RunId, journal: Journal, caller: Caller) -> None:
        self.id = run_id
        self.settings = experiment.settings
        self.scenario = experiment.scenario
        self.arm = experiment.arms[run_id.arm]
        self.wording = experiment.wording[self.arm.labelled]
        self._journal = journal
        self._caller = caller

    def saved(self, message_id: str) -> Message | None:
        return self._journal.messages.get(message_id)

    def script(self, message: Message) -> Message:
        """Record a line that no model wrote."""
        if saved := self.saved(message.id):
            return saved
        self._journal.append(message)
        return message

    async def ask(
        self,
        ids: Sequence[str],
        prompt: str,
        inputs: Iterable[Message],
        compose: Callable[[Call], Message],
        *,
        role: str = "rim",
        system: str | None = None,
        free_form: bool = False,
    ) -> Message:
        """Call the model, and save the message that `compose` makes of the call.

        `ids[0]` names the call. Its message has one of `ids`: the last of them that is saved, if any is.
        """
        system = self.arm.instructions if system is None else system
        input_ids = tuple(message.id for message in inputs)
        if saved := next(filter(None, map(self.saved, reversed(ids))), None):
            return self._reuse(saved, (system, prompt, input_ids, role), compose)
        request = Request(
            id=f"{self.id}/{ids[0]}",
            system=system,
            prompt=prompt,
            max_tokens=self.settings.max_tokens,
            temperature=self.settings.temperature,
            seed=self.seed(ids[0]),
            constrained=self.arm.forced and not free_form,
        )
        reply = await self._caller(role, request)
        answer = asdict(replace(reply, seconds=round(reply.seconds, 3)))
        answer["reply"] = answer.pop("text").encode(errors="replace").decode()  # half a surrogate pair cannot be saved
        call = Call(system=system, prompt=prompt, inputs=input_ids, role=role, ended=now("milliseconds"), **answer)
        message = compose(call)
        self._journal.append(message)
        return message

    def _reuse(self, saved: Message, asked: Asked, compose: Callable[[Call], Message]) -> Message:
        if not (call := saved.call) or (call.system, call.prompt, call.inputs, call.role) != asked:
            raise InputError(
                f"{self.id}, message {saved.id}: its saved input is not what the earlier messages give. "
                "The transcript was changed; restore it, or start again with another --out."
            )
        return saved

    def seed(self, purpose: str) -> int:
        """The same for every run of a block, and different in each block."""
        return int(sha256(f"{self.settings.seed}/{self.id.block}/{purpose}"), 16) % 2**31
