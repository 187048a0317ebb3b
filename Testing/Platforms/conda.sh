# shellcheck shell=bash disable=SC2154
# Builds the conda package, installs it in a fresh environment outside the checkout, runs the main
# job there, and builds a user's project against it.
make_conda_package
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
into_environment=(--yes --quiet --prefix "$work/env" --override-channels
  --channel "file://$root/dist/conda" --channel conda-forge)
CONDA_PKGS_DIRS=$work/packages "$(find_installer)" create "${into_environment[@]}" hauberk

(
  cd "$work" || exit
  python - <<'PYTHON'
import json
import subprocess

import numpy as np
import SimpleITK as sitk

z, y, x = np.mgrid[-7:7, -20:20, -24:24]
oval = np.hypot(x / 21, y / 15)
ct = np.select([np.hypot(x, y - 9) < 3, oval < 0.8, oval < 1], [700, 40, -90], -1000)
image = sitk.GetImageFromArray(ct.astype(np.int16))
image.SetSpacing((4, 4, 5))
sitk.WriteImage(image, "ct.nii.gz")


def hauberk(line):
    """With nothing of this process's environment."""
    return json.loads(subprocess.check_output(["env/bin/hauberk", *line.split(), "--json"], env={}))


report = hauberk("run ct.nii.gz --out results")
assert abs(report["largest_move"] - 15) < 0.5, report
assert abs(report["mask_ml"] - 0.08 * (oval < 1).sum()) < 0.01, report
assert sitk.ReadImage("results/deformed.nrrd").GetSize() == image.GetSize()
assert sitk.ReadTransform("results/transform.h5").GetDimension() == 3
assert "no CUDA support" not in hauberk("info")["cuda"][0]["reason"]
PYTHON
  if ldd env/bin/hauberk env/lib/lib*auberk*.so | grep -F -e "$root" -e "not found"; then
    exit 1
  fi
)

CONDA_PKGS_DIRS=$work/packages "$(find_installer)" install "${into_environment[@]}" \
  libitk-devel vtk-io-ffmpeg liblzma-devel
LDFLAGS=${LDFLAGS//$prefix/$work/env} cmake -S Testing/Install -B "$work/user" -G Ninja \
  --log-level=WARNING -DCMAKE_PREFIX_PATH="$work/env" -Dcomponents='kernels;itk'
cmake --build "$work/user"
"$work/user/ball" | grep "triangles enclose 119 mL"
"$work/user/press_sphere" | grep "the front went from y = -30.5 to -2"
echo "conda: the package installs, runs the main job, and serves another project"
