"""The environment variables, and the data folder."""

import os
import secrets
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import AnyHttpUrl, Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from costlab.core.schema import InputError


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="COSTLAB_", env_ignore_empty=True)

    data_dir: Path = user_data_path("costlab", appauthor=False)
    debug: bool = False
    keep_days: int = Field(365, ge=1, le=400)
    """After a visitor's last visit. No browser keeps a cookie for over 400."""
    allowed_hosts: str = ""
    """Host names to answer to besides loopback, separated by commas."""
    public_url: AnyHttpUrl | None = None
    """Where a proxy serves the site."""
    database_url: str = Field("", validation_alias="DATABASE_URL")
    redis_url: str = Field("", validation_alias="REDIS_URL")

    @field_validator("public_url")
    @classmethod
    def _is_an_origin(cls, url: AnyHttpUrl | None) -> AnyHttpUrl | None:
        if url and (url.path != "/" or url.query or url.fragment or url.username):
            raise ValueError("give only the scheme and host, as in https://lab.example.org")
        return url

    @field_validator("database_url")
    @classmethod
    def _is_postgresql(cls, url: str) -> str:
        return _service_url(url, ("postgresql", "postgres"), "psycopg")

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: str) -> str:
        return _service_url(url, ("redis", "rediss", "unix"), "redis")


def _service_url(url: str, schemes: tuple[str, ...], driver: str) -> str:
    """No message repeats the URL, which may hold a password."""
    if not url:
        return url
    try:
        parts = urlsplit(url)
        scheme, _ = parts.scheme, parts.port
    except ValueError:
        raise ValueError("it is not a URL; percent-encode any symbols in the password") from None
    if scheme not in schemes:
        raise ValueError(f"it must start with {schemes[0]}://")
    if find_spec(driver) is None:
        raise ValueError('it needs the cluster extra, as in: pip install ".[cluster]"')
    return url


def read_environment() -> Environment:
    try:
        return Environment()
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        variable = name if name.isupper() else f"COSTLAB_{name.upper()}"
        raise InputError(f"{variable}: {problem['msg'].removeprefix('Value error, ')}.") from None


def secret_key(data_dir: Path) -> str:
    """Made on first use, and readable only by its owner."""
    path = data_dir / "secret-key"
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            # Linked into place whole, so that two first starts agree on one key.
            with tempfile.NamedTemporaryFile("w", dir=data_dir) as draft:
                draft.write(secrets.token_urlsafe(50))
                draft.flush()
                with suppress(FileExistsError):
                    os.link(draft.name, path)
        return path.read_text()
    except OSError as error:
        raise InputError(
            f"Cannot use the data folder {data_dir}: {error.strerror}. "
            "Set COSTLAB_DATA_DIR to another."
        ) from error
