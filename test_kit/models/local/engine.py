"""Continuous batching: calls join and leave between steps, and each step moves all of them on."""

import asyncio
import atexit
import threading
import time
from collections import deque
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue

import torch
from torch import Tensor

from test_kit.errors import CallFailed, Stopped
from test_kit.models.grammar import whole_spans
from test_kit.models.local import settings
from test_kit.models.local.chat import Chat
from test_kit.models.local.decoders import Decoder, Sequence
from test_kit.models.local.download import first_line
from test_kit.models.local.sampling import LabelGrammar, Sampler
from test_kit.models.protocol import Reply, Request, Stop, without_thinking

_MOST_CALLS = 48
_PROMPT_PIECE = 256  # tokens read in one step: enough to keep the processor busy, and Ctrl-C does not wait long
_CHEAP_TOKENS = 24  # a step with fewer reply tokens than this has time to spare for guesses
_SHORTEST_MATCH, _LONGEST_MATCH = 2, 8
_CLOSED = "The local model was closed before it answered."


@dataclass(eq=False)
class QueuedCall:
    request: Request
    outcome: Future[Reply]  # cancelled when the caller gives up
    prompt: list[int] | None = None

    def settle(self, result: Reply | Exception) -> None:
        with suppress(InvalidStateError):  # cancelled meanwhile
            if isinstance(result, Reply):
                self.outcome.set_result(result)
            else:
                self.outcome.set_exception(result)


@dataclass(frozen=True, kw_only=True)
class _Writing:
    call: QueuedCall
    sampler: Sampler
    length: int  # the most tokens, prompt included
    cached_tokens: int
    started: float


class Engine:
    """Not thread-safe: `LocalModel` drives it."""

    def __init__(self, name: str, chat: Chat, decoder: Decoder, grammar: LabelGrammar | None) -> None:
        self._name = name
        self._chat = chat
        self._decoder = decoder
        self._grammar = grammar
        self._waiting: deque[QueuedCall] = deque()
        self._running: dict[Sequence, _Writing] = {}

    @property
    def is_idle(self) -> bool:
        return not self._waiting and not self._running

    def add(self, call: QueuedCall) -> None:
        self._waiting.append(call)

    def fail_all(self, error: Exception) -> None:
        while self._waiting:
            self._waiting.popleft().settle(error)
        for sequence in list(self._running):
            self._remove(sequence).call.settle(error)

    @torch.inference_mode()
    def step(self) -> None:
        for sequence, writing in list(self._running.items()):
            if writing.call.outcome.cancelled():
                self._remove(sequence)
        self._admit()
        if not self._running:
            return
        feeds = {sequence: self._feed(sequence) for sequence in self._running}
        for (sequence, fed), rows in zip(feeds.items(), self._decoder.advance(feeds), strict=True):
            if sequence.is_reading:
                sequence.computed += len(fed)
                if not sequence.is_reading:
                    self._write_token(sequence, rows[0])
                continue
            for token, logits in zip(fed, rows, strict=True):
                if sequence not in self._running or token != sequence.tokens[-1]:
                    break  # The reply has ended, or a guess was wrong.
                sequence.computed += 1
                self._write_token(sequence, logits)

    def _feed(self, sequence: Sequence) -> list[int]:
        if sequence.is_reading:
            return sequence.prompt[sequence.computed :][:_PROMPT_PIECE]
        spare = _CHEAP_TOKENS // len(self._running) - 1 if self._decoder.can_rewind else 0
        most = min(spare, self._running[sequence].length - len(sequence.tokens) - 1)
        return [sequence.tokens[-1], *(_guess_next(sequence.tokens, most) if most > 0 else ())]

    def _admit(self) -> None:
        """Prompts are read one at a time, so that each can reuse all that came before it."""
        if len(self._running) >= _MOST_CALLS or any(sequence.is_reading for sequence in self._running):
            return
        while self._waiting and self._waiting[0].outcome.cancelled():
            self._waiting.popleft()
        if not self._waiting:
            return
        try:
            if self._start(self._waiting[0]):
                self._waiting.popleft()
        except CallFailed as error:
            self._waiting.popleft().settle(error)

    def _start(self, call: QueuedCall) -> bool:
        request = call.request
        if request.constrained and not self._grammar:
            raise CallFailed("A constrained request needs a model that was opened with `constrained=True`.")
        call.prompt = call.prompt or self._chat.encode(request.system, request.prompt)
        length = self._length(call.prompt, request.max_tokens)
        sequence = self._decoder.open(call.prompt, length)
        if sequence is None:
            return False
        self._running[sequence] = _Writing(
            call=call,
            sampler=Sampler(request, self._chat.end_tokens, self._grammar if request.constrained else None),
            length=length,
            cached_tokens=sequence.computed,
            started=time.monotonic(),
        )
        return True

    def _length(self, prompt: list[int], max_tokens: int) -> int:
        if len(prompt) >= self._decoder.window:
            raise CallFailed(
                f"The prompt has {len(prompt):,} tokens, and the context window of {self._name} is "
                f"{self._decoder.window:,}. Shorten the prompt, or choose a model with a longer window."
            )
        length = min(len(prompt) + max_tokens, self._decoder.window)
        if length > self._decoder.capacity:
            raise CallFailed(
                f"The prompt and its reply need room for {length:,} tokens, and the cache holds "
                f"{self._decoder.capacity:,}. Set {settings.CACHE_GB} to more gigabytes."
            )
        return length

    def _write_token(self, sequence: Sequence, logits: Tensor) -> None:
        writing = self._running[sequence]
        token = writing.sampler.choose(logits)
        sequence.tokens.append(token)
        if token in self._chat.end_tokens or len(sequence.tokens) >= writing.length:
            writing.call.settle(self._reply(sequence, writing))
            self._remove(sequence)

    def _reply(self, sequence: Sequence, writing: _Writing) -> Reply:
        written = sequence.tokens[len(sequence.prompt) :]
        ended = written[-1] in self._chat.end_tokens
        text = without_thinking(self._chat.decode(written[:-1] if ended else written))
        if writing.call.request.constrained and not ended:
            text = whole_spans(text)
        stop: Stop = "truncated" if not ended else "complete" if text else "empty"
        return Reply(
            text=text,
            model=self._name,
            stop=stop,
            seconds=time.monotonic() - writing.started,
            input_tokens=len(sequence.prompt),
            output_tokens=len(written),
            cached_tokens=writing.cached_tokens,
        )

    def _remove(self, sequence: Sequence) -> _Writing:
        self._decoder.close(sequence)
        return self._running.pop(sequence)


