find_package(GTest REQUIRED)
find_package(osqp QUIET)

add_library(hauberk_test_support STATIC Support/fixture.cpp)
target_include_directories(hauberk_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(hauberk_test_support PUBLIC Hauberk::kernels GTest::gtest GTest::gtest_main)
# Declared in every build, so that the linter knows its flags.
add_library(hauberk_no_osqp OBJECT EXCLUDE_FROM_ALL Support/no_least_energy.cpp)
target_include_directories(hauberk_no_osqp PRIVATE .)
target_link_libraries(hauberk_no_osqp PRIVATE Hauberk::kernels GTest::gtest)
if(osqp_FOUND)
  target_sources(hauberk_test_support PRIVATE Support/least_energy.cpp)
  target_link_libraries(hauberk_test_support PRIVATE osqp::osqp)
else()
  target_link_libraries(hauberk_test_support PRIVATE hauberk_no_osqp)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME Install.AnotherProjectBuildsAndRunsTheExamples COMMAND ${CMAKE_COMMAND}
    -Dfrom=${CMAKE_BINARY_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/Install/check.cmake)
endif()

add_subdirectory(Kernels)
add_subdirectory(System)
if(HAUBERK_MODULE)
  add_subdirectory(Module)
  add_subdirectory(Benchmarks)
endif()
