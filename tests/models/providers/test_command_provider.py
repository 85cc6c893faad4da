import asyncio
import contextlib
import shlex
import sys

import pytest
from filelock import FileLock
from support.calling import ask, request

from test_kit.errors import CallFailed, InputError, Stopped
from test_kit.models import open_model
from test_kit.models.protocol import ModelSpec

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs process groups and shebang lines")


def command(line):
    return ModelSpec(provider="command", model=line)


def python(code, *arguments):
    return command(shlex.join([sys.executable, "-S", "-c", f"import sys, time; {code}", *arguments]))


def test_the_prompt_goes_to_stdin_and_stderr_stays_out_of_the_reply(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    reply = ask(python("print('loading', file=sys.stderr); print(sys.stdin.read())"), prompt="Soup 🥫")
    assert (reply.text, reply.stop, reply.warnings) == ("Be brief.\n\nSoup 🥫", "complete", ())
    assert reply.model.startswith("python")


def test_no_shell_reads_the_arguments():
    assert ask(python("print(sys.argv[1:])", "$HOME", "*", "a; b")).text == "['$HOME', '*', 'a; b']"


@pytest.mark.parametrize("code", ["print(len(sys.stdin.read()))", "print(500000)"], ids=["read", "unread"])
def test_a_prompt_larger_than_the_pipe_does_not_block(code):
    assert ask(python(f"sys.stderr.write('x' * 3000000); {code}"), system="", prompt="x" * 500_000).text == "500000"


@pytest.mark.parametrize(
    ("output", "text", "stop"),
    [
        (b"<think>Hmm.</think>\r\n\x1b[1mYes.\x1b[0m\r\nNo.\r\n", "Yes.\nNo.", "complete"),
        (b"\xef\xbb\xbfcaf\xe9", "caf\ufffd", "complete"),
        (b"\n", "", "empty"),
    ],
)
def test_the_output_is_cleaned(output, text, stop):
    reply = ask(python(f"sys.stdout.buffer.write({output!r})"))
    assert (reply.text, reply.stop) == (text, stop)


def test_a_temperature_that_cannot_be_applied_is_reported():
    assert "temperature" in ask(python("print(1)"), temperature=0).warnings[0]


def test_a_failure_quotes_the_program_without_its_keys(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "from-the-environment")
    code = "import os; print('Partial'); sys.exit(f'Bad login: {sys.argv[2]} {os.environ[\"SOME_API_KEY\"]}')"
    with pytest.raises(CallFailed, match=r"status 1: Bad login: \[hidden\] \[hidden\]$"):
        ask(python(code, "--api-key", "from-the-arguments"))


def test_endless_output_is_cut_off():
    with pytest.raises(CallFailed, match="more than 1 MiB"):
        ask(python("[print('y' * 9999) for _ in iter(int, 1)]"))


def test_the_time_limit(monkeypatch):
    monkeypatch.setenv("EVIDENTIALITY_TIMEOUT", "0.2")
    with pytest.raises(CallFailed, match=r"no reply in 0\.2 s"):
        ask(python("time.sleep(60)"))


@posix_only
def test_cancelling_kills_the_programs_children_too(tmp_path):
    lock, ready = tmp_path / "lock", tmp_path / "ready"
    child = f"import fcntl, time; f = open('{lock}', 'w'); fcntl.flock(f, 2); open('{ready}', 'w'); time.sleep(60)"
    model = open_model(python(f"import subprocess; subprocess.run([sys.executable, '-c', {child!r}])"))

    async def cancel():
        call = asyncio.create_task(model.complete(request()))
        while not ready.exists() and not call.done():
            await asyncio.sleep(0.01)
        call.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await call

    asyncio.run(cancel())
    assert ready.exists()
    FileLock(lock).acquire(timeout=10)  # the child held it for as long as it lived


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("no-such-model-tool --key hunter22", "no-such-model-tool: no such program"),
        ("llm 'hunter22", "quotes"),
        ("  ", "empty"),
        ("cat | tee", "without a shell"),
        ("KEY=hunter22 cat", "without a shell"),
    ],
)
def test_a_bad_command_line_is_refused_when_opened(line, complaint):
    with pytest.raises(InputError, match=complaint) as caught:
        open_model(command(line))
    assert "hunter22" not in caught.value.message


@posix_only
def test_a_program_that_cannot_start_stops_the_study(tmp_path):
    script = tmp_path / "model"
    script.write_text("#!/no/such/interpreter\n", encoding="utf-8")
    script.chmod(0o755)
    with pytest.raises(Stopped, match="cannot be started"):
        ask(command(str(script)))
