"""The real settings, with a data folder that is thrown away."""

import os
import tempfile

_data_dir = tempfile.TemporaryDirectory(prefix="costlab-tests-")
for _name in ("DEBUG", "FIXTURES_DIR", "PUBLIC_URL", "ALLOWED_HOSTS"):
    os.environ.pop(f"COSTLAB_{_name}", None)
for _name in ("DATABASE_URL", "REDIS_URL"):
    os.environ.pop(_name, None)
os.environ["COSTLAB_DATA_DIR"] = _data_dir.name

from costlab.site.settings import *  # noqa: E402, F403
