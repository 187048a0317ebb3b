# The ITK module's declaration. Module/itk-module.cmake includes it from where ITK looks.
itk_module(Hauberk
  DEPENDS ITKCommon ITKDisplacementField ITKMesh ITKThresholding
  DESCRIPTION "Threshold, deform (3D ChainMail) and mesh scans, on the CPU or a CUDA device."
  EXCLUDE_FROM_DEFAULT
  ENABLE_SHARED)
