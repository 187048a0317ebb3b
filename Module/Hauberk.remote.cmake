# Copy this into ITK's Modules/Remote, and configure ITK with -DModule_Hauberk=ON, with VTK_DIR, and
# with -DHauberk_REPOSITORY=URL. ITK finds Module/itk-module.cmake within the clone.
if(Module_Hauberk AND NOT Hauberk_REPOSITORY)
  message(FATAL_ERROR "Set Hauberk_REPOSITORY to the URL or folder of Hauberk's git repository.")
endif()
itk_fetch_module(Hauberk
  "Threshold, mesh and deform scans as soft tissue, on the CPU or a CUDA card."
  MODULE_COMPLIANCE_LEVEL 2
  GIT_REPOSITORY "${Hauberk_REPOSITORY}"
  GIT_TAG main)
