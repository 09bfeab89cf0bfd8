"""The files that go into the packages, and the two containers that hold them."""

import io
import os
import stat
import tarfile
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

from .notices import rust_notices, third_party_notices
from .programs import REPOSITORY, output_of
from .systems import PROGRAM, System

# Where each shell looks, below a prefix such as /usr/local. The last two have no such place.
COMPLETIONS = {
    "bash": f"share/bash-completion/completions/{PROGRAM}",
    "zsh": f"share/zsh/site-functions/_{PROGRAM}",
    "fish": f"share/fish/vendor_completions.d/{PROGRAM}.fish",
    "elvish": f"share/{PROGRAM}-completions/{PROGRAM}.elv",
    "powershell": f"share/{PROGRAM}-completions/{PROGRAM}.ps1",
}


@dataclass(frozen=True)
class File:
    data: bytes
    mode: int = 0o644


# By their paths, which have forward slashes on every system.
Files = dict[str, File]


@dataclass(frozen=True)
class Contents:
    program: Files
    # Man pages and completions.
    manual: Files
    readme: Files
    our_licences: Files
    notices: Files


def executable(path: Path) -> File:
    return File(path.read_bytes(), mode=0o755)


def below(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": file for name, file in files.items()}


def gather(binary: Path, system: System) -> Contents:
    return Contents(
        program={system.program_file: executable(binary)},
        manual=manual_of(binary),
        readme=from_repository("README.md"),
        our_licences=from_repository("LICENSE-APACHE", "LICENSE-MIT"),
        notices={
            "THIRD-PARTY-NOTICES.txt": File(third_party_notices(system).encode()),
            "RUST-NOTICES.html": File(rust_notices()),
        },
    )


def from_repository(*names: str) -> Files:
    return {name: File((REPOSITORY / name).read_bytes()) for name in names}


def sealed_environment(home: Path) -> dict[str, str]:
    """One in which the program finds nobody's conversations or settings."""
    environment = {name: str(home) for name in ["HOME", "USERPROFILE", "TEMP", "TMP"]}
    # Windows' own libraries do not start without it.
    if "SYSTEMROOT" in os.environ:
        environment["SYSTEMROOT"] = os.environ["SYSTEMROOT"]
    return environment


def manual_of(binary: Path) -> Files:
    files = {}
    with tempfile.TemporaryDirectory() as scratch:
        environment = sealed_environment(Path(scratch))
        pages = Path(scratch, "pages")
        output_of([binary, "man", "--output", pages], environment)
        for page in sorted(pages.iterdir()):
            files[f"share/man/man1/{page.name}"] = File(page.read_bytes())
        for shell, path in COMPLETIONS.items():
            files[path] = File(output_of([binary, "completions", shell], environment).encode())
    return files


def write_tarball(path: Path, files: Files) -> None:
    """It has no entries for folders, which would change the modes of a prefix's own."""
    with tarfile.open(path, "w:gz") as tarball:
        for name, file in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(file.data)
            entry.mode = file.mode
            entry.mtime = int(time.time())
            tarball.addfile(entry, io.BytesIO(file.data))


def write_zip(path: Path, files: Files) -> None:
    with zipfile.ZipFile(path, "w") as container:
        for name, file in files.items():
            entry = zipfile.ZipInfo(name, time.localtime()[:6])
            # A zip keeps the Unix mode in the upper half of this field.
            entry.external_attr = (stat.S_IFREG | file.mode) << 16
            container.writestr(entry, file.data, zipfile.ZIP_DEFLATED)
