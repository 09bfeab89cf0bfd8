#!/usr/bin/env python3
"""Split a history among the members of a team, push it, and search it from a member who has none.

    python3 team.py BINARY --corpus DIR [--members 20]
    python3 team.py BINARY --real DIR --questions FILE

A corpus is what make_corpus.py wrote. A real history is a folder with `home`, the repository
`repo`, and `commits.json`, which lists the sessions behind each commit; it is split by its authors'
home folders. It needs Debian's PostgreSQL, which runs with its default settings but for fsync.
"""

import argparse
import json
import os
import random
import signal
import socket
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"))
# PostgreSQL refuses to run as root.
AS_A_USER = ["unshare", "--map-user=1", "--map-group=1"]


class Member:
    def __init__(self, binary: Path, home: Path) -> None:
        self.binary, self.home = binary, home

    def run(self, *arguments: str, cwd: Path | None = None) -> list[dict[str, Any]]:
        env = {"HOME": str(self.home), "PATH": "/usr/bin:/bin"}
        done = subprocess.run([self.binary, "--json", *arguments], env=env, cwd=cwd or self.home, capture_output=True)
        if done.returncode > 1 or b"left out" in done.stderr:
            raise RuntimeError(f"{arguments}: {done.stderr.decode()}")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def search(self, query: str, *flags: str) -> list[str]:
        return [found["native_id"] for found in self.run("search", "--no-import", *flags, "--", query)]

    def publish(self) -> None:
        for project in {session["project"] for session in self.run("list")} - {None}:
            self.run("team", "share", project, "--yes")
        self.run("team", "push")


@contextmanager
def postgres(folder: Path) -> Iterator[int]:
    initdb = [str(POSTGRES / "initdb"), "--no-locale", "-E", "UTF8", "-U", "postgres", str(folder)]
    subprocess.run(AS_A_USER + initdb, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["-D", str(folder), "-k", str(folder), "-F", "-p", str(port)]
    server = subprocess.Popen([*AS_A_USER, POSTGRES / "postgres", *options], stderr=subprocess.DEVNULL)
    try:
        while subprocess.run([POSTGRES / "pg_isready", "-q", "-h", folder, "-p", str(port)]).returncode:
            time.sleep(0.1)
        yield port
    finally:
        server.send_signal(signal.SIGINT)
        server.wait()


def sql(port: int, statement: str) -> str:
    psql = [str(POSTGRES / "psql"), "-XAt", "-h", "127.0.0.1", "-p", str(port), "-U", "postgres", "-c", statement]
    return subprocess.run(psql, check=True, capture_output=True, text=True).stdout.strip()


def first_message(transcript: Path) -> dict[str, Any]:
    with transcript.open() as lines:
        return next((record for record in map(json.loads, lines) if "cwd" in record), {})


def split(home: Path, into: Path, login_of: Callable[[dict[str, Any]], str]) -> list[str]:
    """Links each transcript, with its side files, into its member's home. Returns their logins."""
    for transcript in home.glob(".claude/projects/*/*.jsonl"):
        member = into / login_of(first_message(transcript))
        for file in [transcript, *transcript.with_suffix("").rglob("*.*")]:
            link = member / file.relative_to(home)
            link.parent.mkdir(parents=True, exist_ok=True)
            os.link(file, link)
    return sorted(member.name for member in into.iterdir())


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure_corpus(reader: Member, corpus: Path) -> None:
    manifest = json.loads((corpus / "manifest.json").read_text())
    needles = manifest["needles"]
    found = sum(each["session"] in reader.search(each["query"], "--team", "-n", "10") for each in needles)
    print(f"needles in the top 10: {found} of {len(needles)}")
    times = []
    for query in manifest["queries"].values():
        runs = sorted(timed(lambda: reader.search(query, "--team")) for _ in range(5))
        print(f"{query}: {runs[2] * 1000:.0f} ms")
        times += runs
    times += [timed(lambda: reader.search(each["query"], "--team")) for each in random.Random(1).sample(needles, 60)]
    quick = sum(each < 0.3 for each in times)
    print(f"of {len(times)} searches, {quick} took under 300 ms; the 95th percentile is {sorted(times)[94] * 1000:.0f} ms")


def measure_real(member: Member, real: Path, questions: Path, *flags: str) -> None:
    asked = [json.loads(line) for line in questions.read_text().splitlines()]
    for kind in ("keywords", "question"):
        start = time.perf_counter()
        pages = [(each["session"], member.search(each[kind], "-n", "5", *flags)) for each in asked]
        first, top = (100 * sum(right in page[:most] for right, page in pages) / len(asked) for most in (1, 5))
        print(f"{flags} {kind}: first {first:.1f}, top five {top:.1f}, {(time.perf_counter() - start) / len(asked):.3f} s each")
    commits, right, start = json.loads((real / "commits.json").read_text()), 0, time.perf_counter()
    for commit, sessions in commits.items():
        causes = member.run("blame", "--no-import", "--commit", commit, *flags, cwd=real / "repo")
        right += bool(causes) and causes[0]["native_id"] in sessions
    print(f"{flags} commits: {right} of {len(commits)} right, {(time.perf_counter() - start) / len(commits):.3f} s each")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("binary", "--corpus", "--real", "--questions"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--members", type=int, default=20)
    args = parser.parse_args()

    def login_of(message: dict[str, Any]) -> str:
        if args.real:
            return "m_" + "".join(filter(str.isalnum, "".join(Path(message.get("cwd", "")).parts[2:3]))).lower()
        # A fork begins with its parent's first message, so both go to one member.
        return f"m{zlib.crc32(message['uuid'].encode()) % args.members}"

    home = args.real / "home" if args.real else args.corpus
    with tempfile.TemporaryDirectory(dir=home.parent) as name, postgres(Path(name) / "data") as port:
        homes = Path(name) / "homes"
        logins = split(home, homes, login_of)
        (homes / "reader").mkdir()
        members = {login: Member(args.binary, homes / login) for login in [*logins, "reader"]}
        members["reader"].run("team", "init", f"postgresql://postgres@127.0.0.1:{port}/postgres")
        for login, member in members.items():
            sql(port, f"CREATE ROLE {login} LOGIN IN ROLE sessions_member")
            member.run("team", "join", f"postgresql://{login}@127.0.0.1:{port}/postgres")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            seconds = timed(lambda: list(pool.map(Member.publish, members.values())))
        sql(port, "VACUUM ANALYZE")
        size = sql(port, "SELECT pg_database_size('postgres') / 1000000")
        print(f"{len(logins)} members imported, shared and pushed in {seconds:.0f} s; the server holds {size} MB", flush=True)
        if args.corpus:
            measure_corpus(members["reader"], args.corpus)
        else:
            measure_real(members["reader"], args.real, args.questions, "--team")
            split(home, Path(name) / "alone", lambda _: "all")
            alone = Member(args.binary, Path(name) / "alone/all")
            alone.run("import")
            measure_real(alone, args.real, args.questions)


if __name__ == "__main__":
    main()
