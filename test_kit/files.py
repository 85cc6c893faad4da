"""The one place where users' files are read, and where ours are written."""

import contextlib
import csv
import errno
import hashlib
import io
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from test_kit.errors import InputError, Stopped
from test_kit.terminal import printable

MAX_FILE_BYTES = 64 * 2**20
OPEN_QUOTE = 'a cell opens a quotation mark and never closes it. Close it, and write a " inside a cell as "".'

_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*[=+\-@＝＋－＠])")

Shape = TypeVar("Shape", bound=BaseModel)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class TomlTable(BaseModel):
    """A table that a user writes, where an unknown field is a misspelt one."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def shipped(folder: str) -> Path:
    """A top-level data folder: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def sha256(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def now(precision: str = "seconds") -> str:
    return datetime.now(UTC).isoformat(timespec=precision)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Name a readable file.") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MiB. Split it.")
    return content


def decode(content: bytes, place: str) -> str:
    """UTF-8, with or without a byte order mark, as text with `\\n` line ends."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f'{place}, line {line}: not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in Excel).') from None
    return re.sub(r"\r\r?\n|\r", "\n", text)


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))


def parse_toml(text: str, place: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{place}: not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{place}: nested too deeply to read.") from None


def parse_json(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
        raise InputError(f"{place}: not valid JSON: {error.msg.removesuffix(' at')} at {where}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{place}: holds a number too long or nesting too deep to read.") from None


def json_lines(text: str, place: str) -> Iterator[tuple[str, Any]]:
    """Each value of a JSON Lines text, after its place for error messages."""
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            here = f"{place}, line {number}"
            yield here, parse_json(line, here)


def csv_rows(text: str, place: str, required: frozenset[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's filled cells after its place, under the first line that names the required columns."""
    csv.field_size_limit(max(len(text) + 2, csv.field_size_limit()))
    lines = io.StringIO(text + "\n\n").readlines()  # so that a cell left open on the last line spans lines too
    for delimiter in ",;\t|":
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        header: list[str] = []
        end = 0
        for row in reader:
            here, written, end = f"{place}, line {end + 1}", lines[end : reader.line_num], reader.line_num
            names = header or ["_".join(cell.lower().replace("-", " ").split()) for cell in row]
            if not required <= set(names):
                continue
            if len(written) > 1:
                _refuse_open_quote(written, delimiter, here)
            if any(cell.strip() for cell in row[len(names) :]):
                raise InputError(f"{here}: more cells than columns. Put quotes round text that holds {delimiter!r}.")
            if cells := {name: cell.strip() for name, cell in zip(header, row, strict=False) if name and cell.strip()}:
                yield here, cells
            header = names
        if header:
            return
    raise InputError(f"{place}: no header row. It needs the columns {', '.join(sorted(required))}.")


def _refuse_open_quote(lines: list[str], delimiter: str, place: str) -> None:
    """A row may span lines only if its quoting is sound. Otherwise it has swallowed the rows below it."""
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(f"{place}: {OPEN_QUOTE}") from None


def csv_text(rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    """CSV in which text stays text: no control characters, and an apostrophe before what looks like a formula."""

    def inert(text: str) -> str:
        return printable(f"'{text}" if _FORMULA.match(text) else text)

    file = io.StringIO()
    cells = ([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(file, delimiter=delimiter).writerows(cells)
    return file.getvalue()


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that `csv_text` gave it."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def validated(shape: type[Shape], data: object, place: str) -> Shape:
    """Check data against its model, refusing a format newer than the model's own."""
    if isinstance(data, dict) and (field := shape.model_fields.get("format")):
        found = data.get("format")
        if isinstance(found, int) and found > field.default:
            raise InputError(
                f"{place}: format {found} is newer than this release reads ({field.default}). Upgrade evidentiality."
            )
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{place}: {_describe(error)}.") from None


def parse_record(shape: type[Shape], content: bytes, place: str) -> Shape:
    return validated(shape, parse_json(decode(content, place), place), place)


def read_json(shape: type[Shape], path: Path) -> Shape:
    return parse_record(shape, read_bytes(path), str(path))


def _describe(error: ValidationError) -> str:
    wording = {"missing": "is missing; add it", "extra_forbidden": "is not a known field; check its spelling"}
    faults = []
    for fault in error.errors()[:5]:
        field = "".join(f" #{part + 1}" if isinstance(part, int) else f" `{part}`" for part in fault["loc"]).strip()
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] in wording:
            faults.append(f"{field} {wording[fault['type']]}")
        else:
            faults.append(f"{field}: {message}" if field else message)
    return "; ".join(faults)


def write_file(path: Path, content: str | bytes) -> None:
    """Write whole or not at all, so that a crash leaves the old file."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    partial = path.parent / f".{path.name}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise Stopped(f"{path}: cannot be written ({error.strerror}). Free some space.") from None
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another path.") from None
