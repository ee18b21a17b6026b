"""A Ray cluster on this machine that asks nobody anything."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import ray
from ray._private import ray_constants


@contextmanager
def local_cluster():
    """Ray asks cloud metadata addresses which cloud it is in, even with usage stats off, unless a launcher has left
    its configuration in HOME. So Ray's processes start with a HOME that has one.

    Unless clusters of several machines are off, it also looks for its route to 8.8.8.8, and listens on that address.
    """
    for_workers = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        with (
            patch.dict(os.environ, HOME=home, RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        ):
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
