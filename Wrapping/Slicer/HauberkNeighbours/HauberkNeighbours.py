#!/usr/bin/env python-real
"""Finds the nearest points of a model or a point list, exactly."""

import sys

try:
    from hauberk_slicer import cli, cli_neighbours
except ImportError as error:
    sys.exit(
        f"HauberkNeighbours: the hauberk package cannot be loaded ({error}). Install its wheel "
        "from Slicer's Python console: slicer.util.pip_install(['/path/to/the.whl'])"
    )

if __name__ == "__main__":
    sys.exit(cli.run(__file__, cli_neighbours.work))
