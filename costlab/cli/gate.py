"""`costlab gate`."""

from costlab.cli.main import Launcher

gate = Launcher(
    "gate",
    {
        "compare": "costlab.cli.gate_results:compare",
        "init": "costlab.cli.gate_project:init",
        "approve": "costlab.cli.gate_project:approve",
        "digest": "costlab.cli.gate_project:digest",
        "static": "costlab.cli.gate_running:static",
        "run": "costlab.cli.gate_running:run",
        "decide": "costlab.cli.gate_deciding:decide",
        "verify": "costlab.cli.gate_deciding:verify",
        "canary": "costlab.cli.gate_results:canary",
    },
    help="Judge a release by its cost per resolved conversation.",
)
