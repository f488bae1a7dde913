"""Settings. Each comes from the environment, as `WARMSTART_` and its name in capitals."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from platformdirs import user_data_path
from pydantic import Field, FilePath, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from warmstart.errors import InvalidInputError

PREFIX = "WARMSTART_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    data_dir: Path = user_data_path("warmstart")
    host: str = "127.0.0.1"
    admin_key: str | None = Field(None, repr=False)
    producer_key: str | None = Field(None, repr=False)

    redis: str | None = Field(None, repr=False)
    kafka: str | None = None
    kafka_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    kafka_username: str | None = None
    kafka_password: str | None = Field(None, repr=False)
    kafka_ca_file: FilePath | None = None
    topic_prefix: str = Field("warmstart.", pattern=r"^[A-Za-z0-9._-]{1,100}$")
    partitions: PositiveInt = 4

    scale: str | None = None
    train_every: NonNegativeFloat = 900
    quiet_seconds: PositiveFloat = 1800
    dedup_seconds: PositiveFloat = 86_400
    retention_seconds: PositiveFloat = 86_400
    max_lag: PositiveInt = 500_000

    @classmethod
    def load(cls, **given: Any) -> Settings:
        """From the environment, under whatever is given and is not None."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            name = f"{PREFIX}{fault['loc'][0]}".upper()
            raise InvalidInputError(f"{name}: {fault['msg']}") from None

    def environment(self) -> dict[str, str]:
        """The variables that give a child process these settings."""
        values = self.model_dump(exclude_none=True)
        return {f"{PREFIX}{name}".upper(): str(value) for name, value in values.items()}
