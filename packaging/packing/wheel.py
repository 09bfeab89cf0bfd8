"""The wheel. It holds no Python: an installer puts the binary itself on the PATH.

The format is https://packaging.python.org/en/latest/specifications/binary-distribution-format/.
"""

import base64
import hashlib
from pathlib import Path

from .contents import Contents, File, Files, below, write_zip
from .release import Release
from .systems import System


def write_wheel(out: Path, release: Release, system: System, contents: Contents) -> Path:
    data = f"{release.name}-{release.version}.data"
    info = f"{release.name}-{release.version}.dist-info"
    licences = contents.our_licences | contents.notices
    files = (
        below(f"{data}/scripts", contents.program)
        | below(f"{data}/data", contents.manual)
        | below(f"{info}/licenses", licences)
    )
    files[f"{info}/METADATA"] = metadata(release, licences, contents.readme["README.md"])
    files[f"{info}/WHEEL"] = lines(
        "Wheel-Version: 1.0",
        f"Generator: {release.name} ({release.version})",
        "Root-Is-Purelib: false",
        f"Tag: py3-none-{system.wheel_platform}",
    )
    rows = [record_row(name, file) for name, file in files.items()]
    files[f"{info}/RECORD"] = lines(*rows, f"{info}/RECORD,,")

    path = out / release.wheel_file(system)
    write_zip(path, files)
    return path


def metadata(release: Release, licences: Files, readme: File) -> File:
    fields = [
        "Metadata-Version: 2.4",
        f"Name: {release.name}",
        f"Version: {release.version}",
        f"Summary: {release.description}",
        f"Keywords: {','.join(release.keywords)}",
        f"License-Expression: {release.licence}",
        *(f"License-File: {name}" for name in licences),
        "Description-Content-Type: text/markdown",
    ]
    if release.repository_url:
        fields.append(f"Project-URL: Repository, {release.repository_url}")
    return lines(*fields, "", readme.data.decode())


def record_row(name: str, file: File) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(file.data).digest())
    return f"{name},sha256={digest.decode().rstrip('=')},{len(file.data)}"


def lines(*texts: str) -> File:
    return File("".join(f"{text}\n" for text in texts).encode())
