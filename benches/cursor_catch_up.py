#!/usr/bin/env python3
"""Time catching up with a large Cursor database, in which one conversation has changed.

    python3 cursor_catch_up.py BINARY [--megabytes 2000] [--conversations 2000]

The database is synthetic, and is built in a scratch home below TMPDIR. Conversations
have about 60 bubbles each, and the rest of the bulk is in agentKv and checkpoint rows
that lie between them. It stays open in WAL mode, as it does while the editor runs.
The time is that of a whole `sessions list`, with the file in the page cache.
"""

import argparse
import base64
import json
import random
import sqlite3
import statistics
import subprocess
import tempfile
import time
import uuid
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROUNDS = 9
BULK_ROW_BYTES = 24_000
# The editor gives every bubble scores of fields that it leaves empty.
EMPTY_FIELDS: Json = {f"unusedInterfaceState{number}": [] for number in range(60)}


class Editor:
    """Writes rows as Cursor does."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True)
        self.database = sqlite3.connect(path)
        self.database.execute("PRAGMA synchronous = OFF")
        for table in ("ItemTable", "cursorDiskKV"):
            self.database.execute(f"CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        self.random = random.Random(1)
        self.vocabulary = [
            "".join(self.random.choices("etaoinshrdlcum", k=self.random.randint(3, 9))) for _ in range(5000)
        ]
        self.seconds = 1_750_000_000
        self.composers: list[Json] = []

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def words(self, count: int) -> str:
        return " ".join(self.random.choices(self.vocabulary, k=count))

    def put(self, key: str, value: str | bytes) -> None:
        self.database.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, value))

    def size(self) -> int:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(self.database.execute(query).fetchone()[0])

    def add_bubble(self, composer: Json, fields: Json) -> None:
        self.seconds += 5
        bubble_id = self.new_id()
        created = datetime.fromtimestamp(self.seconds, timezone.utc).isoformat()
        bubble = {"_v": 3, "bubbleId": bubble_id, "createdAt": created, **EMPTY_FIELDS, **fields}
        self.put(f"bubbleId:{composer['composerId']}:{bubble_id}", json.dumps(bubble))
        composer["fullConversationHeadersOnly"].append({"bubbleId": bubble_id, "type": fields["type"]})

    def add_turn(self, composer: Json, prompt: str) -> None:
        self.add_bubble(composer, {"type": 1, "text": prompt})
        for _ in range(4):
            self.add_bubble(composer, {"type": 2, "text": self.words(40)})
            call = {
                "toolCallId": self.new_id(),
                "name": "run_terminal_command_v2",
                "status": "completed",
                "params": json.dumps({"command": self.words(4)}),
                "result": json.dumps({"output": self.words(400), "rejected": False}),
            }
            self.add_bubble(composer, {"type": 2, "toolFormerData": call})
        self.add_bubble(composer, {"type": 2, "text": self.words(120)})
        composer["lastUpdatedAt"] = self.seconds * 1000
        self.put(f"composerData:{composer['composerId']}", json.dumps(composer))

    def add_conversation(self, until_bytes: int) -> None:
        composer: Json = {
            "_v": 16,
            "composerId": self.new_id(),
            "name": self.words(4),
            "createdAt": self.seconds * 1000,
            "fullConversationHeadersOnly": [],
            "conversationState": base64.b64encode(self.random.randbytes(30_000)).decode(),
        }
        self.composers.append(composer)
        for _ in range(self.random.randint(1, 11)):
            self.add_turn(composer, self.words(25))
        while self.size() < until_bytes:
            prefix = self.random.choice(["agentKv:blob", f"checkpointId:{composer['composerId']}"])
            self.put(f"{prefix}:{self.new_id()}", self.random.randbytes(BULK_ROW_BYTES))

    def save(self) -> None:
        """Writes the list of conversations, and commits."""
        headers = []
        for number, composer in enumerate(self.composers):
            folder = f"/home/dev/project-{number % 20}"
            uri = {"fsPath": folder, "external": f"file://{folder}", "path": folder, "scheme": "file"}
            header = {name: composer[name] for name in ("composerId", "name", "createdAt", "lastUpdatedAt")}
            header |= {f"interfaceFlag{flag}": False for flag in range(20)}
            headers.append(header | {"workspaceIdentifier": {"id": str(number % 20), "uri": uri}})
        value = json.dumps({"allComposers": headers})
        self.database.execute("INSERT INTO ItemTable VALUES ('composer.composerHeaders', ?)", (value,))
        self.database.commit()


def run(binary: Path, home: Path, *arguments: str) -> float:
    """Returns milliseconds. It fails unless the command succeeds, as a search does only with a hit."""
    start = time.perf_counter()
    subprocess.run([binary, *arguments], env={"HOME": str(home)}, cwd=home, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description="Time catching up with a large Cursor database.")
    parser.add_argument("binary", type=Path)
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--conversations", type=int, default=2000)
    options = parser.parse_args()
    binary = options.binary.resolve()

    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        path = home / ".config/Cursor/User/globalStorage/state.vscdb"
        editor = Editor(path)
        for number in range(1, options.conversations + 1):
            editor.add_conversation(options.megabytes * 1_000_000 * number // options.conversations)
        editor.save()
        editor.database.execute("PRAGMA journal_mode = WAL")
        print(f"database: {path.stat().st_size / 1e6:.0f} MB, {options.conversations} conversations")
        print(f"first import: {run(binary, home, 'import') / 1000:.1f} s")

        changed, unchanged = [], []
        for number in range(ROUNDS):
            needle = f"needle{number}x"
            editor.add_turn(editor.random.choice(editor.composers), needle)
            editor.save()
            changed.append(run(binary, home, "list"))
            run(binary, home, "search", "--no-import", f'"{needle}"')
            unchanged.append(run(binary, home, "list"))
        editor.database.close()
    print(f"nothing changed: {statistics.median(unchanged):.0f} ms")
    print(f"one conversation changed: {statistics.median(changed):.0f} ms (slowest {max(changed):.0f} ms)")


if __name__ == "__main__":
    main()
