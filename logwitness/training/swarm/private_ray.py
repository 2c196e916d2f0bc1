"""A Ray head for one training run, which keeps to this machine and leaves nothing behind."""

import logging
import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def private_ray() -> Iterator[None]:
    """Enter it before Ray is imported, since Ray reads these settings then."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # Without this file in its home, a head asks the clouds' metadata addresses where it runs.
        Path(scratch, "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")
        os.environ.update(
            PYTHONUSERBASE=site.getuserbase(),
            HOME=scratch,
            RAY_USAGE_STATS_ENABLED="0",
            # In spite of its name, this keeps a node on the loopback address on every system.
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        )
        try:
            import ray

            ray.init("local", num_cpus=1, include_dashboard=False, logging_level=logging.ERROR, _temp_dir=scratch)
            try:
                yield
            finally:
                ray.shutdown()
        finally:
            os.environ.clear()
            os.environ.update(before)
