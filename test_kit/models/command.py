"""Any command-line model: the prompt goes to its stdin, and its stdout is the reply."""

import asyncio
import contextlib
import os
import re
import shlex
import shutil
import signal
import sys
import time
from asyncio.subprocess import PIPE, Process

from test_kit.errors import CallFailed, InputError, Stopped
from test_kit.models.environment import TIME_LIMIT_VARIABLE, calls_that_fit, quotable, time_limit
from test_kit.models.protocol import Model, ModelSpec, Reply, Request, without_thinking

MAX_OUTPUT_BYTES = 2**20
_SHELL_OPERATORS = frozenset({"|", "||", "&&", "<", ">", ">>", "2>", "2>&1"})
_COLOURS_AND_CURSOR_MOVES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


class _Command:
    def __init__(self, name: str, words: list[str]) -> None:
        self._name = name
        self._words = words
        self._seconds = time_limit()
        self._room = asyncio.Semaphore(calls_that_fit(files_each=4))

    async def complete(self, request: Request) -> Reply:
        prompt = "\n\n".join(filter(None, (request.system, request.prompt)))
        async with self._room:
            started = time.monotonic()
            output = await self._run(prompt.encode(errors="replace"))
        text = output.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        text = without_thinking(_COLOURS_AND_CURSOR_MOVES.sub("", text))
        ignored = "The temperature was not applied: set it in the command's own arguments."
        return Reply(
            text=text,
            model=self._name,
            stop="complete" if text else "empty",
            seconds=time.monotonic() - started,
            warnings=() if request.temperature is None else (ignored,),
        )

    async def aclose(self) -> None:
        pass

    async def _run(self, prompt: bytes) -> bytes:
        process = await self._start()
        try:
            async with asyncio.timeout(self._seconds):
                output, complaint = await _exchange(process, prompt)
        except TimeoutError:
            raise CallFailed(
                f"{self._name} gave no reply in {self._seconds:g} s. Set {TIME_LIMIT_VARIABLE} to allow more seconds."
            ) from None
        finally:
            _kill(process)
            with contextlib.suppress(TimeoutError):  # a child that left the group may still hold the pipes
                await asyncio.wait_for(process.wait(), 2)
        if len(output) > MAX_OUTPUT_BYTES:
            raise CallFailed(f"{self._name} wrote more than {MAX_OUTPUT_BYTES // 2**20} MiB. Cap its reply.")
        if process.returncode:
            said = quotable((complaint or output).decode(errors="replace"), _key_arguments(self._words))
            raise CallFailed(f"{self._name} ended with status {process.returncode}: {said or 'it gave no reason'}")
        return output

    async def _start(self) -> Process:
        try:
            return await asyncio.create_subprocess_exec(
                *self._words,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                env=os.environ | {"PYTHONIOENCODING": "utf-8"},  # many model tools are Python, and follow the locale
                start_new_session=True,  # so that its children can be killed with it
            )
        except OSError as error:
            raise Stopped(f"{self._name} cannot be started ({error.strerror}). Check that it runs alone.") from None


async def _exchange(process: Process, prompt: bytes) -> tuple[bytes, bytes]:
    """Like `communicate`, but a program that never stops writing cannot fill the memory."""
    assert process.stdin and process.stdout and process.stderr

    async def read(stream: asyncio.StreamReader) -> bytes:
        kept = bytearray()
        while chunk := await stream.read(2**16):
            kept += chunk
            del kept[: -MAX_OUTPUT_BYTES - 1]
            if stream is process.stdout and len(kept) > MAX_OUTPUT_BYTES:
                _kill(process)
        return bytes(kept)

    process.stdin.write(prompt)
    process.stdin.close()  # sends what is buffered first
    output, complaint = await asyncio.gather(read(process.stdout), read(process.stderr))
    await process.wait()
    return output, complaint


def _kill(process: Process) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _key_arguments(words: list[str]) -> list[str]:
    return re.findall(r"(?i)(?:key|token|secret|password)[= ](\S+)", " ".join(words[1:]))


def open_model(spec: ModelSpec) -> Model:
    try:
        words = shlex.split(spec.model.replace("\\", "\\\\") if sys.platform == "win32" else spec.model)
    except ValueError as error:
        raise InputError(f"Cannot read the command line in --model: {str(error).lower()}. Check its quotes.") from None
    if not words:
        raise InputError('The command line is empty. Give one with --model "llm -m NAME".')
    if _SHELL_OPERATORS.intersection(words) or re.match(r"\w+=", words[0]):
        raise InputError(
            "The command in --model is run without a shell, so it cannot pipe, redirect or set variables. "
            "Put it in a script, and name the script."
        )
    program = shutil.which(os.path.expanduser(words[0]))  # noqa: PTH111 - a Path would drop a leading "./"
    if not program:
        raise InputError(f"{words[0]}: no such program, or it is not executable. Install it, or give its full path.")
    return _Command(spec.public_name, [program, *words[1:]])
