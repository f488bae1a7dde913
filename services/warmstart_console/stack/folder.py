"""The data folder: its lock, its keys, and the note by which commands find a running stack."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from warmstart.errors import WarmstartError
from warmstart.settings import Settings

LOCAL = "local"


@contextmanager
def occupied(folder: Path) -> Iterator[None]:
    """The system drops the lock when its process ends, however that happens."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(folder / "up.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise WarmstartError(
            f"{folder} is in use by another `warmstart up`; stop it, or set WARMSTART_DATA_DIR"
        ) from None
    try:
        yield
    finally:
        lock.release()


def with_keys(settings: Settings) -> Settings:
    """A key that is not set is made on first use, and kept in `keys.json`."""
    missing = [name for name in ("admin_key", "producer_key") if not getattr(settings, name)]
    if not missing:
        return settings
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = settings.data_dir / "keys.json"
    with FileLock(settings.data_dir / "keys.lock"):
        stored = _read(file)
        keys = {name: secrets.token_urlsafe(24) for name in missing} | stored
        if keys != stored:
            _write_private(file, keys)
    return settings.model_copy(update={name: keys[name] for name in missing})


@contextmanager
def announced(settings: Settings, url: str) -> Iterator[None]:
    file = settings.data_dir / "stack.json"
    shared = settings.model_dump(mode="json", exclude={"admin_key", "producer_key", "scale"})
    _write_private(file, {"url": url, "settings": shared})
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


def find_stack() -> tuple[Settings, str | None]:
    """The settings and the URL of the stack that runs in the data folder, under the environment."""
    own = Settings.load()
    file = own.data_dir / "stack.json"
    note = _read(file)
    if note and own.redis in (None, note["settings"]["redis"]):
        given = own.model_dump(exclude_unset=True)
        if own.kafka == LOCAL:
            del given["kafka"]
        return Settings.load(**note["settings"] | given), note["url"]
    if not own.redis:
        raise WarmstartError(
            f"no stack is running in {own.data_dir}; start one with `warmstart up`, or set "
            "WARMSTART_DATA_DIR or WARMSTART_REDIS"
        )
    return own, None


def _read(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes())) if file.exists() else {}
    except (ValueError, TypeError):
        raise WarmstartError(f"{file} is damaged; delete it, and `up` makes a new one") from None


def _write_private(file: Path, content: Any) -> None:
    draft = file.with_suffix(".draft")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(content, indent=2))
    draft.replace(file)
