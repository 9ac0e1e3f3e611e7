"""PostgreSQL's server programs: the machine's own where it has some, else conda-forge's build."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

from extractor.errors import ConfigError

_OLDEST_VERSION = 14
_CONDA_PACKAGE = "postgresql >=16,<19"
_USUAL_FOLDERS = (
    "usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "usr/local/pgsql/bin",
    "opt/homebrew/opt/postgresql*/bin", "usr/local/opt/postgresql*/bin",
)  # fmt: skip


def home() -> Path:
    """Where servers and programs are kept. Root's server runs as another user, who cannot enter root's home."""
    if chosen := os.environ.get("CTREG_HOME"):
        return Path(chosen).resolve()
    return Path("/var/lib/ctreg") if os.geteuid() == 0 else platformdirs.user_data_path("ctreg")


def run_as_server_user(command: list[str | Path]) -> subprocess.CompletedProcess[str]:
    user, group = server_user() or (None, None)
    # The caller's PGPORT, PGDATA and locale are meant for other servers.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")} | {"LC_ALL": "C"}
    return subprocess.run(
        command, user=user, group=group, extra_groups=None if user is None else [], cwd="/", env=environment,
        stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False,
    )  # fmt: skip


def server_user() -> tuple[int, int] | None:
    """The user and group to run as, where the caller is root, as whom PostgreSQL will not run."""
    if os.geteuid() != 0:
        return None
    import pwd  # not on Windows, where the rest of the package still works

    try:
        entry = pwd.getpwnam("postgres")
    except KeyError:
        entry = pwd.getpwnam("nobody")
    return entry.pw_uid, entry.pw_gid


def server_programs() -> Path:
    """The folder that holds initdb and pg_ctl. CTREG_POSTGRES names one, or is `conda-forge`."""
    chosen = os.environ.get("CTREG_POSTGRES")
    if chosen == "conda-forge":
        return _conda_postgres()
    if chosen and not major_version(Path(chosen)):
        raise ConfigError(f"CTREG_POSTGRES must be conda-forge or the bin folder of PostgreSQL {_OLDEST_VERSION}+.")
    if chosen:
        return Path(chosen)
    folders = [folder for pattern in _USUAL_FOLDERS for folder in Path("/").glob(pattern)]
    if on_path := shutil.which("pg_ctl"):
        folders.append(Path(on_path).resolve().parent)
    versions = {folder: version for folder in folders if (version := major_version(folder))}
    return max(versions, key=versions.__getitem__) if versions else _conda_postgres()


def major_version(folder: Path) -> int | None:
    """The major version, if the server there can be run and is new enough."""
    try:
        found = re.search(r"\) (\d+)", run_as_server_user([folder / "postgres", "--version"]).stdout)
    except OSError:
        return None
    return int(found[1]) if found and int(found[1]) >= _OLDEST_VERSION and (folder / "initdb").exists() else None


def from_conda_forge(package: str, otherwise: str) -> Path:
    """The bin folder of a package, which is installed on first use. `otherwise` says what to do if that fails."""
    name = package.split()[0]
    prefix = home() / name
    complete = prefix / ".complete"
    if not complete.exists():
        print(f"Installing {name} from conda-forge into {prefix}", file=sys.stderr)
        prefix.mkdir(parents=True, exist_ok=True)
        try:
            asyncio.run(_install(package, prefix, home() / "downloads"))
        except Exception as error:  # rattler's errors share no base class
            raise ConfigError(
                f"Cannot install {name} from conda-forge ({str(error).partition(chr(10))[0]}). {otherwise}"
            ) from None
        shutil.rmtree(home() / "downloads", ignore_errors=True)
        complete.touch()
    return prefix / "bin"


def _conda_postgres() -> Path:
    otherwise = "Install the system's postgresql package, or set CTREG_POSTGRES to its bin folder."
    return from_conda_forge(_CONDA_PACKAGE, otherwise)


async def _install(package: str, prefix: Path, downloads: Path) -> None:
    import rattler

    packages = await rattler.solve(
        ["conda-forge"],
        [package],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, prefix, cache_dir=downloads / "packages", show_progress=False)
