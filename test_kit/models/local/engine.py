"""Continuous batching: calls join and leave between steps, and each step moves all of them on."""

import asyncio
import atexit
import threading
import time
from collections import deque
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass

import torch
from torch import Tensor

from test_kit.errors import CallFailed, Stopped
from test_kit.models.grammar import whole_spans
from test_kit.models.local import settings
from test_kit.models.local.chat import Chat
from test_kit.models.local.decoders import Decoder, Sequence
from test_kit.models.local.download import first_line
from test_kit.models.local.sampling import LabelGrammar, Sampler
from test_kit.models.protocol import Reply, Request, without_thinking

_MOST_CALLS = 48
_PROMPT_PIECE = 256  # tokens read in one step: enough to keep the processor busy, and Ctrl-C does not wait long
_CHEAP_TOKENS = 24  # a step with fewer reply tokens than this has time to spare for guesses
_SHORTEST_MATCH, _LONGEST_MATCH = 2, 8
_CLOSED = "The local model was closed before it answered."


@dataclass(eq=False)
class _Job:
    prompt: list[int]
    length: int  # the most tokens, prompt included
    sampler: Sampler
    outcome: Future[Sequence]  # cancelled when the caller gives up
    started: float = 0.0
    cached_tokens: int = 0


class LocalModel:
    """The arithmetic is done in a thread of its own, which sees only tokens, so that the event loop never waits."""

    def __init__(self, name: str, chat: Chat, decoder: Decoder, grammar: LabelGrammar | None) -> None:
        self._name = name
        self._chat = chat
        self._decoder = decoder
        self._grammar = grammar
        self._waiting: deque[_Job] = deque()
        self._running: dict[Sequence, _Job] = {}
        self._closed = False
        self._has_news = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="local-model", daemon=True)
        self._thread.start()
        atexit.register(self._close)  # Python aborts if it exits while a thread is inside torch.

    async def complete(self, request: Request) -> Reply:
        if self._closed:
            raise Stopped(_CLOSED)
        if request.constrained and not self._grammar:
            raise CallFailed("A constrained request needs a model that was opened with `constrained=True`.")
        prompt = self._chat.encode(request.system, request.prompt)
        sampler = Sampler(request, self._chat.end_tokens, self._grammar if request.constrained else None)
        job = _Job(prompt, self._length(prompt, request.max_tokens), sampler, Future())
        self._waiting.append(job)
        self._has_news.set()
        written = (await asyncio.wrap_future(job.outcome)).tokens[len(prompt) :]

        ended = written[-1] in self._chat.end_tokens
        text = without_thinking(self._chat.decode(written[:-1] if ended else written))
        return Reply(
            text=whole_spans(text) if request.constrained and not ended else text,
            model=self._name,
            stop="truncated" if not ended else "complete" if text else "empty",
            seconds=time.monotonic() - job.started,
            input_tokens=len(prompt),
            output_tokens=len(written),
            cached_tokens=job.cached_tokens,
        )

    async def aclose(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._close)
        atexit.unregister(self._close)

    def _close(self) -> None:
        self._closed = True
        self._has_news.set()
        self._thread.join()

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

    def _serve(self) -> None:
        while not self._closed:
            try:
                self._step()
            except Exception as error:  # If this thread died, every caller would wait for ever.
                advice = f"If memory ran out, lower {settings.CACHE_GB} or choose a smaller model."
                self._fail_all(Stopped(f"The local model failed: {first_line(error)}\n{advice}"))
            if not self._waiting and not self._running:
                self._has_news.wait()
                self._has_news.clear()
        self._fail_all(Stopped(_CLOSED))

    def _fail_all(self, error: Stopped) -> None:
        jobs = [self._remove(sequence) for sequence in list(self._running)]
        while self._waiting:
            jobs.append(self._waiting.popleft())
        for job in jobs:
            with suppress(InvalidStateError):  # cancelled meanwhile
                job.outcome.set_exception(error)

    @torch.inference_mode()
    def _step(self) -> None:
        for sequence, job in list(self._running.items()):
            if job.outcome.cancelled():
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
        if self._waiting and (sequence := self._decoder.open(self._waiting[0].prompt, self._waiting[0].length)):
            job = self._running[sequence] = self._waiting.popleft()
            job.started, job.cached_tokens = time.monotonic(), sequence.computed

    def _write_token(self, sequence: Sequence, logits: Tensor) -> None:
        job = self._running[sequence]
        token = job.sampler.choose(logits)
        sequence.tokens.append(token)
        if token in self._chat.end_tokens or len(sequence.tokens) >= job.length:
            with suppress(InvalidStateError):  # cancelled meanwhile
                self._remove(sequence).outcome.set_result(sequence)

    def _remove(self, sequence: Sequence) -> _Job:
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
