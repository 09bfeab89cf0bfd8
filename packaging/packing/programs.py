"""Runs other programs, and ends the script with one line when they are missing or fail."""

import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]

Command = Sequence[str | Path]


def output_of(
    command: Command, environment: Mapping[str, str] | None = None, folder: Path = REPOSITORY
) -> str:
    """What the program prints. Its progress and its errors go to our own stderr."""
    # On Windows, only `which` finds a program that is a .cmd file, as npm is.
    program = shutil.which(str(command[0]))
    if program is None:
        sys.exit(f"error: {command[0]} is needed, and was not found")
    finished = subprocess.run(
        [program, *command[1:]], cwd=folder, env=environment, stdout=subprocess.PIPE
    )
    output = finished.stdout.decode()
    if finished.returncode != 0:
        line = " ".join(str(word) for word in command)
        sys.exit(f"{output}error: `{line}` ended with {finished.returncode}")
    return output
