"""The shared mock of OpenAI's API, with what Codex asks only of OpenAI itself.

usage: mock_openai.py PORT REQUEST_LOG SHARED_MOCK
"""

import importlib
import sys
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Responder = Callable[[Json, str], list[Json]]


def with_compaction(respond: Responder) -> Responder:
    """OpenAI answers a request to compact with one item that only it can read."""

    def compacting(request: Json, raw: str) -> list[Json]:
        if not any(item.get("type") == "compaction_trigger" for item in request["input"]):
            return respond(request, raw)
        created, *_, completed = respond({**request, "input": []}, raw)
        item = {"type": "compaction", "encrypted_content": "b3BhcXVl"}
        return [created, {"type": "response.output_item.done", "item": item}, completed]

    return compacting


def refuse_web_socket(handler: BaseHTTPRequestHandler) -> None:
    """With any other status, Codex tries several times before it turns to plain HTTP."""
    handler.send_error(426)


def main() -> None:
    shared = Path(sys.argv[3])
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(shared.parent))
    mock: Any = importlib.import_module(shared.stem)
    mock.responses = with_compaction(mock.responses)
    mock.Handler.do_GET = refuse_web_socket
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), mock.Handler).serve_forever()


if __name__ == "__main__":
    main()
