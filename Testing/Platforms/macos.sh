# shellcheck shell=bash disable=SC2154
# Builds the wheels for macOS, and checks what can be checked without a Mac.
for target in macos-arm macos-intel; do
  (
    use_target "$target"
    make_foreign_wheel
    python Testing/Platforms/macos.py "$wheel" "$foreign_python"
  )
done
