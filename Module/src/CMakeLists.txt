set(sources
  itkCarriedCells.cxx
  itkCarriedMesh.cxx
  itkChainMailControls.cxx
  itkElasticControls.cxx
  itkFastBinaryThresholdImageFilterFactory.cxx
  itkHauberkPipeline.cxx
  itkHauberkPoints.cxx
  itkPolyDataObject.cxx
  itkTissueBody.cxx
  itkTissueControls.cxx
  itkTissueHexahedra.cxx)

if(hauberk_packaged_itk)
  include(GenerateExportHeader)
  set(export_header ${Hauberk_BINARY_DIR}/include/HauberkExport.h)
  # The context is apart, so that a program that needs no more does not wait for VTK to load.
  add_library(HauberkContext SHARED itkHauberkContext.cxx)
  add_library(Hauberk SHARED ${sources})
  generate_export_header(Hauberk EXPORT_MACRO_NAME Hauberk_EXPORT EXPORT_FILE_NAME ${export_header})
  set_target_properties(HauberkContext PROPERTIES
    OUTPUT_NAME itkHauberkContext EXPORT_NAME itk_context DEFINE_SYMBOL Hauberk_EXPORTS)
  set_target_properties(Hauberk PROPERTIES OUTPUT_NAME itkHauberk EXPORT_NAME itk)
  set_target_properties(Hauberk HauberkContext PROPERTIES
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  foreach(target Hauberk HauberkContext)
    target_include_directories(${target} PUBLIC
      $<BUILD_INTERFACE:${Hauberk_SOURCE_DIR}/include>
      $<BUILD_INTERFACE:${Hauberk_BINARY_DIR}/include>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/hauberk/itk>)
    target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${ITK_INCLUDE_DIRS}>")
  endforeach()
  target_link_libraries(HauberkContext PRIVATE ITKCommon hauberk_kernels)
  target_link_options(HauberkContext PRIVATE ${hauberk_link_only_needed})
  target_link_libraries(Hauberk PUBLIC HauberkContext ITKCommon ITKMesh ITKTransform)
  install(TARGETS Hauberk HauberkContext EXPORT HauberkTargets)
  install(DIRECTORY ../include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/hauberk/itk)
  install(FILES ${export_header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/hauberk/itk)
else()
  itk_module_add_library(Hauberk itkHauberkContext.cxx ${sources})
endif()

target_link_options(Hauberk PRIVATE ${hauberk_link_only_needed})
target_compile_features(Hauberk PUBLIC cxx_std_17)
target_link_libraries(Hauberk LINK_PUBLIC hauberk_kernels ${VTK_LIBRARIES})
# No voxel is touched here, and ITK's templates take far longer to compile at higher levels.
target_compile_options(Hauberk PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)
