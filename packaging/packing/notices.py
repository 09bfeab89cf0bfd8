"""Gathers the licences of other people's code that is linked into the binary."""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from .compiler import zig_installation
from .programs import REPOSITORY, output_of
from .systems import PROGRAM, System

# A package, as `cargo metadata` describes it.
Crate = dict[str, Any]

LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
RULE = "=" * 80


def third_party_notices(system: System) -> str:
    """Each distinct text once, below the names of all that it covers."""
    covered: dict[str, list[str]] = defaultdict(list)
    for crate in linked_crates(system):
        name = f"{crate['name']} {crate['version']} ({crate['license']})"
        files = licence_files(Path(crate["manifest_path"]).parent)
        for label, text in files.items():
            covered[text].append(f"{name}: {label}")
        if not files:
            authors = ", ".join(crate["authors"]) or "its authors"
            covered[standard_text(crate)].append(f"{name}: copyright {authors}")
    if system.os == "linux":
        zig = zig_installation()
        covered[read(zig / "LICENSE")].append("Zig's compiler runtime")
        covered[read(zig / "lib/libunwind/LICENSE.TXT")].append("LLVM's libunwind")

    sections = [
        f"`{PROGRAM}` for {system.rust_target} holds the code below, and SQLite, which is in the\n"
        "public domain. The notices of Rust's standard library are in RUST-NOTICES.html.\n"
        "Where a choice of licences includes the GPL or the LGPL, it is used under the other.\n"
    ]
    for text, names in covered.items():
        sections.append("\n".join([RULE, *names, RULE, "", text, ""]))
    return "\n".join(sections)


def rust_notices() -> bytes:
    sysroot = Path(output_of(["rustc", "--print", "sysroot"]).strip())
    path = sysroot / "share/doc/rust/COPYRIGHT-library.html"
    if not path.is_file():
        sys.exit(f"error: {path} is missing; a toolchain from rustup has it")
    return path.read_bytes()


def linked_crates(system: System) -> list[Crate]:
    # `metadata` alone would also count what only tests, macros and build scripts use.
    tree = output_of(
        ["cargo", "tree", "--locked", "--target", system.rust_target]
        + ["--edges", "normal,no-proc-macro", "--prefix", "none", "--color", "never"]
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = output_of(
        ["cargo", "metadata", "--locked", "--format-version", "1"]
        + ["--filter-platform", system.rust_target]
    )
    return [
        crate
        for crate in json.loads(metadata)["packages"]
        if crate["source"] is not None and (crate["name"], f"v{crate['version']}") in linked
    ]


def licence_files(folder: Path) -> dict[str, str]:
    """Also those further down, since a crate may carry a C library or tables with their own."""
    texts = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        is_licence = any(LICENCE_FILE.match(part) for part in relative.parts)
        is_for_tests = relative.parts[0].startswith("test")
        if is_licence and not is_for_tests and path.is_file() and path.suffix != ".rs":
            texts[relative.as_posix()] = read(path)
    return texts


def standard_text(crate: Crate) -> str:
    """For a crate that names its licence, but was published without the text."""
    choices = re.split(r" OR |\s*/\s*", crate["license"] or "")
    if not any(" AND " in choice for choice in choices):
        if "Apache-2.0" in choices:
            return read(REPOSITORY / "LICENSE-APACHE")
        if "MIT" in choices:
            ours = read(REPOSITORY / "LICENSE-MIT")
            return ours[ours.index("Permission is hereby granted") :]
    sys.exit(f"error: {crate['name']} has no licence file; add {crate['license']} to {__file__}")


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip("\n")
