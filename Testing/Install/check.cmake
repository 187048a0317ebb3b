# Installs the build in `from`, moves the installation, and builds and runs a project against it.
cmake_minimum_required(VERSION 3.24)

function(expect pattern)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE failed OUTPUT_VARIABLE said ERROR_VARIABLE said)
  if(failed OR NOT said MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN}\nshould succeed and say \"${pattern}\", and said:\n${said}")
  endif()
endfunction()

set(work ${from}/install-test)
set(prefix "${work}/moved here")
file(REMOVE_RECURSE ${work})
expect("hauberk.h" ${CMAKE_COMMAND} --install ${from} --prefix ${work}/installed)
file(RENAME ${work}/installed ${prefix})

if(CMAKE_HOST_WIN32) # where libraries are found by the PATH
  set(ENV{PATH} "${prefix}/bin;$ENV{PATH}")
endif()
load_cache(${from} READ_WITH_PREFIX ""
  CMAKE_GENERATOR CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_PREFIX_PATH HAUBERK_MODULE)
set(components kernels)
if(HAUBERK_MODULE)
  list(APPEND components itk)
endif()
list(PREPEND CMAKE_PREFIX_PATH ${prefix})
foreach(name components CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_PREFIX_PATH)
  file(APPEND ${work}/settings.cmake "set(${name} \"${${name}}\" CACHE STRING \"\")\n")
endforeach()
if(CMAKE_HOST_WIN32) # where a debugging build cannot share C++ objects with another
  file(APPEND ${work}/settings.cmake "set(CMAKE_BUILD_TYPE Release CACHE STRING \"\")\n")
endif()
expect("Generating done" ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${work}/build
  -G ${CMAKE_GENERATOR} -C ${work}/settings.cmake)
expect("Linking" ${CMAKE_COMMAND} --build ${work}/build)

# A ball of radius 30.5 mm holds 118.8 mL, and its front is pressed 8 mm.
expect("triangles enclose 119 mL" ${work}/build/ball)
if(HAUBERK_MODULE)
  expect("the front went from y = -30.5 to -2" ${work}/build/press_sphere)
  expect("[0-9]+\\.[0-9]+" ${prefix}/bin/hauberk --version)
endif()

file(GLOB_RECURSE part ${prefix}/*hauberk-commands.*)
if(part)
  # The command finds its parts through a link too, and names one that is missing.
  file(CREATE_LINK ${prefix}/bin/hauberk ${work}/link SYMBOLIC)
  set(flock ${work}/link flock --agents 3 --steps 1 ${work}/flock.vtp)
  expect("agents" ${flock})
  file(REMOVE ${part})
  execute_process(COMMAND ${flock} RESULT_VARIABLE code ERROR_VARIABLE said)
  if(NOT code EQUAL 1 OR NOT said MATCHES "^hauberk: [^\n]*install[^\n]*hauberk-commands[^\n]*\n$")
    message(FATAL_ERROR "without ${part}, the command gave ${code} and said:\n${said}")
  endif()
  expect("threads" ${work}/link info)
endif()
file(REMOVE_RECURSE ${work})
