find_package(GTest REQUIRED)
find_package(osqp REQUIRED)

add_library(hauberk_test_support STATIC Support/fixture.cpp Support/least_energy.cpp)
target_include_directories(hauberk_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(hauberk_test_support PUBLIC Hauberk::kernels GTest::gtest GTest::gtest_main)
target_link_libraries(hauberk_test_support PRIVATE osqp::osqp)

add_subdirectory(Kernels)
if(HAUBERK_MODULE)
  add_subdirectory(Module)
  add_subdirectory(Benchmarks)
endif()
