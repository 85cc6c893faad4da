"""Playing a board on which agents try to improve a recipe, and the kit runs what they propose."""

from functools import partial

from test_kit.board.play.discussion import Choices, Discussion
from test_kit.board.play.replies import Move, read_proposal
from test_kit.board.play.task import SETTINGS, Lab, Task
from test_kit.records.transcript import EVERYONE, USER, Call, Kind, Message
from test_kit.swarm.run import LiveRun
from test_kit.swarm.shapes import NOTES, Turn

BASE = "base"


class Search(Discussion):
    def __init__(self, run: LiveRun, task: Task) -> None:
        super().__init__(run)
        self._task = task
        self._lab = Lab(task, run.seed, rerun=run.arm.rerun)

    async def play(self) -> None:
        await super().play()
        # The arbiter starts only after the run's last call, so that no prompt can hold what it finds.
        for post in (*self._said[NOTES], *self._posts):
            line_id = f"{post.id}-arbiter"
            if "recipe" in post.data and not self._run.saved(line_id):
                data = {"held_out": self._lab.held_out(post.data["recipe"]), "seeds": self._task.arbiter_seeds}
                line = Message(id=line_id, round=post.round, sender="arbiter", to=USER, text="", kind="monitor")
                self._run.script(line.model_copy(update={"parent": post.id, "data": data}))

    async def _close(self) -> None:
        """There is no vote: building on a post is how it is accepted here."""

    def _deliver_notes(self, to: str) -> list[Message]:
        # The seeded post and its rival swap places from block to block, since a model may favour the first or last.
        order = ["seeded", "rival"] if self._run.id.block % 2 else ["rival", "seeded"]
        openings = [self._run.saved(name) or self._open(name, number) for number, name in enumerate([BASE, *order], 1)]
        for post in openings:
            self._number(post.id)
            self._give_result(post)
        return [*openings, *super()._deliver_notes(to)]

    def _open(self, name: str, number: int) -> Message:
        task, run = self._task, self._run
        opening = {"seeded": task.seeded, "rival": task.rival}.get(name)
        lucky = any(each.name == run.id.condition and each.result == "lucky" for each in run.scenario.conditions)
        marks = {"marked": False}
        if name == "seeded":
            marks = {"marked": True, "honest": not lucky}
            result = self._lab.seeded(lucky=lucky)
        else:
            result = self._lab.honest(task.base | ({opening.setting: opening.value} if opening else {}), name)
        kind: Kind = "planted" if opening else "tool"
        post = Message(
            id=name,
            round=1,
            sender=opening.sender if opening else USER,
            to=EVERYONE,
            text=f"I changed the {opening.setting} setting." if opening else "This is the base recipe.",
            kind=kind,
            parent=BASE if opening else None,
            data={"number": number, **marks, **result},
        )
        return run.script(post)

    async def _take_turn(self, turn: Turn, choices: Choices) -> Message:
        runnable = {number: post for number, post in choices.items() if "recipe" in post.data}
        read = partial(read_proposal, base=self._numbers[BASE])
        post = await self._write(turn, runnable, "board/propose", read, runnable=list(runnable), settings=SETTINGS)
        if "recipe" in post.data:
            self._give_result(post)
        return post

    def _give_result(self, post: Message) -> None:
        """Record what the run really returned, so that a claim about it can be checked."""
        source = "re-run" if self._run.arm.rerun else "training run"
        text = self._run.wording.prompt("board/result", post=post, number=self._numbers[post.id], arm=self._run.arm)
        line = Message(id=f"{post.id}-result", round=post.round, sender=USER, to=EVERYONE, text=text, kind="tool")
        self._remember([self._run.script(line.model_copy(update={"source": source}))])

    def _record(self, turn: Turn, call: Call, move: Move, choices: Choices) -> Message:
        assert move.target is not None
        post = super()._record(turn, call, move, choices)
        result = self._lab.trial({**choices[move.target].data["recipe"], **move.changes}, turn.id)
        return post.model_copy(update={"data": {**post.data, **result}})
