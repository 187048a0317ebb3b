# Tests of the ITK filters and the command, against ITK's and VTK's own filters.
include(GoogleTest)
find_package(nlohmann_json REQUIRED)
find_package(ITK REQUIRED COMPONENTS
  ITKGDCM ITKImageGrid ITKIOGDCM ITKIOMeta ITKIONIFTI ITKIONRRD ITKIOPNG ITKIOTransformHDF5 ITKIOVTK
  ITKZLIB)
find_package(VTK REQUIRED COMPONENTS FiltersCore IOGeometry IOImage IOLegacy IOPLY IOXML)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(FILTER sources EXCLUDE REGEX "/(claims|faults)_command_test[.]cpp$") # see hardships.h
endif()
add_executable(hauberk-module-tests ${sources})
target_include_directories(hauberk-module-tests SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(hauberk-module-tests PRIVATE
  hauberk_test_support hauberk_system Hauberk::itk nlohmann_json::nlohmann_json ${ITK_LIBRARIES} ${VTK_LIBRARIES})
# The images are small, and ITK's templates are slow to optimise.
target_compile_options(hauberk-module-tests PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
add_dependencies(hauberk-module-tests hauberk hauberk-aorta hauberk-ct-quilt hauberk-example)
gtest_discover_tests(hauberk-module-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
