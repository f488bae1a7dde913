"""The embedded Redis: on loopback, behind a password, and on disk before it answers."""

import secrets
import subprocess
from collections.abc import Mapping
from pathlib import Path

import psutil
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from warmstart.errors import WarmstartError
from warmstart_console.stack import programs
from warmstart_console.stack.child import LOOPBACK, Child


class LocalRedis(Child):
    name = "Redis"

    def __init__(self, folder: Path, overrides: Mapping[str, object] | None = None) -> None:
        super().__init__(folder)
        self._config = {
            "bind": LOOPBACK,
            "port": self.port,
            "requirepass": self._lasting_password(),
            "appendonly": "yes",
            "appendfsync": "always",
            # Its own repair leaves half a script in the file, which the next start would apply.
            "aof-load-truncated": "no",
            "save": '""',
            "maxmemory": psutil.virtual_memory().total // 2,
            "maxmemory-policy": "noeviction",
            # A backup restores each key in one command, and a day's log can be large.
            "proto-max-bulk-len": "4gb",
            "client-query-buffer-limit": "4gb",
            **(overrides or {}),
        }
        self.url = f"redis://:{self._config['requirepass']}@{LOOPBACK}:{self.port}"

    def start(self) -> None:
        try:
            super().start()
        except WarmstartError as error:
            # Any other damage is left for a person, as the repair drops all that follows it.
            if "Unexpected end of file" not in str(error):
                raise
            self._drop_unfinished_write()
            super().start()

    def _drop_unfinished_write(self) -> None:
        # The server is its own checking tool when it is called by that name.
        check = ["redis-check-aof", "--fix", "appendonlydir/appendonly.aof.manifest"]
        server = programs.redis_server()
        subprocess.run(check, executable=server, cwd=self.folder, input=b"y", capture_output=True)

    def _lasting_password(self) -> str:
        """The same as last time, so that other processes carry on when this one starts again."""
        file = self.folder / "password"
        file.touch(mode=0o600)
        if not file.read_text():
            file.write_text(secrets.token_hex(16))
        return file.read_text()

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
