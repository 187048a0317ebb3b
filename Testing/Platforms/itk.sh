# shellcheck shell=bash disable=SC2154
# Builds ITK from Debian's source package, with Debian's compiler, static as is its default, and with
# only the modules that Hauberk needs. Then builds and tests Hauberk against that build tree, and its
# last commit as a remote module within it.
need_debian cmake dpkg-dev g++
itk=$(realpath .env)/itk
export CC=/usr/bin/gcc CXX=/usr/bin/g++
cmake=/usr/bin/cmake # this ITK is too old for CMake 4
# Optimising is most of a build's time.
quickly=(-G Ninja --log-level=WARNING -Wno-dev -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG)

if [ ! -d "$itk/source" ]; then
  rm -rf "$itk"
  mkdir -p "$itk/apt/lists/partial"
  # shellcheck disable=SC2016 # these are apt's variables
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' |
    sort -u >"$itk/apt/sources.list"
  apt=(apt-get -qq "-oDir::Etc::SourceList=$itk/apt/sources.list" -oDir::Etc::SourceParts=-
    "-oDir::State::Lists=$itk/apt/lists" "-oDir::Cache=$itk/apt")
  (cd "$itk/apt" && "${apt[@]}" update && "${apt[@]}" source insighttoolkit5)
  mv "$itk"/apt/insighttoolkit5-*/ "$itk/source"
  rm -rf "$itk/apt"
fi

# usage: build_itk [ARGUMENT...], for CMake
build_itk() {
  local modules=(ITK{DisplacementField,Mesh,Thresholding} ITKIO{GDCM,Meta,NIFTI,NRRD,PNG,VTK}
    ITKIOTransformHDF5)
  modules=("${modules[@]/#/-DModule_}")
  LDFLAGS='' "$cmake" -S "$itk/source" -B "$itk/build" "${quickly[@]}" "${modules[@]/%/=ON}" \
    -DCMAKE_{C,CXX}_FLAGS_RELEASE='-DNDEBUG -w' -DCMAKE_CXX_STANDARD=17 -DBUILD_TESTING=OFF \
    -DITK_BUILD_DEFAULT_MODULES=OFF -DITKGroup_Core=OFF -DITK_LEGACY_REMOVE=ON "$@"
  "$cmake" --build "$itk/build" --parallel "$(nproc)"
}

# usage: use_as_itk_module: a user's project that asks ITK for the module
use_as_itk_module() {
  rm -rf build/itk-user
  "$cmake" -S Testing/Install -B build/itk-user "${quickly[@]}" -Dcomponents=module \
    -DITK_DIR="$itk/build" -DCMAKE_PREFIX_PATH="$prefix"
  "$cmake" --build build/itk-user
  build/itk-user/press_sphere | grep "the front went from y = -30.5 to -2"
}

rm -rf "$itk"/source/Modules/Remote/Hauberk* "$itk"/build/lib/cmake/ITK-*/Modules/Hauberk.cmake
build_itk -DModule_Hauberk=OFF
"$cmake" -S . -B build/itk "${quickly[@]}" -DHAUBERK_CUDA=OFF \
  -DITK_DIR="$itk/build" -DCMAKE_PREFIX_PATH="$prefix"
"$cmake" --build build/itk --parallel "$(nproc)" --target hauberk-module-tests
"$cmake" -Dfrom="$root/build/itk" -P Testing/Install/check.cmake
in_shards build/itk/bin/hauberk-module-tests "$@"
use_as_itk_module

cp Module/Hauberk.remote.cmake "$itk/source/Modules/Remote/"
build_itk -DModule_Hauberk=ON -DHauberk_REPOSITORY="$root" -DHAUBERK_CUDA=OFF \
  -DModule_Hauberk_GIT_TAG="$(git rev-parse HEAD)" -DVTK_DIR="$(echo "$prefix"/lib/cmake/vtk-*)" \
  -Dnlohmann_json_DIR="$prefix/share/cmake/nlohmann_json" -DCMAKE_PREFIX_PATH="$prefix"
use_as_itk_module
echo "itk: Hauberk works against a build tree, and as a remote module"
