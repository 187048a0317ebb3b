#!/usr/bin/env python-real
"""Makes a model of a volume at one value, or of the segments of a segmentation."""

import sys

try:
    from hauberk_slicer import cli, cli_surface
except ImportError as error:
    sys.exit(
        f"HauberkSurface: the hauberk package cannot be loaded ({error}). Install its wheel from "
        "Slicer's Python console: slicer.util.pip_install(['/path/to/the.whl'])"
    )

if __name__ == "__main__":
    sys.exit(cli.run(__file__, cli_surface.work))
