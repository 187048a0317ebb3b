itk_module(Hauberk
  DEPENDS ITKCommon ITKDisplacementField ITKMesh ITKThresholding
  DESCRIPTION "Threshold, mesh and deform scans as soft tissue, on the CPU or a CUDA card."
  EXCLUDE_FROM_DEFAULT
  ENABLE_SHARED)
