# A user's project: it knows Hauberk only as installed, or as a module of ITK.
# check.cmake builds and runs it.
cmake_minimum_required(VERSION 3.24)
project(UsesHauberk LANGUAGES C CXX)

set(examples ${PROJECT_SOURCE_DIR}/../../Module/examples)

if(components STREQUAL "module")
  find_package(ITK REQUIRED COMPONENTS Hauberk)
  include(${ITK_USE_FILE})
  add_executable(press_sphere ${examples}/press_sphere.cxx)
  target_link_libraries(press_sphere PRIVATE ${ITK_LIBRARIES})
  return()
endif()

find_package(Hauberk 0.1 REQUIRED COMPONENTS ${components})
add_executable(ball ${examples}/ball.c)
target_link_libraries(ball PRIVATE Hauberk::kernels $<$<BOOL:${UNIX}>:m>)

if(itk IN_LIST components)
  add_executable(press_sphere ${examples}/press_sphere.cxx)
  target_link_libraries(press_sphere PRIVATE Hauberk::itk)
endif()
