include(${CMAKE_CURRENT_LIST_DIR}/../Module.cmake)
