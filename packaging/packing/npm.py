"""The npm packages: a launcher, and the binary for one system.

The launcher names every system's package as an optional dependency, and npm takes the one whose
`os`, `cpu` and `libc` fit. So no script runs at installation.
"""

import json
from pathlib import Path

from .contents import Contents, File, Files, below, executable, write_tarball
from .programs import REPOSITORY
from .release import Release
from .systems import PROGRAM, SYSTEMS, System

Manifest = dict[str, object]


def write_launcher(out: Path, release: Release, contents: Contents) -> Path:
    manifest: Manifest = {
        "description": release.description,
        "keywords": release.keywords,
        "bin": {PROGRAM: "launcher.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {
            release.npm_platform_package(system): release.version for system in SYSTEMS
        },
    }
    launcher = {"launcher.js": executable(REPOSITORY / "packaging/launcher.js")}
    files = launcher | contents.readme | contents.our_licences
    return write_package(out, release, release.name, manifest, files)


def write_platform_package(out: Path, release: Release, system: System, contents: Contents) -> Path:
    manifest: Manifest = {
        "description": f"The {system.rust_target} binary of the package {release.name}.",
        "os": [system.os],
        "cpu": [system.cpu],
        # Yarn would otherwise leave the binary inside a zip.
        "preferUnplugged": True,
    }
    if system.os == "linux":
        manifest["libc"] = ["glibc"]
    files = below("bin", contents.program) | contents.our_licences | contents.notices
    return write_package(out, release, release.npm_platform_package(system), manifest, files)


def write_package(out: Path, release: Release, name: str, fields: Manifest, files: Files) -> Path:
    manifest = {"name": name, "version": release.version, "license": release.licence, **fields}
    if release.repository_url:
        manifest["repository"] = {"type": "git", "url": f"git+{release.repository_url}.git"}
    manifest_file = File(f"{json.dumps(manifest, indent=2)}\n".encode())
    path = out / release.npm_file(name)
    write_tarball(path, below("package", {"package.json": manifest_file} | files))
    return path
