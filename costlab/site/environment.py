"""The COSTLAB_ environment variables, and the data folder."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path
from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from costlab.core.schema import InputError


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="COSTLAB_", env_ignore_empty=True)

    data_dir: Path = user_data_path("costlab", appauthor=False)
    debug: bool = False
    allowed_hosts: str = ""
    """Host names to answer to besides loopback, separated by commas."""


def read_environment() -> Environment:
    try:
        return Environment()
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"COSTLAB_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from error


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
