"""Compiles the one binary that all packages hold."""

import os
import sys
from pathlib import Path

from .programs import REPOSITORY, output_of
from .systems import OLDEST_GLIBC, OLDEST_MACOS, System

TARGET_FOLDER = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target")).resolve()
# A virtual environment with Zig, whose linker knows the symbols of every version of glibc.
ZIG_FOLDER = TARGET_FOLDER / "zig"


def compile_program(system: System) -> Path:
    environment = dict(os.environ)
    command: list[str | Path] = ["cargo", "build", "--target", system.rust_target]
    if system.os == "linux":
        install_zig()
        environment["CARGO_ZIGBUILD_PYTHON_PATH"] = str(ZIG_FOLDER / "bin/python")
        target = f"{system.rust_target}.{OLDEST_GLIBC}"
        command = [ZIG_FOLDER / "bin/cargo-zigbuild", "zigbuild", "--target", target]
    elif system.os == "darwin":
        environment["MACOSX_DEPLOYMENT_TARGET"] = OLDEST_MACOS
    else:
        # Otherwise it needs Visual C++'s runtime, which is no part of Windows.
        flags = environment.get("RUSTFLAGS", "")
        environment["RUSTFLAGS"] = f"{flags} -C target-feature=+crt-static"
    command += ["--locked", "--profile", "dist", "--target-dir", TARGET_FOLDER]
    output_of(command, environment)
    return TARGET_FOLDER / system.rust_target / "dist" / system.program_file


def install_zig() -> None:
    pip = ZIG_FOLDER / "bin/pip"
    if not pip.exists():
        output_of([sys.executable, "-m", "venv", ZIG_FOLDER])
    output_of([pip, "install", "--quiet", "--requirement", "packaging/requirements.txt"])


def zig_installation() -> Path:
    script = "import ziglang; print(ziglang.__path__[0])"
    return Path(output_of([ZIG_FOLDER / "bin/python", "-c", script]).strip())
