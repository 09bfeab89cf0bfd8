"""The plain archive. It is laid out as a prefix, so unpacking it into ~/.local installs it."""

from pathlib import Path

from .contents import Contents, below, write_tarball, write_zip
from .release import Release
from .systems import System


def write_archive(out: Path, release: Release, system: System, contents: Contents) -> Path:
    documents = contents.readme | contents.our_licences | contents.notices
    files = (
        below("bin", contents.program)
        | contents.manual
        | below(f"share/doc/{release.name}", documents)
    )
    path = out / release.archive_file(system)
    write = write_zip if path.suffix == ".zip" else write_tarball
    write(path, below(release.archive_folder(system), files))
    return path
