# hauberk-bench: each subject's file registers a suite; .cu files are the published baselines.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
set(peers ITKIONIFTI ITKIONRRD ITKImageGrid ITKThresholding ITKBinaryMathematicalMorphology
  ITKConnectedComponents ITKLabelMap)
find_package(ITK REQUIRED COMPONENTS ITKCommon)
foreach(module IN LISTS peers)
  if(NOT module IN_LIST ITK_MODULES_ENABLED)
    message(STATUS "The benchmark is left out, as this ITK has no ${module}")
    return()
  endif()
endforeach()
find_package(ITK REQUIRED COMPONENTS ITKCommon ${peers})
find_package(VTK REQUIRED COMPONENTS CommonCore CommonDataModel FiltersCore FiltersGeneral)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(HAUBERK_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS *.cu)
endif()
add_executable(hauberk-bench ${sources} ${cuda_sources})
target_include_directories(hauberk-bench PRIVATE ..)
# The textbook marching cubes borrows the library's case table.
target_include_directories(hauberk-bench PRIVATE
  ${HauberkKernels_SOURCE_DIR} ${HauberkKernels_BINARY_DIR}/generated)
target_include_directories(hauberk-bench SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_compile_definitions(hauberk-bench PRIVATE HAUBERK_CUDA=$<BOOL:${HAUBERK_CUDA}>)
target_link_libraries(hauberk-bench PRIVATE
  Hauberk::kernels CLI11::CLI11 nlohmann_json::nlohmann_json ${ITK_LIBRARIES} ${VTK_LIBRARIES})
