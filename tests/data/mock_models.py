"""The shared mock of OpenAI and Gemini, with what OpenCode 2 needs and what Codex asks only of OpenAI.

usage: mock_models.py PORT REQUEST_LOG SHARED_MOCK
"""

import importlib
import sys
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Responder = Callable[[Json, str], list[Json]]
Call = tuple[str, Json]
# What the model does next: its reasoning, and a reply or a call.
Move = tuple[str | None, str | None, Call | None]
Decider = Callable[[list[tuple[str, str]], set[str], str], Move]


def with_compaction(respond: Responder) -> Responder:
    """OpenAI answers a request to compact with one item that only it can read."""

    def compacting(request: Json, raw: str) -> list[Json]:
        if not any(item.get("type") == "compaction_trigger" for item in request["input"]):
            return respond(request, raw)
        created, *_, completed = respond({**request, "input": []}, raw)
        item = {"type": "compaction", "encrypted_content": "b3BhcXVl"}
        return [created, {"type": "response.output_item.done", "item": item}, completed]

    return compacting


def for_opencode_2(decide: Decider) -> Decider:
    """Version 2 names its tools and their arguments anew, and wants a summary in its template."""

    def deciding(turns: list[tuple[str, str]], offered: set[str], raw: str) -> Move:
        if "subagent" not in offered:
            return decide(turns, offered, raw)
        if "<template>\n## Objective" in turns[-1][1]:
            return None, "## Objective\n- Finish the fix.", None
        thought, reply, call = decide(turns, {"bash", "read", "edit", "write", "task"}, raw)
        if call is None:
            return thought, reply, None
        name, arguments = call
        name = {"bash": "shell", "task": "subagent"}.get(name, name)
        if name == "shell":
            del arguments["description"]
        renamed = {"filePath": "path", "subagent_type": "agent"}
        return thought, reply, (name, {renamed.get(key, key): arguments[key] for key in arguments})

    return deciding


def refuse_web_socket(handler: BaseHTTPRequestHandler) -> None:
    """With any other status, Codex tries several times before it turns to plain HTTP."""
    handler.send_error(426)


def main() -> None:
    shared = Path(sys.argv[3])
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(shared.parent))
    mock: Any = importlib.import_module(shared.stem)
    mock.responses = with_compaction(mock.responses)
    mock.decide = for_opencode_2(mock.decide)
    mock.Handler.do_GET = refuse_web_socket
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), mock.Handler).serve_forever()


if __name__ == "__main__":
    main()
