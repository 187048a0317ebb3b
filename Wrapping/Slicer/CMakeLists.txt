# The 3D Slicer extension. It is Python only: the work is done by the hauberk wheel.
cmake_minimum_required(VERSION 3.20)
project(Hauberk)

set(EXTENSION_CATEGORY "Simulation")
set(EXTENSION_CONTRIBUTORS "The Hauberk contributors")
set(EXTENSION_DESCRIPTION "Threshold and mesh a scan, and drag and cut it as soft tissue. Also nearest neighbours, flocks, and views for 3D displays.")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_README_FILE "${CMAKE_CURRENT_SOURCE_DIR}/../../README.md")
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/../../LICENSE")
set(EXTENSION_HOMEPAGE "" CACHE STRING "Where this repository is published")
set(EXTENSION_ICONURL "" CACHE STRING "Where Wrapping/Slicer/Hauberk.png is published")
set(EXTENSION_SCREENSHOTURLS "" CACHE STRING "Where screenshots are published")
set(HAUBERK_WHEEL "" CACHE FILEPATH "A hauberk wheel to ship, which is offered on first use")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(HauberkDeform)
add_subdirectory(HauberkFlock)
add_subdirectory(HauberkNeighbours)
add_subdirectory(HauberkSurface)
add_subdirectory(HauberkThreshold)
add_subdirectory(HauberkTissue)
add_subdirectory(HauberkViews)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
