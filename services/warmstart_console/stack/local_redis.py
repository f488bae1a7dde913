"""The embedded Redis: on loopback, behind a password, and on disk before it answers."""

import secrets
from collections.abc import Mapping
from pathlib import Path

import psutil
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from warmstart_console.stack import programs
from warmstart_console.stack.child import LOOPBACK, Child


class LocalRedis(Child):
    name = "Redis"

    def __init__(self, folder: Path, overrides: Mapping[str, object] | None = None) -> None:
        super().__init__(folder)
        password = secrets.token_hex(16)
        self.url = f"redis://:{password}@{LOOPBACK}:{self.port}"
        self._config = {
            "bind": LOOPBACK,
            "port": self.port,
            "requirepass": password,
            "appendonly": "yes",
            "appendfsync": "always",
            "save": '""',
            "maxmemory": psutil.virtual_memory().total // 2,
            "maxmemory-policy": "noeviction",
            **(overrides or {}),
        }

    def _command(self) -> list[str | Path]:
        config = self.folder / "redis.conf"
        config.touch(mode=0o600)
        config.write_text("".join(f"{name} {value}\n" for name, value in self._config.items()))
        return [programs.redis_server(), config]

    def _answers(self) -> bool:
        try:
            with redis.Redis.from_url(self.url, retry=Retry(NoBackoff(), 0)) as client:
                return bool(client.ping())
        except redis.RedisError:
            return False
