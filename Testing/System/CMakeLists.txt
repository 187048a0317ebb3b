# Tests of Module/system, which need neither ITK nor VTK, and so can be built for any system.
include(GoogleTest)
if(NOT TARGET hauberk_system)
  add_subdirectory(${PROJECT_SOURCE_DIR}/Module/system system)
endif()
add_executable(hauberk-system-tests system_test.cpp)
target_link_libraries(hauberk-system-tests PRIVATE hauberk_system GTest::gtest GTest::gtest_main)
gtest_discover_tests(hauberk-system-tests DISCOVERY_MODE PRE_TEST)
