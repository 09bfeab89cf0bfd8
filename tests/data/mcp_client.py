"""Calls every tool of `sessions mcp` through the official client. HOME must be a copy of samples/home."""

import asyncio
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

# Each tool's arguments, and what its answer must hold.
CALLS: dict[str, tuple[dict[str, str], str]] = {
    "search": ({"query": "segfault connection pool"}, "segfault"),
    "read": ({"session": "22222222-2222-4222-8222-222222222222"}, "segfault"),
    "list": ({"agent": "codex"}, "codex"),
    "blame": ({"path": "webhook.py"}, "Stripe"),
    "fix": ({"error": "cat: src/a.py: No such file or directory"}, "$ cat src/"),
    "commands": ({"query": "git status"}, "git status --short"),
    "session_event": ({"event_type": "decision_made", "summary": "Keep eight connections"}, "Logged"),
    "session_resume": ({}, "Keep eight connections"),
    "remember": ({"text": "Tests run with nextest"}, "Saved"),
}


async def main(binary: str) -> None:
    server = StdioServerParameters(command=binary, args=["mcp"], env=dict(os.environ))
    async with stdio_client(server) as (reader, writer), ClientSession(reader, writer) as session:
        await session.initialize()
        assert {tool.name for tool in (await session.list_tools()).tools} == set(CALLS)
        for name, (arguments, expected) in CALLS.items():
            answer = (await session.call_tool(name, dict(arguments))).model_dump(by_alias=True)
            assert not answer["isError"] and expected in answer["content"][0]["text"], answer
            print(name)


asyncio.run(main(sys.argv[1]))
