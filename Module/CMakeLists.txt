# The ITK module. It builds inside ITK's source tree, against an ITK build tree, or against a
# packaged ITK, which has no module machinery.
cmake_minimum_required(VERSION 3.24)
include(../Kernels/cmake/BuildType.cmake)
project(Hauberk LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
include(GNUInstallDirs)
include(../Kernels/cmake/Platform.cmake)
if(NOT TARGET hauberk_kernels)
  add_subdirectory(../Kernels Kernels)
endif()

# Each library that is loaded costs time at the start, called or not.
set(hauberk_link_only_needed
  $<$<PLATFORM_ID:Linux>:LINKER:--as-needed> $<$<PLATFORM_ID:Darwin>:LINKER:-dead_strip_dylibs>)

set(hauberk_vtk_components CommonCore CommonDataModel CommonExecutionModel)
find_package(VTK 9.1 REQUIRED COMPONENTS ${hauberk_vtk_components})
if(NOT ITK_SOURCE_DIR)
  find_package(ITK 5.2 REQUIRED COMPONENTS ITKCommon ITKDisplacementField ITKMesh ITKThresholding)
endif()

if(ITK_SOURCE_DIR OR EXISTS ${ITK_CMAKE_DIR}/ITKModuleExternal.cmake)
  set(Hauberk_LIBRARIES Hauberk)
  list(JOIN hauberk_vtk_components " " components)
  set(Hauberk_EXPORT_CODE_BUILD "find_package(VTK REQUIRED COMPONENTS ${components})")
  set(Hauberk_EXPORT_CODE_INSTALL "${Hauberk_EXPORT_CODE_BUILD}")
  set_target_properties(hauberk_kernels PROPERTIES EXPORT_NAME hauberk_kernels)
  if(ITK_SOURCE_DIR)
    itk_module_impl()
  else()
    set(ITK_USE_KWSTYLE OFF)
    set(ITK_USE_CLANG_FORMAT OFF)
    list(APPEND CMAKE_MODULE_PATH ${ITK_CMAKE_DIR})
    include(ITKModuleExternal)
    install(EXPORT HauberkTargets DESTINATION ${ITK_INSTALL_PACKAGE_DIR}/Modules/Targets)
    install(TARGETS Hauberk EXPORT HauberkPackage)
  endif()
  itk_module_target_export(hauberk_kernels)
  itk_module_target_install(hauberk_kernels)
else()
  set(hauberk_packaged_itk ON)
  # Parts that load on first use let the command start sooner. They need one ITK between them, and
  # libraries that call each other with no marks in the source.
  get_target_property(hauberk_itk_type ITKCommon TYPE)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND hauberk_itk_type STREQUAL "SHARED_LIBRARY")
    set(hauberk_in_parts ON)
  endif()
  add_subdirectory(src)
endif()
add_library(Hauberk::itk ALIAS Hauberk)

if(NOT ITK_SOURCE_DIR)
  include(../Kernels/cmake/Package.cmake)
  # In this folder, because VTK's targets look for their dependencies where they were imported.
  find_package(VTK REQUIRED COMPONENTS
    CommonCore IOGeometry IOImage IOLegacy IOPLY IOXML IOXMLParser RenderingCore RenderingFreeType
    CommonTransforms FiltersCore tiff utf8)
  add_subdirectory(cli)
  add_subdirectory(examples)
endif()
