# The hauberk command.
find_package(CLI11 REQUIRED)
find_package(LibArchive 3.4 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(Threads REQUIRED)
find_library(isal_library isal REQUIRED)

# FindIconv would settle for the C library's, though a prefix's iconv.h hides that one.
find_library(iconv_library iconv)

# These formats are read if ITK has their modules.
set(rare_modules)
foreach(module ITKIOTIFF ITKIOJPEG ITKIOBMP MGHIO ITKIOGIPL ITKIOMINC ITKIOMRC ITKIOHDF5 ITKIOBioRad)
  if(module IN_LIST ITK_MODULES_ENABLED)
    list(APPEND rare_modules ${module})
    set_property(SOURCE ../io/image/formats.cpp ../io/image/itk_files.cpp
      APPEND PROPERTY COMPILE_DEFINITIONS WITH_${module})
  endif()
endforeach()
find_package(ITK REQUIRED COMPONENTS ${rare_modules}
  ITKGDCM ITKHDF5 ITKIOGDCM ITKIOMeta ITKIOPNG ITKIOTransformHDF5 ITKIOVTK ITKNIFTI
  ITKNrrdIO ITKPNG)

# Most is templates that are slow to optimise, around no loop of its own.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ${PROJECT_SOURCE_DIR}/io/*.cpp)
set(plumbing ${sources})
list(FILTER plumbing EXCLUDE REGEX
  "/(canvas|image_file|image_io|mesh_checks|meshes|pictures|preview|segments|write_nifti)[.]cpp$")
set_source_files_properties(${plumbing}
  PROPERTIES COMPILE_OPTIONS $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)

add_executable(hauberk ${sources})
target_include_directories(hauberk PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(hauberk SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(hauberk PRIVATE
  Hauberk::itk CLI11::CLI11 LibArchive::LibArchive nlohmann_json::nlohmann_json Threads::Threads
  ${isal_library} $<$<BOOL:${iconv_library}>:${iconv_library}> ${ITK_LIBRARIES} ${VTK_LIBRARIES})
set_target_properties(hauberk PROPERTIES
  INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR} INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS hauberk)
