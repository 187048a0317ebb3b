# shellcheck shell=bash disable=SC2154
# Builds the Windows wheel, and runs its tests under Wine, in a folder whose name is in other
# alphabets. Arguments go to pytest, but for these:
#   kernels   runs the C library's tests, and those of Module/system, instead
#   bench     times one thread against two
need_debian wine wine64

export WINEPREFIX WINEDEBUG=-all LC_ALL=C.UTF-8
WINEPREFIX=$(realpath .env)/wine
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,winedbg.exe=' # NumPy needs the real ucrtbase
wine=/usr/lib/wine/wine64
[ -d "$WINEPREFIX" ] || "$wine" winecfg -v win10

if [ "${1:-}" = kernels ]; then
  use_target windows
  build_foreign_tests "$folder/tests" hauberk-kernel-tests hauberk-system-tests
  "$wine" "$folder/tests/bin/hauberk-system-tests.exe" --gtest_brief=1
  in_shards "$wine" "$folder/tests/bin/hauberk-kernel-tests.exe" --gtest_filter='-*/cuda'
  exit
fi

record_reference
use_target windows
make_foreign_wheel

rm -f "$foreign_python/DLLs/_wmi.pyd" # which ends the process under Wine
packages=$foreign_python-site
if ! cmp -s Testing/Python/requirements.txt "$packages/made-from.txt"; then
  rm -rf "$packages"
  install_foreign "$packages" --requirement Testing/Python/requirements.txt
  cp Testing/Python/requirements.txt "$packages/made-from.txt"
fi
place="$folder/проверка 検査"
rm -rf "$place"
install_foreign "$place/site" --no-deps "$wheel"

# Wine gives a program no handles for a stream that is a file, or that is closed.
windows_python() {
  true | PYTHONPATH="$place/site;$packages" "$wine" "$foreign_python/python.exe" "$@" 2>&1 | cat
}

if [ "${1:-}" = bench ]; then
  windows_python Testing/Benchmarks/threads_bench.py
else
  compare_with_reference windows_python
  windows_python -m pytest -p no:cacheprovider --basetemp "$place/tests" "$@"
fi
