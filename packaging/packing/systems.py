"""The systems that a release is built for, as Rust, pip and npm each name them."""

import sys
from dataclasses import dataclass
from typing import Literal

from .programs import output_of

PROGRAM = "sessions"
OLDEST_GLIBC = "2.28"
OLDEST_MACOS = "11.0"


@dataclass(frozen=True)
class System:
    rust_target: str
    # These two are Node's `process.platform` and `process.arch`.
    os: Literal["linux", "darwin", "win32"]
    cpu: Literal["x64", "arm64"]
    wheel_platform: str

    @property
    def program_file(self) -> str:
        return f"{PROGRAM}.exe" if self.os == "win32" else PROGRAM


MANYLINUX = "manylinux_" + OLDEST_GLIBC.replace(".", "_")
MACOSX = "macosx_" + OLDEST_MACOS.replace(".", "_")

SYSTEMS = [
    System("x86_64-unknown-linux-gnu", "linux", "x64", f"{MANYLINUX}_x86_64"),
    System("aarch64-unknown-linux-gnu", "linux", "arm64", f"{MANYLINUX}_aarch64"),
    System("x86_64-apple-darwin", "darwin", "x64", f"{MACOSX}_x86_64"),
    System("aarch64-apple-darwin", "darwin", "arm64", f"{MACOSX}_arm64"),
    System("x86_64-pc-windows-msvc", "win32", "x64", "win_amd64"),
    System("aarch64-pc-windows-msvc", "win32", "arm64", "win_arm64"),
]


def this_system() -> System:
    host = output_of(["rustc", "--print", "host-tuple"]).strip()
    for system in SYSTEMS:
        if system.rust_target == host:
            return system
    known = ", ".join(system.rust_target for system in SYSTEMS)
    sys.exit(f"error: there are no packages for {host}, only for {known}")
