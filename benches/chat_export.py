#!/usr/bin/env python3
"""Write a zipped ChatGPT export, import it twice, and print the time and peak memory of each.

    python3 chat_export.py BINARY [MEGABYTES]

MEGABYTES (default 1000) is the size of conversations.json before it is zipped. Its words are
made up, and as unevenly frequent as those of a language. Most conversations are short, and a
few run to hundreds of turns. The same size gives the same conversations. Everything is written
to a temporary folder, which is also the binary's HOME.
"""

import argparse
import itertools
import json
import os
import random
import string
import subprocess
import sys
import tempfile
import time
import uuid
import zipfile
from pathlib import Path
from typing import Any

Record = dict[str, Any]

MEGABYTE = 1_000_000
VOCABULARY = 50_000
MOST_TURNS = 1_000


class Author:
    """Makes up conversations, each later than the one before."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        self.clock = 1_700_000_000.0
        self.words = [
            "".join(self.random.choices(string.ascii_lowercase, k=self.random.randint(2, 10)))
            for _ in range(VOCABULARY)
        ]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def text(self, most_words: int) -> str:
        length = self.random.randint(3, most_words)
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=length))

    def message(self, node_id: str, role: str) -> Record:
        self.clock += 20
        is_reply = role == "assistant"
        return {
            "id": node_id,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": self.clock,
            "update_time": None,
            "content": {"content_type": "text", "parts": [self.text(700 if is_reply else 80)]},
            "status": "finished_successfully",
            "end_turn": is_reply,
            "weight": 1.0,
            "metadata": {"model_slug": "gpt-4o", "request_id": self.new_id()},
            "recipient": "all",
        }

    def conversation(self) -> Record:
        started = self.clock
        tip = "client-created-root"
        mapping: Record = {tip: {"id": tip, "message": None, "parent": None, "children": []}}
        turns = min(int(3 * self.random.paretovariate(1.3)), MOST_TURNS)
        for role in ["user", "assistant"] * turns:
            node_id = self.new_id()
            message = self.message(node_id, role)
            mapping[tip]["children"].append(node_id)
            mapping[node_id] = {"id": node_id, "message": message, "parent": tip, "children": []}
            tip = node_id
        return {
            "title": self.text(6),
            "create_time": started,
            "mapping": mapping,
            "current_node": tip,
            "conversation_id": self.new_id(),
        }


def write_export(path: Path, size: int) -> tuple[int, int]:
    """Returns how many conversations and messages it holds."""
    author = Author()
    conversations = messages = written = 0
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("conversations.json", "w", force_zip64=True) as entry:
            entry.write(b"[")
            while written < size:
                conversation = author.conversation()
                separator = ", " if conversations else ""
                written += entry.write((separator + json.dumps(conversation)).encode())
                conversations += 1
                messages += len(conversation["mapping"]) - 1
            entry.write(b"]")
    return conversations, messages


def measure_import(label: str, binary: Path, export: Path, expected_messages: int) -> None:
    started = time.perf_counter()
    child = subprocess.Popen(
        [str(binary), "--json", "import", "--mine", str(export)],
        env={"HOME": str(export.parent)},
        cwd=export.parent,
        stdout=subprocess.PIPE,
    )
    assert child.stdout is not None
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    if status != 0:
        sys.exit(f"the {label} import failed")
    messages = json.loads(output)["messages"]
    if messages != expected_messages:
        sys.exit(f"the {label} import added {messages} messages, not {expected_messages}")
    # macOS counts bytes, and Linux kibibytes.
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MEGABYTE
    print(f"{label} import: {seconds:.1f} s, peak memory {peak:.0f} MB, {messages} new messages")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the import of a zipped chat export.")
    parser.add_argument("binary", type=Path)
    parser.add_argument("megabytes", type=int, nargs="?", default=1000)
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    with tempfile.TemporaryDirectory() as home:
        export = Path(home) / "export.zip"
        conversations, messages = write_export(export, arguments.megabytes * MEGABYTE)
        zipped = export.stat().st_size / MEGABYTE
        print(f"{arguments.megabytes} MB, zipped {zipped:.0f} MB, {conversations} conversations")
        measure_import("first", binary, export, messages)
        measure_import("second", binary, export, 0)


if __name__ == "__main__":
    main()
