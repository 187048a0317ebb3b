#!/usr/bin/env python-real
"""Moves particles as a flock, freely or within a segment."""

import sys

try:
    from hauberk_slicer import cli, cli_flock
except ImportError as error:
    sys.exit(
        f"HauberkFlock: the hauberk package cannot be loaded ({error}). Install its wheel from "
        "Slicer's Python console: slicer.util.pip_install(['/path/to/the.whl'])"
    )

if __name__ == "__main__":
    sys.exit(cli.run(__file__, cli_flock.work))
