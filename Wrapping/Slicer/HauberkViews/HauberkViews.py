#!/usr/bin/env python-real
"""Makes views for a 3D display, from a stereo pair and its disparity or depth."""

import sys

try:
    from hauberk_slicer import cli, cli_views
except ImportError as error:
    sys.exit(
        f"HauberkViews: the hauberk package cannot be loaded ({error}). Install its wheel from "
        "Slicer's Python console: slicer.util.pip_install(['/path/to/the.whl'])"
    )

if __name__ == "__main__":
    sys.exit(cli.run(__file__, cli_views.work))
