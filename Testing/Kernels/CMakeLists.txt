# Tests of libhauberk alone, against oracles written here.
include(GoogleTest)
# Oracles spend their time in the compiler, not at run time. Inputs must round alike everywhere.
if(NOT MSVC)
  add_compile_options(-O1 -ffp-contract=off)
endif()
include_directories(${HauberkKernels_SOURCE_DIR}) # for a few of its own headers
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(hidden ${HauberkKernels_SOURCE_DIR}/math/elementary.c) # which the library does not export
add_executable(hauberk-kernel-tests ${sources} $<$<BOOL:${HAUBERK_SHARED}>:${hidden}>)
target_link_libraries(hauberk-kernel-tests PRIVATE hauberk_test_support)
# The pinned hashes alone, for a quick answer from another compiler.
add_executable(hauberk-hash-tests EXCLUDE_FROM_ALL hashes_test.cpp scenarios.cpp)
target_link_libraries(hauberk-hash-tests PRIVATE hauberk_test_support)
set_target_properties(hauberk-hash-tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
gtest_discover_tests(hauberk-kernel-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
