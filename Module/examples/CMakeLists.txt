add_executable(hauberk-ball ball.c)
target_link_libraries(hauberk-ball PRIVATE Hauberk::kernels $<$<BOOL:${UNIX}>:m>)

add_executable(hauberk-example press_sphere.cxx)
target_link_libraries(hauberk-example PRIVATE Hauberk::itk)
target_compile_options(hauberk-example PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)

find_package(ITK REQUIRED COMPONENTS ITKIONIFTI ITKIONRRD ITKIOPNG)
add_executable(hauberk-aorta aorta.cxx)
add_executable(hauberk-ct-quilt ct_quilt.cxx)
foreach(example hauberk-aorta hauberk-ct-quilt)
  target_include_directories(${example} SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
  target_link_libraries(${example} PRIVATE Hauberk::itk ${ITK_LIBRARIES} VTK::IOXML)
  target_compile_options(${example} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
endforeach()

if(HAUBERK_CUDA)
  find_package(CUDAToolkit QUIET)
  find_path(HAUBERK_GL_INCLUDE GL/gl.h)
  find_path(HAUBERK_EGL_INCLUDE EGL/egl.h)
  find_library(HAUBERK_EGL_LIBRARY EGL)
endif()
if(HAUBERK_CUDA AND CUDAToolkit_FOUND AND HAUBERK_GL_INCLUDE AND HAUBERK_EGL_INCLUDE
   AND HAUBERK_EGL_LIBRARY)
  add_executable(hauberk-vertex-buffer vertex_buffer.cpp)
  target_include_directories(hauberk-vertex-buffer SYSTEM PRIVATE
    ${HAUBERK_GL_INCLUDE} ${HAUBERK_EGL_INCLUDE})
  target_link_libraries(hauberk-vertex-buffer PRIVATE
    Hauberk::kernels CUDA::cudart_static ${HAUBERK_EGL_LIBRARY})
endif()
