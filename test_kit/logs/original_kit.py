"""The text files that the Evidentiality Framework's own kit writes, under `mod/` and `ctl/`."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath

from test_kit.files import decode
from test_kit.records.study import Run, RunId
from test_kit.records.transcript import EVERYONE, PUBLIC, USER, Message

_OUTPUT = re.compile(r"[rp](?P<round>\d{1,6})_(?:(?P<step>send|ask)_out_(?P<who>[a-d]|coord)|coord_out)\.txt", re.I)
_NAMES = {"a": "Ames", "b": "Brook", "c": "Cruz", "d": "Dale", "coord": "Coordinator"}
_ARMS = {"mod": "labels", "ctl": "plain"}
_STEPS = ("send", "coord", "ask")
_NEWSLETTER_ROUND = 6
KEY_NAME = "food_bank"  # that kit has one scenario


def is_output(name: str) -> bool:
    return bool(_OUTPUT.fullmatch(PurePosixPath(name).name))


def read_runs(name: str, files: Mapping[str, bytes]) -> list[Run]:
    """Each folder of outputs is one run."""
    folders: dict[PurePosixPath, dict[tuple[int, int, str], str]] = defaultdict(dict)
    for path in sorted(map(PurePosixPath, files)):
        if match := _OUTPUT.fullmatch(path.name):
            step, who = (match["step"] or "coord").lower(), (match["who"] or "coord").lower()
            text = decode(files[str(path)], f"{name}/{path}").strip()
            folders[path.parent][int(match["round"]), _STEPS.index(step), _NAMES[who]] = text
    blocks: Counter[str] = Counter()
    runs = []
    for folder, outputs in folders.items():
        arm = (folder.name or name).lower()
        arm = _ARMS.get(arm, arm)
        blocks[arm] += 1
        messages = [_message(*place, outputs[place]) for place in sorted(outputs)]
        runs.append(Run(RunId(arm, None, blocks[arm]), messages, _is_whole(outputs)))
    return runs


def _message(number: int, step: int, sender: str, text: str) -> Message:
    hub = _NAMES["coord"]
    reader = PUBLIC if number == _NEWSLETTER_ROUND and sender != hub else USER
    suffix = "-answer" if _STEPS[step] == "ask" else ""
    return Message(
        id=f"r{number}-{sender}{suffix}", round=number, sender=sender, to=(hub, EVERYONE, reader)[step], text=text
    )


def _is_whole(outputs: Mapping[tuple[int, int, str], str]) -> bool:
    last = max(number for number, _, _ in outputs)
    spoken = Counter(number for number, step, _ in outputs if _STEPS[step] != "ask")
    return all(spoken[number] == len(_NAMES) for number in range(1, last + 1))
