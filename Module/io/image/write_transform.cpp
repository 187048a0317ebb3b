#include "write_transform.h"

#include "itkDisplacementFieldTransform.h"
#include "itkHDF5TransformIO.h"
#include "itkHauberkVolume.h"

namespace io {

void write_transform(const std::string &path, const hb_grid &grid, float *vectors) {
  using Transform = itk::DisplacementFieldTransform<float, 3>;
  const auto field = Transform::DisplacementFieldType::New();
  itk::hauberk::PlaceOnGrid(*field, grid);
  field->GetPixelContainer()->SetImportPointer(reinterpret_cast<itk::Vector<float, 3> *>(vectors),
                                               hb_grid_voxels(&grid));
  const auto transform = Transform::New();
  transform->SetDisplacementField(field);

  const auto io = itk::HDF5TransformIOTemplate<float>::New();
  itk::TransformIOBaseTemplate<float>::ConstTransformListType list{transform.GetPointer()};
  io->SetTransformList(list);
  io->SetFileName(path);
  io->Write();
}

} // namespace io
