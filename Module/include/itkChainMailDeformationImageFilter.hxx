#ifndef itkChainMailDeformationImageFilter_hxx
#define itkChainMailDeformationImageFilter_hxx

#include "itkChainMailDeformationImageFilter.h"

namespace itk {

template <typename TInputImage, typename TOutputImage>
ChainMailDeformationImageFilter<TInputImage, TOutputImage>::ChainMailDeformationImageFilter() {
  this->AddOptionalInputName("FixedMask");
  ProcessObject::SetOutput(FieldName, DisplacementFieldType::New());
}

template <typename TInputImage, typename TOutputImage>
void ChainMailDeformationImageFilter<TInputImage, TOutputImage>::AddPull(const PointType &point,
                                                                         const VectorType &by,
                                                                         double radius) {
  hb_pull pull{};
  pull.kind = HB_PULL_POINT;
  std::copy_n(point.Begin(), 3, pull.point);
  std::copy_n(by.Begin(), 3, pull.by);
  pull.radius = radius;
  m_Pulls.push_back(pull);
  this->Modified();
}

template <typename TInputImage, typename TOutputImage>
void ChainMailDeformationImageFilter<TInputImage, TOutputImage>::AddPress(hb_side side,
                                                                          double depth) {
  hb_pull press{};
  press.kind = HB_PULL_PRESS;
  press.side = side;
  press.depth = depth;
  m_Pulls.push_back(press);
  this->Modified();
}

template <typename TInputImage, typename TOutputImage>
void ChainMailDeformationImageFilter<TInputImage, TOutputImage>::ClearPulls() {
  m_Pulls.clear();
  this->Modified();
}

template <typename TInputImage, typename TOutputImage>
unsigned int
ChainMailDeformationImageFilter<TInputImage, TOutputImage>::AddMesh(const PolyDataObject *mesh) {
  if (mesh == nullptr) {
    itkExceptionMacro(<< "The mesh is null.");
  }
  const std::string name = MeshName(m_NumberOfMeshes);
  ProcessObject::SetInput(name, const_cast<PolyDataObject *>(mesh));
  ProcessObject::SetOutput(name, PolyDataObject::New());
  return m_NumberOfMeshes++;
}

template <typename TInputImage, typename TOutputImage>
unsigned int
ChainMailDeformationImageFilter<TInputImage, TOutputImage>::AddMesh(vtkPolyData *mesh) {
  PolyDataObject::Pointer holder;
  if (mesh != nullptr) {
    holder = PolyDataObject::New();
    holder->GetPolyData()->ShallowCopy(mesh);
  }
  return AddMesh(holder.GetPointer());
}

template <typename TInputImage, typename TOutputImage>
void ChainMailDeformationImageFilter<TInputImage, TOutputImage>::ClearMeshes() {
  while (m_NumberOfMeshes > 0) {
    const std::string name = MeshName(--m_NumberOfMeshes);
    this->RemoveInput(name);
    this->RemoveOutput(name);
  }
}

template <typename TInputImage, typename TOutputImage>
PolyDataObject *
ChainMailDeformationImageFilter<TInputImage, TOutputImage>::GetMesh(unsigned int number) {
  if (number >= m_NumberOfMeshes) {
    itkExceptionMacro(<< "There is no mesh " << number << '.');
  }
  return static_cast<PolyDataObject *>(ProcessObject::GetOutput(MeshName(number)));
}

template <typename TInputImage, typename TOutputImage>
auto ChainMailDeformationImageFilter<TInputImage, TOutputImage>::GetDisplacementField()
    -> DisplacementFieldType * {
  if (!m_FieldWanted && m_Body) {
    HauberkCall call(m_Body->GetContext());
    FillField(call);
  }
  m_FieldWanted = true;
  return GetFieldOutput();
}

template <typename TInputImage, typename TOutputImage>
auto ChainMailDeformationImageFilter<TInputImage, TOutputImage>::GetTransform() -> TransformType * {
  this->Update();
  if (!m_Transform) {
    HauberkCall call(m_Body->GetContext(), *this);
    m_Transform = m_Body->MakeTransform(call);
  }
  return m_Transform;
}

template <typename TInputImage, typename TOutputImage>
DataObject::Pointer ChainMailDeformationImageFilter<TInputImage, TOutputImage>::MakeOutput(
    const ProcessObject::DataObjectIdentifierType &name) {
  if (name == FieldName) {
    return DisplacementFieldType::New().GetPointer();
  }
  if (name.rfind("Mesh", 0) == 0) {
    return PolyDataObject::New().GetPointer();
  }
  return Superclass::MakeOutput(name);
}

template <typename TInputImage, typename TOutputImage>
void ChainMailDeformationImageFilter<TInputImage, TOutputImage>::GenerateOutputRequestedRegion(
    DataObject *) {
  this->GetOutput()->SetRequestedRegionToLargestPossibleRegion();
  GetFieldOutput()->SetRequestedRegionToLargestPossibleRegion();
}

template <typename TInputImage, typename TOutputImage>
void ChainMailDeformationImageFilter<TInputImage, TOutputImage>::GenerateInputRequestedRegion() {
  for (const DataObject::Pointer &input : this->GetInputs()) {
    if (input) {
      input->SetRequestedRegionToLargestPossibleRegion();
    }
  }
}

template <typename TInputImage, typename TOutputImage>
void ChainMailDeformationImageFilter<TInputImage, TOutputImage>::FillField(HauberkCall &call) {
  DisplacementFieldType &field = *GetFieldOutput();
  hauberk::AllocateOutput(field, call.GetContext());
  float *vectors = field.GetBufferPointer()->GetDataPointer();
  call.Check(hb_body_displacement(m_Body->Get(), vectors, HB_MEMORY_HOST));
}

template <typename TInputImage, typename TOutputImage>
void ChainMailDeformationImageFilter<TInputImage, TOutputImage>::GenerateData() {
  m_Body.reset();
  m_Transform = nullptr;
  m_Report = {};
  HauberkCall call(GetContext(), *this);

  call.SetStage(0, 0);
  const auto materials = m_MaterialsJSON.empty()
                             ? ChainMailBody::PresetMaterials(call, m_Materials)
                             : ChainMailBody::ParseMaterials(call, m_MaterialsJSON);
  hb_body_options options = hb_body_defaults();
  options.materials = materials.get();
  hb_volume fixed{};
  if (const MaskImageType *mask = GetFixedMask()) {
    fixed = hauberk::VolumeOf(*mask);
    options.fixed = &fixed;
  }
  const hb_volume scan = hauberk::VolumeOf(*this->GetInput());
  call.SetStage(0, 0.2);
  auto body = std::make_unique<ChainMailBody>(call, scan, options);
  call.SetStage(0.2, 0.8);
  m_Report = body->Deform(call, m_Pulls, m_NumberOfSweeps);
  m_Body = std::move(body);

  call.SetStage(0.8, 1);
  hauberk::AllocateOutput(*this->GetOutput(), GetContext());
  m_Body->Resample(call, scan, m_Interpolation, hauberk::VolumeOf(*this->GetOutput()));
  call.SetStage(1, 1);
  if (m_FieldWanted) {
    FillField(call);
  }
  for (unsigned int number = 0; number < m_NumberOfMeshes; ++number) {
    const auto *rest = static_cast<PolyDataObject *>(ProcessObject::GetInput(MeshName(number)));
    m_Body->Carry(call, *rest->GetPolyData(), *GetMesh(number)->GetPolyData());
  }
}

template <typename TInputImage, typename TOutputImage>
void ChainMailDeformationImageFilter<TInputImage, TOutputImage>::PrintSelf(std::ostream &os,
                                                                           Indent indent) const {
  Superclass::PrintSelf(os, indent);
  os << indent << "Pulls: " << m_Pulls.size() << '\n';
  os << indent << "Materials: " << (m_MaterialsJSON.empty() ? m_Materials : m_MaterialsJSON)
     << '\n';
  os << indent << "NumberOfSweeps: " << m_NumberOfSweeps << '\n';
  os << indent << "Interpolation: " << (m_Interpolation == HB_LINEAR ? "linear" : "nearest")
     << '\n';
  os << indent << "NumberOfMeshes: " << m_NumberOfMeshes << '\n';
  os << indent << "Reached: " << GetReached() << '\n';
  os << indent << "Context: " << GetContext() << '\n';
}

} // namespace itk

#endif
