"""Where the project's own files are. A checkout and an installed wheel have the same shape."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def fixtures_dir() -> Path:
    return Path(os.environ.get("COSTLAB_FIXTURES_DIR") or ROOT / "fixtures")
