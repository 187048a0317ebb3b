# The 3D Slicer extension. It is Python only: the work is done by the hauberk wheel, which it holds.
cmake_minimum_required(VERSION 3.20)
project(Hauberk)
get_filename_component(repository ../.. ABSOLUTE)

execute_process(COMMAND git remote get-url origin WORKING_DIRECTORY ${repository}
  OUTPUT_VARIABLE origin OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
string(REGEX MATCH "^https://.*" origin "${origin}")
string(REGEX REPLACE "^https://([^/]*@)?" "https://" origin "${origin}") # never a password
string(REGEX REPLACE "[.]git$" "" origin "${origin}")
set(EXTENSION_HOMEPAGE "${origin}" CACHE STRING "Where this repository is published")
set(files ${EXTENSION_HOMEPAGE}/raw/main)
set(EXTENSION_ICONURL ${files}/Wrapping/Slicer/Hauberk.png CACHE STRING "Where the icon is published")
set(EXTENSION_SCREENSHOTURLS "${files}/docs/images/viewer.jpg ${files}/docs/images/tissue-press.jpg"
  CACHE STRING "Where screenshots are published")
set(EXTENSION_CATEGORY "Simulation")
set(EXTENSION_CONTRIBUTORS "The Hauberk contributors")
set(EXTENSION_DESCRIPTION "Threshold and mesh a scan, and drag and cut it as soft tissue. Also nearest neighbours, flocks, and views for 3D displays.")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_README_FILE ${repository}/README.md)
set(EXTENSION_LICENSE_FILE ${repository}/LICENSE)
set(HAUBERK_WHEEL "" CACHE STRING "Wheels to ship, for one system or several; by default one is built")
if(EXTENSION_HOMEPAGE)
  configure_file(Hauberk.json.in ${CMAKE_BINARY_DIR}/Hauberk.json @ONLY)
endif()

if(Slicer_DIR)
  find_package(Slicer REQUIRED)
else()
  find_package(Slicer QUIET)
endif()

set(modules Deform Flock Neighbours Surface Threshold Tissue Views)
list(TRANSFORM modules PREPEND Hauberk)
if(Slicer_USE_FILE)
  include(${Slicer_USE_FILE})
  foreach(module IN LISTS modules)
    add_subdirectory(${module})
  endforeach()
  set(resources ${Slicer_INSTALL_QTSCRIPTEDMODULES_LIB_DIR}/Resources)
else()
  # Only a build of desktop Slicer can make a package for its Extensions Manager, and for itself
  # alone. This is one folder for the additional module paths of any Slicer.
  list(TRANSFORM modules APPEND /)
  install(DIRECTORY ${modules} DESTINATION . USE_SOURCE_PERMISSIONS
    PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
  set(resources Resources)
endif()
install(FILES ${EXTENSION_LICENSE_FILE} DESTINATION ${resources} COMPONENT RuntimeLibraries)

if(HAUBERK_WHEEL)
  install(FILES ${HAUBERK_WHEEL} DESTINATION ${resources} COMPONENT RuntimeLibraries)
else()
  if(NOT PYTHON_EXECUTABLE) # which Slicer sets to its own
    find_program(PYTHON_EXECUTABLE NAMES python3 python REQUIRED)
  endif()
  add_custom_target(HauberkWheel ALL VERBATIM COMMAND ${PYTHON_EXECUTABLE} -m pip wheel --no-deps
    --wheel-dir ${PROJECT_BINARY_DIR}/wheel ${repository})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/wheel/ DESTINATION ${resources} COMPONENT RuntimeLibraries)
endif()

if(Slicer_USE_FILE)
  include(${Slicer_EXTENSION_GENERATE_CONFIG})
  include(${Slicer_EXTENSION_CPACK})
else()
  set(CPACK_GENERATOR ZIP)
  set(CPACK_PACKAGE_FILE_NAME HauberkSlicer)
  set(CPACK_MONOLITHIC_INSTALL ON)
  include(CPack)
endif()
