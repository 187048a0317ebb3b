#include "itkChainMailBody.h"

#include "itkDisplacementFieldTransform.h"
#include "itkHauberkVolume.h"

#include <vtkFloatArray.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPoints.h>
#include <vtkPolyData.h>

#include <algorithm>

namespace itk {

ChainMailBody::Materials ChainMailBody::PresetMaterials(HauberkCall &call,
                                                        const std::string &name) {
  hb_materials *made = nullptr;
  const hb_status status = hb_materials_preset(call.Get(), name.c_str(), &made);
  Materials materials(made, hb_materials_destroy);
  call.Check(status);
  return materials;
}

ChainMailBody::Materials ChainMailBody::ParseMaterials(HauberkCall &call, const std::string &json) {
  hb_materials *made = nullptr;
  const hb_status status = hb_materials_parse(call.Get(), json.data(), json.size(), &made);
  Materials materials(made, hb_materials_destroy);
  call.Check(status);
  return materials;
}

ChainMailBody::ChainMailBody(HauberkCall &call, const hb_volume &scan,
                             const hb_body_options &options)
    : m_Context(call.GetContext()) {
  hb_body *made = nullptr;
  const hb_status status = hb_body_create(call.Get(), &scan, &options, &made);
  std::unique_ptr<hb_body, void (*)(hb_body *)> body(made, hb_body_destroy);
  call.Check(status);
  m_Body = body.release();
}

ChainMailBody::~ChainMailBody() {
  const HauberkCall turn(m_Context);
  hb_body_destroy(m_Body);
}

hb_deform_report ChainMailBody::Deform(HauberkCall &call, const std::vector<hb_pull> &pulls,
                                       int sweeps) {
  hb_deform_options options = hb_deform_defaults();
  options.pulls = pulls.data();
  options.pull_count = static_cast<int>(pulls.size());
  options.sweeps = sweeps;
  hb_deform_report report{};
  call.Check(hb_deform(m_Body, &options, &report));
  return report;
}

void ChainMailBody::Resample(HauberkCall &call, const hb_volume &image,
                             hb_interpolation interpolation, const hb_volume &deformed) {
  hb_resample_options options = hb_resample_defaults();
  options.interpolation = interpolation;
  {
    HauberkCall quiet(m_Context); // or the progress would run twice
    quiet.Check(hb_image_background(quiet.Get(), &image, &options.background));
  }
  call.Check(hb_body_resample(m_Body, &image, &options, &deformed));
}

void ChainMailBody::Carry(HauberkCall &call, vtkPolyData &rest, vtkPolyData &moved) {
  vtkNew<vtkPolyData> result;
  result->ShallowCopy(&rest);
  if (rest.GetNumberOfPoints() > 0) {
    hb_mesh mesh{};
    mesh.index_type = HB_INT32;
    mesh.memory = HB_MEMORY_HOST;
    mesh.point_count = rest.GetNumberOfPoints();

    vtkNew<vtkFloatArray> coordinates;
    coordinates->DeepCopy(rest.GetPoints()->GetData());
    mesh.points = coordinates->GetPointer(0);
    if (vtkDataArray *given = rest.GetPointData()->GetNormals()) {
      vtkNew<vtkFloatArray> normals;
      normals->DeepCopy(given);
      normals->SetName(given->GetName());
      result->GetPointData()->SetNormals(normals);
      mesh.normals = normals->GetPointer(0);
    }
    call.Check(hb_body_carry(m_Body, &mesh, &mesh));
    coordinates->Modified();
    vtkNew<vtkPoints> points;
    points->SetData(coordinates);
    result->SetPoints(points);
  }
  moved.ShallowCopy(result);
}

SmartPointer<ChainMailBody::TransformType> ChainMailBody::MakeTransform(HauberkCall &call) {
  const hb_grid grid = hb_body_grid(m_Body);
  const auto count = static_cast<size_t>(3 * hb_grid_voxels(&grid));
  const std::shared_ptr<void> block = m_Context->Allocate(HB_MEMORY_HOST, count * sizeof(float));
  auto *vectors = static_cast<float *>(block.get());
  call.Check(hb_body_transform(m_Body, &grid, vectors, HB_MEMORY_HOST));

  const auto field = TransformType::DisplacementFieldType::New();
  hauberk::PlaceOnGrid(*field, grid);
  field->Allocate();
  std::copy_n(vectors, count, field->GetBufferPointer()->GetDataPointer());
  auto transform = TransformType::New();
  transform->SetDisplacementField(field);
  return transform;
}

} // namespace itk
