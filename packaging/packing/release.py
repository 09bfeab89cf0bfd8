"""What every package says of itself. Cargo.toml is the one source."""

import tomllib
from dataclasses import dataclass

from .programs import REPOSITORY
from .systems import System


@dataclass(frozen=True)
class Release:
    name: str
    version: str
    description: str
    licence: str
    keywords: list[str]
    repository_url: str | None

    def archive_folder(self, system: System) -> str:
        return f"{self.name}-{self.version}-{system.rust_target}"

    def archive_file(self, system: System) -> str:
        extension = "zip" if system.os == "win32" else "tar.gz"
        return f"{self.archive_folder(system)}.{extension}"

    def wheel_file(self, system: System) -> str:
        return f"{self.name}-{self.version}-py3-none-{system.wheel_platform}.whl"

    def npm_platform_package(self, system: System) -> str:
        return f"{self.name}-{system.os}-{system.cpu}"

    def npm_file(self, package: str) -> str:
        return f"{package}-{self.version}.tgz"


def read_release(repository_url: str | None = None) -> Release:
    with (REPOSITORY / "Cargo.toml").open("rb") as manifest:
        package = tomllib.load(manifest)["package"]
    return Release(
        name=package["name"],
        version=package["version"],
        description=package["description"],
        licence=package["license"],
        keywords=package["keywords"],
        repository_url=repository_url.rstrip("/") if repository_url else None,
    )
