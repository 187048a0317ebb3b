"""The command of this checkout, and limits to run it under."""

import sys
from pathlib import Path

import pytest


def command_path():
    """Nothing on Linux can build it for Windows, so under Wine its tests are skipped."""
    path = Path(__file__).parent.parent / "build/bin/hauberk"
    if sys.platform == "win32" and not (path := path.with_suffix(".exe")).exists():
        pytest.skip("the command is not built for Windows")
    return path


def limited(resource_name, most):
    """Keywords for `subprocess.run` that limit a resource, where the system enforces that."""
    if sys.platform != "linux":
        return {}
    import resource

    return {
        "preexec_fn": lambda: resource.setrlimit(getattr(resource, resource_name), (most, most))
    }
