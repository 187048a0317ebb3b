# What the command needs of the operating system. It needs neither ITK nor VTK.
add_library(hauberk_system OBJECT staging.cpp $<IF:$<BOOL:${WIN32}>,windows.cpp,posix.cpp>)
target_include_directories(hauberk_system PUBLIC ..)
set_target_properties(hauberk_system PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(WIN32)
  target_sources(hauberk_system PRIVATE manifest.rc)
  target_link_options(hauberk_system INTERFACE $<$<BOOL:${MSVC}>:/MANIFEST:NO>)
endif()
