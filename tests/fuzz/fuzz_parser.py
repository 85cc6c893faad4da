"""Fuzz the parser, the gate, the stream, the renderers and the writer.

pip install atheris
python tests/fuzz/fuzz_parser.py -max_total_time=600 -max_len=400 -timeout=10
"""

import sys
from pathlib import Path

import atheris

sys.path[:0] = [str(folder) for folder in Path(__file__).resolve().parents[1:3]]

with atheris.instrument_imports(include=["evidentiality"]):
    from support.parser_invariants import PIECES, check_document, check_rendering, check_stream, check_writing


def as_text(data):
    """Random bytes seldom spell a tag, so the upper half of them stand for whole pieces of the notation."""
    return "".join(chr(byte) if byte < 128 else PIECES[byte % len(PIECES)] for byte in data)


def test_one_input(data):
    text = as_text(data)
    check_document(text)
    check_document(data.decode(errors="surrogateescape"))
    check_rendering(text)
    check_stream(text, 1 + len(data) % 7)
    check_writing(as_text(data[:30]), as_text(data[30:45]))


if __name__ == "__main__":
    atheris.Setup(sys.argv, test_one_input)
    atheris.Fuzz()
