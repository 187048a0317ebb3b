#!/usr/bin/env python-real
"""Pulls, presses and cuts a scan as soft tissue."""

import sys

try:
    from hauberk_slicer import cli, cli_deform
except ImportError as error:
    sys.exit(
        f"HauberkDeform: the hauberk package cannot be loaded ({error}). Install its wheel from "
        "Slicer's Python console: slicer.util.pip_install(['/path/to/the.whl'])"
    )

if __name__ == "__main__":
    sys.exit(cli.run(__file__, cli_deform.work))
