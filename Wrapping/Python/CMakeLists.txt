# hauberk._core, with libhauberk linked in. scikit-build-core runs this: see pyproject.toml.
cmake_minimum_required(VERSION 3.26)
# A host such as Slicer may have loaded an older copy of Microsoft's C++ library.
set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)
project(HauberkPython LANGUAGES C CXX)

if(HAUBERK_FOREIGN_PYTHON)
  include(ForeignPython.cmake)
else()
  find_package(Python 3.10 REQUIRED
    COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
endif()
find_package(nanobind CONFIG REQUIRED)

set(hauberk_binding_parses_json ON) # see src/json.cpp
set(HAUBERK_SHARED OFF CACHE BOOL "" FORCE)
include(../../Kernels/cmake/Platform.cmake)
add_subdirectory(../../Kernels Kernels)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE Hauberk::kernels)
if(NOT MSVC) # as in the library, so that Arm rounds like other processors
  target_compile_options(_core PRIVATE -ffp-contract=off)
endif()
set_source_files_properties(src/json.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/../../Kernels)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT HAUBERK_FOREIGN_PYTHON)
  # So that the wheel neither needs a recent C++ library, nor lends its own to a host such as Slicer.
  target_link_options(_core PRIVATE -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)
endif()
if(HAUBERK_FOREIGN_PYTHON AND CMAKE_SYSTEM_NAME STREQUAL "Linux") # nanobind relies on libstdc++ for it
  target_compile_options(nanobind-static-abi3 PUBLIC -includestdio.h)
endif()
if(APPLE AND HAUBERK_FOREIGN_PYTHON) # Zig's linker makes no bundles, and reads no list of names
  set(CMAKE_SHARED_MODULE_CREATE_CXX_FLAGS -shared)
  set_target_properties(_core PROPERTIES LINK_OPTIONS "-s;-Wl,-dead_strip,-undefined,dynamic_lookup")
endif()
install(TARGETS _core LIBRARY DESTINATION hauberk COMPONENT python)

# The module's types, for mypy and editors. Making them runs the module.
if(NOT CMAKE_CROSSCOMPILING)
  nanobind_add_stub(_core_stub MODULE _core OUTPUT _core.pyi DEPENDS _core
    PYTHON_PATH $<TARGET_FILE_DIR:_core>)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi DESTINATION hauberk COMPONENT python)
endif()
