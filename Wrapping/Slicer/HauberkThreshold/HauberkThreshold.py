#!/usr/bin/env python-real
"""Makes a mask of a range of values, or of the patient in a CT."""

import sys

try:
    from hauberk_slicer import cli, cli_threshold
except ImportError as error:
    sys.exit(
        f"HauberkThreshold: the hauberk package cannot be loaded ({error}). Install its wheel from "
        "Slicer's Python console: slicer.util.pip_install(['/path/to/the.whl'])"
    )

if __name__ == "__main__":
    sys.exit(cli.run(__file__, cli_threshold.work))
