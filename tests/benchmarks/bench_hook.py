"""The time that `evidentiality hook` takes, from start to exit, in a session of 200 calls of 5 KB each."""

import json
import os
import statistics
import subprocess
import tempfile

from evidentiality.guards import Guard

EVENTS = {
    "PostToolUse": {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {"stdout": "README.md"}},
    "UserPromptSubmit": {"prompt": "Run the tests."},
    "Stop": {"last_assistant_message": "I fixed the parser (see parser.py). All tests pass."},
}

with tempfile.TemporaryDirectory() as store:
    conversation = Guard(store=store).conversation("session")
    for number in range(199):
        conversation.record("Read", {"file_path": f"{number}.py"}, f"value_{number} = compute({number})\n" * 200)
    conversation.record("Bash", {"command": "pytest"}, "2 failed, 85 passed in 4.09s", failed=True)
    for name, fields in EVENTS.items():
        event, times = json.dumps({"hook_event_name": name, "session_id": "session", **fields}), []
        for _ in range(11):
            before = os.times()
            command = ["evidentiality", "hook", "--store", store]
            subprocess.run(command, input=event, encoding="utf-8", capture_output=True, check=True)
            times.append(sum(os.times()[2:4]) - sum(before[2:4]))
        print(f"{name}: {statistics.median(times):.2f} s of CPU")
