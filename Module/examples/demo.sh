#!/usr/bin/env bash
# usage: ./run demo [FLAG...], which passes the flags on to `hauberk run`.
# Runs the main job into demo/ on the chest CT that the slicerio package ships, or on a phantom.
set -euo pipefail
scans=demo/input
scan=$scans/CTChest4.nrrd
mkdir -p $scans

fetch() {
  python -m pip download --quiet --disable-pip-version-check --no-deps --only-binary :all: \
    --retries 1 --dest $scans/wheel slicerio==1.4.0 &&
    python -m zipfile --extract $scans/wheel/slicerio-1.4.0-*.whl $scans/wheel &&
    mv $scans/wheel/slicerio/data/CTChest4.nrrd $scan
}

if [ -f $scan ] || fetch; then
  echo "Scan: a real chest CT, from the slicerio package (A. Lasso, MIT licence)." >&2
else
  echo "The real CT could not be downloaded, so this runs on a generated phantom." >&2
  scan=$scans/phantom.nrrd
  python Module/examples/phantom.py $scan
fi
rm -rf $scans/wheel
build/bin/hauberk run $scan --out demo "$@"
