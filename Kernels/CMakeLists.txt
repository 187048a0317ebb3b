# libhauberk. This folder builds alone: it needs only nlohmann_json, and optionally CUDA.
cmake_minimum_required(VERSION 3.24)
include(cmake/BuildType.cmake)
project(HauberkKernels VERSION 0.2.0 LANGUAGES C CXX)

option(HAUBERK_SHARED "Build libhauberk as a shared library" ON)
include(cmake/Platform.cmake)
include(GNUInstallDirs)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.c */*.cpp chainmail/settle/*.c)
list(FILTER sources EXCLUDE REGEX "/nlohmann.cpp$")
if(HAUBERK_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS */*.cu chainmail/settle/*.cu)
endif()
if(HAUBERK_SHARED)
  add_library(hauberk_kernels SHARED ${sources} ${cuda_sources})
  target_compile_definitions(hauberk_kernels PRIVATE HB_BUILDING_SHARED)
else()
  add_library(hauberk_kernels STATIC ${sources} ${cuda_sources})
endif()
add_library(Hauberk::kernels ALIAS hauberk_kernels)

set_target_properties(hauberk_kernels PROPERTIES
  OUTPUT_NAME hauberk
  EXPORT_NAME kernels
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  C_STANDARD 11
  CXX_STANDARD 17
  POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden
  CXX_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden)
target_include_directories(hauberk_kernels
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(hauberk_kernels PRIVATE
  HB_VERSION="${PROJECT_VERSION}" HB_CUDA=$<BOOL:${HAUBERK_CUDA}>)
target_link_libraries(hauberk_kernels PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32) # or its files would have the names of the command's
  set_target_properties(hauberk_kernels PROPERTIES PREFIX lib IMPORT_PREFIX lib)
endif()

# The Python binding brings its own parse_json().
if(NOT hauberk_binding_parses_json)
  find_package(nlohmann_json 3.9 REQUIRED)
  target_sources(hauberk_kernels PRIVATE json/nlohmann.cpp)
  target_link_libraries(hauberk_kernels PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
endif()

# No fused multiply-adds on any device, so that all round alike. Microsoft's compiler makes none.
set(arithmetic -ffp-contract=off -fno-math-errno -fno-trapping-math -Werror=return-type)
if(MSVC)
  list(TRANSFORM arithmetic PREPEND /clang:)
else()
  target_link_libraries(hauberk_kernels PRIVATE m)
endif()
if(NOT CMAKE_C_COMPILER_ID STREQUAL "MSVC")
  target_compile_options(hauberk_kernels PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${arithmetic}>")
endif()
if(HAUBERK_CUDA)
  target_compile_options(hauberk_kernels PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xfatbin=-compress-all>")
  # The elastic model's devices agree to a tolerance, and its kernels are bound by arithmetic.
  list(FILTER cuda_sources EXCLUDE REGEX "/elastic/[^/]*$")
  set_source_files_properties(${cuda_sources} PROPERTIES COMPILE_OPTIONS --fmad=false)
  string(REGEX MATCHALL "[0-9]+" capabilities "${CMAKE_CUDA_ARCHITECTURES}")
  list(SORT capabilities COMPARE NATURAL)
  list(APPEND capabilities 0) # for "native" and "all", which name no number
  list(GET capabilities 0 least_capability)
  target_compile_definitions(hauberk_kernels PRIVATE HB_LEAST_CAPABILITY=${least_capability})
endif()

# The marching-cubes case table, from a program that must run on this machine.
if(CMAKE_CROSSCOMPILING)
  find_program(HAUBERK_NATIVE_CC NAMES $ENV{CC_FOR_BUILD} cc REQUIRED NO_CMAKE_FIND_ROOT_PATH)
  set(make_cases ${CMAKE_CURRENT_BINARY_DIR}/hauberk-make-cases)
  file(GLOB generator surface/generator/*)
  add_custom_command(OUTPUT ${make_cases}
    COMMAND ${HAUBERK_NATIVE_CC} -O1 -I. -Iinclude surface/generator/make_cases.c -o ${make_cases}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS ${generator} VERBATIM)
else()
  set(make_cases hauberk-make-cases)
  add_executable(hauberk-make-cases surface/generator/make_cases.c)
  target_include_directories(hauberk-make-cases PRIVATE . include)
  set_target_properties(hauberk-make-cases PROPERTIES
    C_STANDARD 11 RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
set(case_table ${CMAKE_CURRENT_BINARY_DIR}/generated/surface_cases.inc)
add_custom_command(OUTPUT ${case_table}
  COMMAND ${make_cases} ${case_table} DEPENDS ${make_cases} VERBATIM)
add_custom_target(hauberk-generated DEPENDS ${case_table})
add_dependencies(hauberk_kernels hauberk-generated)

# Each Data/NAME.json becomes the preset NAME.
file(GLOB presets CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/../Data/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
set(entries "")
foreach(preset IN LISTS presets)
  get_filename_component(name ${preset} NAME_WE)
  file(READ ${preset} text)
  string(APPEND entries "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/presets.inc CONTENT "@entries@" @ONLY)

install(TARGETS hauberk_kernels EXPORT HauberkPackage)
install(DIRECTORY include/hauberk TYPE INCLUDE)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
