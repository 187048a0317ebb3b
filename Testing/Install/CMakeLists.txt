# A user's project: it knows Hauberk only as installed. check.cmake builds and runs it.
cmake_minimum_required(VERSION 3.24)
project(UsesHauberk LANGUAGES C CXX)

find_package(Hauberk 0.1 REQUIRED COMPONENTS ${components})
set(examples ${PROJECT_SOURCE_DIR}/../../Module/examples)

add_executable(ball ${examples}/ball.c)
target_link_libraries(ball PRIVATE Hauberk::kernels m)

if(itk IN_LIST components)
  add_executable(press_sphere ${examples}/press_sphere.cxx)
  target_link_libraries(press_sphere PRIVATE Hauberk::itk)
endif()
