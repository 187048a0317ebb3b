# What the including folder and those below it need on each system.
include_guard(DIRECTORY)
include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)

# Where an installed program or library lies, in its search path.
if(APPLE)
  set(hauberk_origin @loader_path)
else()
  set(hauberk_origin $ORIGIN)
endif()

if(WIN32)
  add_compile_definitions(
    NOMINMAX _USE_MATH_DEFINES _CRT_NONSTDC_NO_WARNINGS _CRT_SECURE_NO_WARNINGS)
endif()
add_compile_options(
  "$<$<COMPILE_LANG_AND_ID:C,MSVC>:/utf-8;/bigobj>"
  "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/utf-8;/bigobj;/permissive-;/Zc:preprocessor;/Zc:__cplusplus>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${MSVC}>>:-Xcompiler=/utf-8,/Zc:preprocessor>")
if(MINGW) # GCC spills AVX registers as if the stack were aligned for them, which here it is not
  add_compile_options($<$<COMPILE_LANG_AND_ID:C,GNU>:-Wa,-muse-unaligned-vector-move>)
endif()