def _guess_next(tokens: list[int], most: int) -> list[int]:
    """What followed the longest earlier match of the last tokens. A longer match earns a longer guess.

    Agents mostly pass on what they were told, and checking several tokens costs little more than computing one. A guess
    is kept only where the sampler picks that very token, so it changes no reply.
    """
    last = len(tokens) - 1
    best_length, best_end = 0, 0
    for end in range(last):
        length = 0
        while length < _LONGEST_MATCH and length <= end and tokens[end - length] == tokens[last - length]:
            length += 1
        if length >= best_length:
            best_length, best_end = length, end
    if best_length < _SHORTEST_MATCH:
        return []
    return tokens[best_end + 1 : best_end + 1 + min(most, best_length)]


class LocalModel:
    """Drives the engine in a thread, so that the event loop never waits on arithmetic."""

    def __init__(self, engine: Engine) -> None:
        self._inbox: SimpleQueue[QueuedCall | None] = SimpleQueue()  # None asks the thread to end
        self._closed = False
        self._thread = threading.Thread(target=_serve, args=(engine, self._inbox), name="local-model", daemon=True)
        self._thread.start()
        atexit.register(self._close)  # Python aborts if it exits while a thread is inside torch.

    async def complete(self, request: Request) -> Reply:
        if self._closed:
            raise Stopped(_CLOSED)
        call = QueuedCall(request, Future())
        self._inbox.put(call)
        return await asyncio.wrap_future(call.outcome)

    async def aclose(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._close)
        atexit.unregister(self._close)

    def _close(self) -> None:
        self._inbox.put(None)
        self._thread.join()


def _serve(engine: Engine, inbox: SimpleQueue[QueuedCall | None]) -> None:
    while True:
        while engine.is_idle or not inbox.empty():
            call = inbox.get()
            if call is None:
                engine.fail_all(Stopped(_CLOSED))
                return
            engine.add(call)
        try:
            engine.step()
        except Exception as error:  # If this thread died, every caller would wait for ever.
            stopped = Stopped(
                f"The local model failed: {first_line(error)}\n"
                f"If memory ran out, lower {settings.CACHE_GB} or choose a smaller model."
            )
            stopped.__cause__ = error
            engine.fail_all(stopped)
