"""Programs that a local stack needs: from PATH, or else installed into the user's cache."""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from warmstart.errors import WarmstartError
from warmstart_console.terminal import remarks

KAFKA_VERSION = "4.4.0"
ARTIFACTS = [
    ("org.apache.kafka", "kafka_2.13", KAFKA_VERSION),
    ("org.slf4j", "slf4j-simple", "1.7.36"),
]
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def redis_server() -> Path:
    found = _on_path("redis-server", "--version", r"v=(\d+)", 7)
    return found or _from_conda_forge("redis-server", "redis-server>=7.2") / "bin" / "redis-server"


def java() -> Path:
    return _on_path("java", "-version", r'version "(\d+)', 17) or _java_tools() / "bin" / "java"


def kafka_jars() -> Path:
    """A folder with the broker and all that it depends on, from its Maven artifact."""

    def fetch(folder: Path) -> None:
        dependencies = "".join(
            f"<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId>"
            f"<version>{version}</version></dependency>"
            for group, artifact, version in ARTIFACTS
        )
        found = shutil.which("mvn")
        home = None if found else {"JAVA_HOME": str(_java_tools() / "lib" / "jvm")}
        maven = found or _java_tools() / "bin" / "mvn"
        with tempfile.TemporaryDirectory() as project:
            Path(project, "pom.xml").write_text(
                "<project><modelVersion>4.0.0</modelVersion><groupId>warmstart</groupId>"
                "<artifactId>broker</artifactId><version>1</version>"
                f"<dependencies>{dependencies}</dependencies></project>"
            )
            command = [maven, "-q", "-B", COPY_JARS, f"-DoutputDirectory={folder}"]
            run(command, cwd=project, env=home)

    return _cached(f"kafka-{KAFKA_VERSION}", "Maven Central", fetch)


def run(command: list[str | Path], cwd: str | Path, env: dict[str, str] | None = None) -> None:
    environment = env and {**os.environ, **env}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode:
        # Maven says what failed on its first line, and why on the second.
        said = " ".join((done.stdout + done.stderr).strip().splitlines()[:2])
        raise WarmstartError(f"{Path(command[0]).name} failed: {said}")


def _on_path(name: str, flag: str, version: str, oldest: int) -> Path | None:
    if not (found := shutil.which(name)):
        return None
    done = subprocess.run([found, flag], capture_output=True, text=True)
    major = re.search(version, done.stdout + done.stderr)
    return Path(found) if major and int(major[1]) >= oldest else None


def _java_tools() -> Path:
    return _from_conda_forge("openjdk-and-maven", "openjdk>=17,<22", "maven")


def _from_conda_forge(name: str, *specs: str) -> Path:
    async def install(folder: Path) -> None:
        import rattler

        try:
            virtual = rattler.VirtualPackage.detect()
            records = await rattler.solve(["conda-forge"], specs, virtual_packages=virtual)
            await rattler.install(records, folder, show_progress=False)
        except Exception as error:  # Its exceptions have no common base.
            cause = str(error).partition("\n")[0]
            raise WarmstartError(f"cannot install {name} ({cause}); put it on PATH") from error

    return _cached(name, "conda-forge", lambda folder: asyncio.run(install(folder)))


def _cached(name: str, source: str, install: Callable[[Path], None]) -> Path:
    cache = user_cache_path("warmstart", ensure_exists=True)
    folder, complete = cache / name, cache / name / ".complete"
    with FileLock(cache / f"{name}.lock"):
        if not complete.exists():
            remarks.print(f"Installing {name} from {source} into {folder}")
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            complete.touch()
    return folder
