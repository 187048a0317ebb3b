# Installs what find_package(Hauberk) reads. The folder that adds the last target includes this.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_target_property(kernels_type hauberk_kernels TYPE)
get_target_property(kernels_version hauberk_kernels VERSION)

set(config ${CMAKE_CURRENT_BINARY_DIR}/HauberkConfig)
configure_file(${CMAKE_CURRENT_LIST_DIR}/HauberkConfig.cmake.in ${config}.cmake @ONLY)
write_basic_package_version_file(${config}Version.cmake
  VERSION ${kernels_version} COMPATIBILITY AnyNewerVersion)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Hauberk)
install(EXPORT HauberkPackage
  NAMESPACE Hauberk:: FILE HauberkTargets.cmake DESTINATION ${package_folder})
install(FILES ${config}.cmake ${config}Version.cmake DESTINATION ${package_folder})
