"""The real settings, with a data folder that is thrown away."""

import os
import tempfile

_data_dir = tempfile.TemporaryDirectory(prefix="costlab-tests-")
for _name in [name for name in os.environ if name in ("COSTLAB_DEBUG", "COSTLAB_FIXTURES_DIR")]:
    del os.environ[_name]
os.environ["COSTLAB_DATA_DIR"] = _data_dir.name

from costlab.site.settings import *  # noqa: E402, F403
