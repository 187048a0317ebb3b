# shellcheck shell=bash disable=SC2154
# Configures the extension as Slicer's catalogue would, from the root, against slicer-core-sdk. That
# has Slicer's libraries, but none of its macros for extensions, so it gives the plain package.
sdk=$(realpath .env)/slicer-core-sdk
[ -d "$sdk" ] || pip install --quiet --disable-pip-version-check --no-deps --no-compile \
  --target "$sdk" 'slicer-core-sdk==5.13.*'
use_wheel
rm -rf build/slicer
cmake -S . -B build/slicer -G Ninja --log-level=WARNING -DSlicer_DIR="$sdk/slicer_core_sdk/cmake" \
  -DCMAKE_PREFIX_PATH="$prefix" -DHAUBERK_WHEEL="$wheel" -DEXTENSION_HOMEPAGE=https://example.org/a
cmake --build build/slicer --target package

python - <<'PYTHON'
import json
import shutil
import subprocess
import sys
from pathlib import Path

folder = Path("build/slicer/HauberkSlicer")
shutil.unpack_archive(folder.with_suffix(".zip"), folder.parent)
entry = json.loads(Path("build/slicer/Hauberk.json").read_text())
assert (entry["scm_url"], entry["category"]) == ("https://example.org/a.git", "Simulation")
for name in ("HauberkTissue.py", "Resources/LICENSE", "Resources/Icons/HauberkTissue.png"):
    assert (folder / name).is_file(), name

descriptions = list(folder.glob("*.xml"))
assert len(descriptions) == 6
for description in descriptions:
    said = subprocess.check_output([sys.executable, description.with_suffix(".py"), "--xml"])
    assert said == description.read_bytes()

sys.path.insert(0, str(folder))
from HauberkTissueLib import wheel

offered = []
assert wheel.install(folder / "Resources", lambda _: True, str, offered.extend)
assert Path(offered[-1]).parent == (folder / "Resources").resolve()
print("slicer: the extension configures, and its package holds its modules and its wheel")
PYTHON
