"""Calling a provider from a test, in an environment that holds none of the developer's keys."""

import asyncio
import os
import time

from test_kit.models import open_model
from test_kit.models.protocol import Request


def request(number=0, **fields):
    defaults = {"id": f"labels/{number}/r1-Ames", "system": "Be brief.", "prompt": f"Question {number}", "seed": number}
    return Request(**{"max_tokens": 100, **defaults, **fields})


def outcomes(spec, requests, *, in_turn=False, **options):
    """Make the calls together or in turn, and return each one's reply or exception."""
    model = open_model(spec, **options)
    groups = [[each] for each in requests] if in_turn else [requests]

    async def call():
        results = []
        try:
            async with asyncio.timeout(60):
                for group in groups:
                    results += await asyncio.gather(*map(model.complete, group), return_exceptions=True)
        finally:
            await model.aclose()
        return results

    return asyncio.run(call())


def ask(spec, *, batch_state=None, **fields):
    [outcome] = outcomes(spec, [request(**fields)], batch_state=batch_state)
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def forget_providers(monkeypatch, folder):
    for name in list(os.environ):
        if name.upper().startswith(("OPENAI_", "ANTHROPIC_", "EVIDENTIALITY_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(folder / "no-profiles"))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
