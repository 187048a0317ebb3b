# shellcheck shell=bash disable=SC2154
# Checks all C, C++ and CUDA, or the files that are named, in the dialect of Microsoft's compiler.
build hauberk-generated
(use_target windows) # for its Python's headers
python Testing/Platforms/msvc.py "$prefix" "$@"
