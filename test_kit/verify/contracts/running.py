"""Running one command on one input, in a clean copy of the files. This is no security sandbox."""

import contextlib
import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from test_kit.files import sha256
from test_kit.verify.contracts.contract import Terms
from test_kit.verify.contracts.freezing import FrozenFile

RunOutcome = Literal["accepted", "refused", "crashed", "timed out", "cannot run"]

MAX_OUTPUT_BYTES = 16 * 2**20
KEPT_OUTPUT_BYTES = 4000

_PASSED_ON = ("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "SYSTEMROOT", "PATHEXT")

_NETWORK_OFF = (
    ("unshare", "--net", "--map-current-user", "--"),
    ("unshare", "--net", "--map-root-user", "--"),
    ("unshare", "--net", "--"),
    ("sandbox-exec", "-p", "(version 1)(allow default)(deny network*)"),
)

# Most runtimes exit with 1 or 2 after an uncaught error, which the status alone would pass off as a refusal.
_CRASH_REPORT = re.compile(
    r"""^Traceback\ \(most\ recent\ call\ last\): | ^(?:Syntax|Indentation|Tab)Error:
      | ^\S*python\S*:\ (?:can't\ open\ file|No\ module\ named|Error\ while\ finding\ module)
      | ^Node\.js\ v\d | ^Exception\ in\ thread\ " | ^goroutine\ \d+\ \[running\] | ^thread\ '.{0,200}\ panicked\ at
      | ^\S+:\ (?:line\ )?\d+:\ (?:[Ss]yntax\ error|cannot\ open)""",
    re.MULTILINE | re.VERBOSE,
)
_SHELL_FAILURES = range(126, 160)  # not executable, not found, or 128 plus a signal


@dataclass(frozen=True)
class CommandRun:
    """One run of one command on one case."""

    outcome: RunOutcome
    detail: str = ""
    status: int | None = None
    seconds: float = 0.0
    stdout: str = ""
    stderr: str = ""
    stdout_sha256: str | None = None
    stderr_sha256: str | None = None

    @property
    def answered(self) -> bool:
        return self.outcome in ("accepted", "refused")


@functools.cache
def network_off_prefix() -> tuple[str, ...]:
    """The arguments that take a command's network away here, or none if the system allows no way."""
    for program, *arguments in _NETWORK_OFF:
        if found := shutil.which(program):
            with contextlib.suppress(OSError, subprocess.SubprocessError):
                subprocess.run([found, *arguments, "true"], capture_output=True, timeout=10, check=True)
                return (found, *arguments)
    return ()


def run(command: Sequence[str], stdin: str, files: dict[str, FrozenFile], terms: Terms) -> CommandRun:
    with tempfile.TemporaryDirectory(prefix="replay-", ignore_cleanup_errors=True) as scratch:
        copy, home = Path(scratch, "files"), Path(scratch, "home")
        try:
            home.mkdir()
            copy.mkdir()
            for name, file in files.items():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(file.content)
                (copy / name).chmod(0o755 if file.executable else 0o644)
            return _run_in(copy, home, [*network_off_prefix(), _program(command[0], copy), *command[1:]], stdin, terms)
        except (OSError, ValueError) as error:
            return CommandRun("cannot run", str(error))


def _run_in(copy: Path, home: Path, arguments: list[str], stdin: str, terms: Terms) -> CommandRun:
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    environment |= {"HOME": str(home), "TMPDIR": str(home), "PYTHONUTF8": "1"}
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin.encode())
        given.seek(0)
        started = time.monotonic()
        process = subprocess.Popen(
            arguments, stdin=given, stdout=out, stderr=err, cwd=copy, env=environment, start_new_session=True
        )
        try:
            stopped = _wait(process, terms.timeout, out, err)
        finally:  # End whatever it left running, too.
            if sys.platform != "win32":
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
        seconds = round(time.monotonic() - started, 3)
        (stdout, stdout_sha256), (stderr, stderr_sha256) = _kept(out), _kept(err)
    outcome, detail = stopped or _read_status(process.returncode, stderr, terms)
    status = None if stopped else process.returncode
    return CommandRun(outcome, detail, status, seconds, stdout, stderr, stdout_sha256, stderr_sha256)


def _program(name: str, copy: Path) -> str:
    if found := shutil.which(str(copy / name) if "/" in name else name):
        return str(Path(found).absolute())
    if name in ("python", "python3"):
        return sys.executable
    raise FileNotFoundError(f"{name!r} is not on PATH or an executable among `files`")


def _wait(process: subprocess.Popen[bytes], limit: float, *outputs: IO[bytes]) -> tuple[RunOutcome, str] | None:
    """Wait for the process to end by itself, or say why it has to be stopped."""
    deadline = time.monotonic() + limit
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.01)
        if sum(os.fstat(output.fileno()).st_size for output in outputs) > MAX_OUTPUT_BYTES:
            return "crashed", f"wrote more than {MAX_OUTPUT_BYTES // 2**20} MiB"
        if process.returncode is not None:
            return None
        if time.monotonic() > deadline:
            return "timed out", f"still running after {limit:g} s"


def _kept(output: IO[bytes]) -> tuple[str, str]:
    """The end of what was written, and the digest of all of it."""
    output.seek(0)
    content = output.read(MAX_OUTPUT_BYTES)
    return content[-KEPT_OUTPUT_BYTES:].decode(errors="replace"), sha256(content)


def _read_status(status: int, stderr: str, terms: Terms) -> tuple[RunOutcome, str]:
    if status == 0:
        return "accepted", ""
    if status < 0:
        return "crashed", f"killed by signal {-status}"
    declared = terms.refusal_statuses
    refusal = status in declared if declared else status not in _SHELL_FAILURES
    if refusal and not _CRASH_REPORT.search(stderr):
        return "refused", ""
    last_line = stderr.strip().rpartition("\n")[2][:200]
    return "crashed", f"exit status {status}" + (f": {last_line}" if last_line else "")
