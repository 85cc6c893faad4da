"""A scripted reader for the `command` provider. It tests the plumbing, and says nothing of any model."""

import json
import re
import sys
from pathlib import Path

prompt = sys.stdin.read()
mode, asked = sys.argv[1:]
with Path(asked).open("a", encoding="utf-8") as file:
    file.write(json.dumps(prompt) + "\n")

answers = []
for number, claim in re.findall(r"^#\w+ Claim (\d+).*\n(.*)", prompt, re.MULTILINE):
    quote = next((quote for word, quote in [("gloves", "36 boxes"), ("1,840", "1840")] if word in claim), None)
    if quote and mode != "doubting" and "email" not in claim:
        answers.append({"n": number, "status": "supported", "quotes": [["", quote]]})
    else:
        answers.append({"n": number, "status": "unsupported", "why": "Nothing shows it."})
print("I cannot say." if mode == "mute" else json.dumps(answers))
