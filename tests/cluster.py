"""A Ray cluster on this machine that asks nobody anything."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import ray


@contextmanager
def local_cluster():
    """Ray asks cloud metadata addresses which cloud it is in, even with usage stats off, unless a launcher has left
    its configuration in HOME. So Ray's processes start with a HOME that has one.
    """
    for_workers = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        with patch.dict(os.environ, HOME=home, RAY_USAGE_STATS_ENABLED="0"):
            ray.init(
                address="local",
                num_cpus=2,
                include_dashboard=False,
                _node_ip_address="127.0.0.1",
                runtime_env={"env_vars": for_workers},
            )
        try:
            yield
        finally:
            ray.shutdown()
