# The hauberk command.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(Threads REQUIRED)
find_package(ITK REQUIRED COMPONENTS
  ITKIOGDCM ITKIOMeta ITKIONIFTI ITKIONRRD ITKIOPNG ITKIOTransformHDF5 ITKIOVTK ITKNIFTI)

add_executable(hauberk
  canvas.cpp commands.cpp main.cpp meshes.cpp outputs.cpp preview.cpp read_image.cpp session.cpp
  write_image.cpp)
target_include_directories(hauberk SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(hauberk PRIVATE
  Hauberk::itk CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads
  ${ITK_LIBRARIES} ${VTK_LIBRARIES})
# Only the preview has loops of its own; the rest is templates that are slow to optimise.
set_source_files_properties(commands.cpp main.cpp read_image.cpp session.cpp write_image.cpp
  PROPERTIES COMPILE_OPTIONS $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)
set_target_properties(hauberk PROPERTIES
  INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR} INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS hauberk)
