# hauberk._core, with libhauberk linked in. scikit-build-core runs this: see pyproject.toml.
cmake_minimum_required(VERSION 3.26)
project(HauberkPython LANGUAGES C CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

execute_process(COMMAND ${Python_EXECUTABLE} -c "import nlohmann_json; print(*nlohmann_json.__path__)"
  OUTPUT_VARIABLE json_package OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
target_include_directories(nlohmann_json::nlohmann_json INTERFACE ${json_package}/include)

set(HAUBERK_SHARED OFF CACHE BOOL "" FORCE)
include(../../Kernels/cmake/Cuda.cmake)
add_subdirectory(../../Kernels Kernels)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE Hauberk::kernels)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # So that the wheel neither needs a recent C++ library, nor lends its own to a host such as Slicer.
  target_link_options(_core PRIVATE -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)
endif()
install(TARGETS _core LIBRARY DESTINATION hauberk COMPONENT python)
