add_executable(hauberk-example press_sphere.cxx)
target_link_libraries(hauberk-example PRIVATE Hauberk::itk)
target_compile_options(hauberk-example PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
