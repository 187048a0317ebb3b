#ifndef itkChainMailDeformationImageFilter_hxx
#define itkChainMailDeformationImageFilter_hxx

#include "itkChainMailDeformationImageFilter.h"

namespace itk {

template <typename TIn, typename TOut, typename TLabels>
ChainMailDeformationImageFilter<TIn, TOut, TLabels>::ChainMailDeformationImageFilter() {
  for (const char *name : {"Segmentation", "FixedMask", "CarvingMask"}) {
    this->AddOptionalInputName(name);
  }
  for (const char *name : {FieldName, StrainName, JacobianName, LabelsName}) {
    ProcessObject::SetOutput(name, Self::MakeOutput(std::string(name)));
  }
}

// Settings

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::SetDetachedLabels(
    const LabelListType &labels) {
  if (labels != m_DetachedLabels) {
    m_DetachedLabels = labels;
    Reset();
  }
}

template <typename TIn, typename TOut, typename TLabels>
hb_cut ChainMailDeformationImageFilter<TIn, TOut, TLabels>::MakeCut(const PointType &point,
                                                                    const VectorType &normal,
                                                                    double radius, bool deformed) {
  hb_cut cut = hb_cut_defaults();
  std::copy_n(point.Begin(), 3, cut.point);
  std::copy_n(normal.Begin(), 3, cut.normal);
  cut.radius = radius;
  cut.deformed = deformed;
  return cut;
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::AddCut(const PointType &point,
                                                                 const VectorType &normal,
                                                                 double radius) {
  m_Cuts.push_back(MakeCut(point, normal, radius, false));
  Reset();
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::ClearCuts() {
  if (!m_Cuts.empty()) {
    m_Cuts.clear();
    Reset();
  }
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::AppendPull(hb_pull pull,
                                                                     const VectorType &by) {
  std::copy_n(by.Begin(), 3, pull.by);
  m_Pulls.push_back(pull);
  Reset();
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::AddPull(const PointType &point,
                                                                  const VectorType &by,
                                                                  double radius) {
  hb_pull pull{};
  pull.kind = HB_PULL_POINT;
  std::copy_n(point.Begin(), 3, pull.point);
  pull.radius = radius;
  AppendPull(pull, by);
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::AddLabelPull(LabelType label,
                                                                       const VectorType &by) {
  hb_pull pull{};
  pull.kind = HB_PULL_LABEL;
  pull.label = label;
  AppendPull(pull, by);
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::AddPress(hb_side side, double depth) {
  hb_pull press{};
  press.kind = HB_PULL_PRESS;
  press.side = side;
  press.depth = depth;
  AppendPull(press, VectorType{});
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::ClearPulls() {
  if (!m_Pulls.empty()) {
    m_Pulls.clear();
    Reset();
  }
}

template <typename TIn, typename TOut, typename TLabels>
unsigned int
ChainMailDeformationImageFilter<TIn, TOut, TLabels>::AddMesh(const PolyDataObject *mesh) {
  if (mesh == nullptr) {
    itkExceptionMacro(<< "The mesh is null.");
  }
  const std::string name = MeshName(GetNumberOfMeshes());
  ProcessObject::SetInput(name, const_cast<PolyDataObject *>(mesh));
  ProcessObject::SetOutput(name, PolyDataObject::New());
  ProcessObject::SetOutput("Device" + name, HauberkDeviceMesh::New());
  m_Meshes.emplace_back();
  return GetNumberOfMeshes() - 1;
}

template <typename TIn, typename TOut, typename TLabels>
unsigned int ChainMailDeformationImageFilter<TIn, TOut, TLabels>::AddMesh(vtkPolyData *mesh) {
  PolyDataObject::Pointer holder;
  if (mesh != nullptr) {
    holder = PolyDataObject::New();
    holder->GetPolyData()->ShallowCopy(mesh);
  }
  return AddMesh(holder.GetPointer());
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::ClearMeshes() {
  while (!m_Meshes.empty()) {
    m_Meshes.pop_back();
    const std::string name = MeshName(GetNumberOfMeshes());
    this->RemoveInput(name);
    for (const std::string &output : {name, "Device" + name}) {
      this->RemoveOutput(output);
      m_Wanted.erase(output);
    }
  }
}

// The body

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::UpdateWhole(const DataObject *data) {
  if (auto *input = const_cast<DataObject *>(data)) {
    input->UpdateOutputInformation();
    input->SetRequestedRegionToLargestPossibleRegion();
    input->PropagateRequestedRegion();
    input->UpdateOutputData();
  }
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::UpdateTissueInputs() {
  this->VerifyPreconditions();
  UpdateWhole(this->GetInput());
  UpdateWhole(GetSegmentation());
  UpdateWhole(GetFixedMask());
  UpdateWhole(GetCarvingMask());
}

template <typename TIn, typename TOut, typename TLabels>
hb_volume
ChainMailDeformationImageFilter<TIn, TOut, TLabels>::VolumeOfMask(const MaskImageType *mask) const {
  if (mask == nullptr) {
    itkExceptionMacro(<< "The mask is null.");
  }
  UpdateWhole(mask);
  return hauberk::VolumeOf(*mask);
}

template <typename TIn, typename TOut, typename TLabels>
hb_volume ChainMailDeformationImageFilter<TIn, TOut, TLabels>::VolumeOfSegmentation() const {
  if (GetSegmentation() == nullptr) {
    itkExceptionMacro(<< "Labels need a segmentation: call SetSegmentation().");
  }
  return hauberk::VolumeOf(*GetSegmentation());
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::UpdateBody(HauberkCall &call) {
  const std::array times{TimeOf(this->GetInput()), TimeOf(GetSegmentation()),
                         TimeOf(GetFixedMask())};
  const auto settings = std::tie(times, m_Materials, m_MaterialsJSON, m_ElementSize);
  if (m_Body && m_Body->GetContext() == GetContext() && m_BodySettings == settings) {
    return;
  }
  m_Meshes = std::vector<Mesh>(m_Meshes.size());
  m_Scan.reset();
  m_Labels.reset();
  m_ShapeSettings.reset();
  m_Body.reset();

  call.SetStage(0, 0);
  const auto materials = m_MaterialsJSON.empty() ? Body::PresetMaterials(call, m_Materials)
                                                 : Body::ParseMaterials(call, m_MaterialsJSON);
  const hb_volume labels = GetSegmentation() ? VolumeOfSegmentation() : hb_volume{};
  const hb_volume fixed = GetFixedMask() ? hauberk::VolumeOf(*GetFixedMask()) : hb_volume{};
  hb_body_options options = hb_body_defaults();
  options.segmentation = GetSegmentation() ? &labels : nullptr;
  options.fixed = GetFixedMask() ? &fixed : nullptr;
  options.element_size = m_ElementSize;
  call.SetStage(0, 0.2);
  m_Body = std::make_unique<Body>(call, hauberk::VolumeOf(*this->GetInput()), materials, options);
  m_BodySettings = settings;
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::UpdateShape(HauberkCall &call) {
  UpdateBody(call);
  const std::pair settings(TimeOf(GetCarvingMask()), m_NumberOfSweeps);
  if (m_ShapeSettings == settings) {
    return;
  }
  m_ShapeSettings.reset();
  m_Transform = nullptr;
  m_Report = {};
  call.SetStage(0.2, 0.2);
  m_Body->Reset(call);
  if (!m_DetachedLabels.empty()) {
    m_Body->Detach(call, VolumeOfSegmentation(), m_DetachedLabels);
  }
  for (const hb_cut &cut : m_Cuts) {
    m_Body->Cut(call, cut);
  }
  if (const MaskImageType *mask = GetCarvingMask()) {
    m_Body->Carve(call, hauberk::VolumeOf(*mask));
  }
  call.SetStage(0.2, 0.8);
  const hb_volume labels = GetSegmentation() ? VolumeOfSegmentation() : hb_volume{};
  m_Report = m_Body->Deform(call, m_Pulls, m_NumberOfSweeps, GetSegmentation() ? &labels : nullptr);
  m_ShapeSettings = settings;
}

template <typename TIn, typename TOut, typename TLabels>
template <typename TWork>
auto ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Ask(TWork work) {
  UpdateTissueInputs();
  this->SetAbortGenerateData(false);
  HauberkCall call(GetContext(), *this);
  UpdateShape(call);
  call.SetStage(0, 1);
  return work(call);
}

template <typename TIn, typename TOut, typename TLabels>
template <typename TWork>
auto ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Act(TWork work) {
  return Ask([&](HauberkCall &call) {
    m_Transform = nullptr; // first, as work that is aborted may have moved tissue
    this->Modified();
    return work(call);
  });
}

template <typename TIn, typename TOut, typename TLabels>
const hb_deform_report &ChainMailDeformationImageFilter<TIn, TOut, TLabels>::GetReport() {
  Ask([](HauberkCall &) {});
  return m_Report;
}

// Actions

template <typename TIn, typename TOut, typename TLabels>
auto ChainMailDeformationImageFilter<TIn, TOut, TLabels>::GrabHandle(HauberkCall &call,
                                                                     const hb_handle &handle)
    -> HandleIdentifier {
  HandleIdentifier number = 0;
  call.Check(hb_body_grab(m_Body->Get(), &handle, &number));
  return number;
}

template <typename TIn, typename TOut, typename TLabels>
auto ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Grab(const PointType &point,
                                                               double radius) -> HandleIdentifier {
  hb_handle handle = hb_handle_defaults();
  std::copy_n(point.Begin(), 3, handle.point);
  handle.radius = radius;
  return Ask([&](HauberkCall &call) { return GrabHandle(call, handle); });
}

template <typename TIn, typename TOut, typename TLabels>
auto ChainMailDeformationImageFilter<TIn, TOut, TLabels>::GrabLabel(LabelType label)
    -> HandleIdentifier {
  if (label == 0) {
    itkExceptionMacro(<< "Label 0 is the background, which cannot be grabbed.");
  }
  return Ask([&](HauberkCall &call) {
    const hb_volume labels = VolumeOfSegmentation();
    hb_handle handle = hb_handle_defaults();
    handle.mask = &labels;
    handle.label = label;
    return GrabHandle(call, handle);
  });
}

template <typename TIn, typename TOut, typename TLabels>
auto ChainMailDeformationImageFilter<TIn, TOut, TLabels>::GrabMask(const MaskImageType *mask)
    -> HandleIdentifier {
  const hb_volume volume = VolumeOfMask(mask);
  hb_handle handle = hb_handle_defaults();
  handle.mask = &volume;
  return Ask([&](HauberkCall &call) { return GrabHandle(call, handle); });
}

template <typename TIn, typename TOut, typename TLabels>
double ChainMailDeformationImageFilter<TIn, TOut, TLabels>::DragHandles(const MoveType *moves,
                                                                        size_t count) {
  if (count > HB_MAX_HANDLES) {
    itkExceptionMacro(<< "A drag moves at most " << HB_MAX_HANDLES << " handles.");
  }
  hb_move plain[HB_MAX_HANDLES];
  std::transform(moves, moves + count, plain, [](const MoveType &move) {
    return hb_move{move.handle, {move.by[0], move.by[1], move.by[2]}};
  });
  Act([&](HauberkCall &call) {
    call.Check(hb_body_drag(m_Body->Get(), plain, static_cast<int>(count), &m_Report.reach));
  });
  return m_Report.reach.reached;
}

template <typename TIn, typename TOut, typename TLabels>
double ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Drag(HandleIdentifier handle,
                                                                 const VectorType &by) {
  const MoveType move{handle, by};
  return DragHandles(&move, 1);
}

template <typename TIn, typename TOut, typename TLabels>
double
ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Drag(const std::vector<MoveType> &moves) {
  return DragHandles(moves.data(), moves.size());
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Relax(int sweeps) {
  Act([&](HauberkCall &call) { call.Check(hb_body_relax(m_Body->Get(), sweeps)); });
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Settle() {
  Act([&](HauberkCall &call) { call.Check(hb_body_settle(m_Body->Get())); });
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Release(HandleIdentifier handle) {
  Ask([&](HauberkCall &call) { call.Check(hb_body_release(m_Body->Get(), handle)); });
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Commit() {
  Act([&](HauberkCall &call) { call.Check(hb_body_commit(m_Body->Get())); });
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Cut(const PointType &point,
                                                              const VectorType &normal,
                                                              double radius) {
  Act([&](HauberkCall &call) { m_Body->Cut(call, MakeCut(point, normal, radius, false)); });
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::CutDeformed(const PointType &point,
                                                                      const VectorType &normal,
                                                                      double radius) {
  Act([&](HauberkCall &call) { m_Body->Cut(call, MakeCut(point, normal, radius, true)); });
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Detach(const LabelListType &labels) {
  Act([&](HauberkCall &call) { m_Body->Detach(call, VolumeOfSegmentation(), labels); });
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Carve(const MaskImageType *mask) {
  const hb_volume volume = VolumeOfMask(mask);
  Act([&](HauberkCall &call) { m_Body->Carve(call, volume); });
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Reset() {
  m_ShapeSettings.reset();
  this->Modified();
}

// Questions

template <typename TIn, typename TOut, typename TLabels>
auto ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Locate(const PointType &point)
    -> PointType {
  PointType inScan;
  Ask([&](HauberkCall &call) {
    call.Check(hb_body_locate(m_Body->Get(), point.GetDataPointer(), inScan.GetDataPointer()));
  });
  return inScan;
}

template <typename TIn, typename TOut, typename TLabels>
auto ChainMailDeformationImageFilter<TIn, TOut, TLabels>::CarryPoint(const PointType &point)
    -> PointType {
  const Point<float, 3> rounded(point);
  Point<float, 3> moved = rounded;
  const hb_mesh mesh{moved.GetDataPointer(), nullptr, nullptr, HB_INT32, HB_MEMORY_HOST, 1, 0};
  Ask([&](HauberkCall &call) { call.Check(hb_body_carry(m_Body->Get(), &mesh, &mesh)); });
  return point + VectorType(moved - rounded);
}

template <typename TIn, typename TOut, typename TLabels>
auto ChainMailDeformationImageFilter<TIn, TOut, TLabels>::GetTransform() -> TransformType * {
  Ask([&](HauberkCall &call) {
    if (!m_Transform) {
      m_Transform = m_Body->MakeTransform(call);
    }
  });
  return m_Transform;
}

template <typename TIn, typename TOut, typename TLabels>
std::vector<hb_label_volume>
ChainMailDeformationImageFilter<TIn, TOut, TLabels>::ComputeLabelVolumes() {
  return Ask(
      [&](HauberkCall &call) { return m_Body->MeasureLabels(call, VolumeOfSegmentation()); });
}

template <typename TIn, typename TOut, typename TLabels>
vtkSmartPointer<vtkUnstructuredGrid>
ChainMailDeformationImageFilter<TIn, TOut, TLabels>::ComputeHexahedra() {
  return Ask([&](HauberkCall &call) { return m_Body->MakeHexahedra(call); });
}

// The pipeline

template <typename TIn, typename TOut, typename TLabels>
template <typename TOutput>
TOutput *ChainMailDeformationImageFilter<TIn, TOut, TLabels>::Want(const std::string &name) {
  auto *output = OutputNamed<TOutput>(name);
  if (output == nullptr) {
    itkExceptionMacro(<< "There is no output " << name << '.');
  }
  if (m_Wanted.count(name) == 0 && m_LastUpdate.GetMTime() > this->GetMTime()) {
    output->Update(); // as if the last update had filled it
  }
  m_Wanted.insert(name);
  return output;
}

template <typename TIn, typename TOut, typename TLabels>
DataObject::Pointer ChainMailDeformationImageFilter<TIn, TOut, TLabels>::MakeOutput(
    const ProcessObject::DataObjectIdentifierType &name) {
  if (name == FieldName) {
    return DisplacementFieldType::New().GetPointer();
  }
  if (name == StrainName) {
    return StrainImageType::New().GetPointer();
  }
  if (name == JacobianName) {
    return JacobianImageType::New().GetPointer();
  }
  if (name == LabelsName) {
    return LabelImageType::New().GetPointer();
  }
  if (name.rfind("Mesh", 0) == 0) {
    return PolyDataObject::New().GetPointer();
  }
  if (name.rfind("DeviceMesh", 0) == 0) {
    return HauberkDeviceMesh::New().GetPointer();
  }
  return Superclass::MakeOutput(name);
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::GenerateOutputInformation() {
  const TIn *scan = this->GetInput();
  this->GetOutput()->CopyInformation(scan);
  const DataObject *labels = GetSegmentation();
  ProcessObject::GetOutput(LabelsName)->CopyInformation(labels != nullptr ? labels : scan);
  if (m_ElementSize != 0) { // the body chooses its lattice
    UpdateTissueInputs();
    HauberkCall call(GetContext());
    UpdateBody(call);
  }
  for (const char *name : {FieldName, StrainName, JacobianName}) {
    auto &image = *OutputNamed<ImageBase<3>>(name);
    if (m_ElementSize == 0) {
      image.CopyInformation(scan);
    } else {
      const auto buffered = image.GetBufferedRegion();
      hauberk::PlaceOnGrid(image, hb_body_grid(m_Body->Get()));
      image.SetBufferedRegion(buffered);
    }
  }
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::GenerateOutputRequestedRegion(
    DataObject *) {
  for (const DataObject::Pointer &output : this->GetOutputs()) {
    output->SetRequestedRegionToLargestPossibleRegion();
  }
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::GenerateInputRequestedRegion() {
  for (const DataObject::Pointer &input : this->GetInputs()) {
    if (input) {
      input->SetRequestedRegionToLargestPossibleRegion();
    }
  }
}

// Inputs are never released either: making them again would start the body again.
template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::UpdateOutputData(DataObject *output) {
  if (this->m_Updating) {
    return;
  }
  this->m_Updating = true;
  try {
    for (const DataObject::Pointer &input : this->GetInputs()) {
      if (input) {
        input->PropagateRequestedRegion();
        input->UpdateOutputData();
      }
    }
    m_Requested = output;
    this->SetAbortGenerateData(false);
    this->InvokeEvent(StartEvent());
    this->GenerateData();
    this->InvokeEvent(EndEvent());
  } catch (const ProcessAborted &) {
    this->InvokeEvent(AbortEvent());
    this->ResetPipeline();
    throw;
  } catch (...) {
    this->ResetPipeline();
    throw;
  }
  m_LastUpdate.Modified();
  this->m_Updating = false;
}

template <typename TIn, typename TOut, typename TLabels>
bool ChainMailDeformationImageFilter<TIn, TOut, TLabels>::IsDue(const std::string &name) {
  const DataObject *output = ProcessObject::GetOutput(name);
  if (name == LabelsName && GetSegmentation() == nullptr) {
    return output == m_Requested;
  }
  const bool stale =
      output->GetUpdateMTime() < output->GetPipelineMTime() || output->GetDataReleased();
  return output == m_Requested ||
         (m_Requested == this->GetOutput() && stale && m_Wanted.count(name) != 0);
}

template <typename TIn, typename TOut, typename TLabels>
template <typename TImage, typename TFill>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::FillImage(const std::string &name,
                                                                    TFill fill) {
  if (IsDue(name)) {
    TImage &image = *OutputNamed<TImage>(name);
    hauberk::AllocateOutput(image, GetContext());
    fill(image);
    image.DataHasBeenGenerated();
  }
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::FillMeshes(HauberkCall &call,
                                                                     unsigned int number) {
  const std::string name = MeshName(number);
  const auto carried = [&]() -> hauberk::CarriedMesh & {
    const auto *rest = static_cast<const PolyDataObject *>(ProcessObject::GetInput(name));
    Mesh &mesh = m_Meshes[number];
    if (!mesh.carried || mesh.time != rest->GetMTime()) {
      mesh.carried = std::make_unique<hauberk::CarriedMesh>(*m_Body, *rest->GetPolyData());
      mesh.time = rest->GetMTime();
    }
    return *mesh.carried;
  };
  if (IsDue(name)) {
    auto &output = *OutputNamed<PolyDataObject>(name);
    carried().Update(call, *output.GetPolyData());
    output.DataHasBeenGenerated();
  }
  if (IsDue("Device" + name)) {
    auto &output = *OutputNamed<HauberkDeviceMesh>("Device" + name);
    carried().Update(call, output);
    output.DataHasBeenGenerated();
  }
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::GenerateData() {
  HauberkCall call(GetContext(), *this);
  UpdateShape(call);
  hb_body *body = m_Body->Get();

  call.SetStage(0.8, 0.8);
  for (unsigned int number = 0; number < GetNumberOfMeshes(); ++number) {
    FillMeshes(call, number);
  }
  FillImage<DisplacementFieldType>(FieldName, [&](auto &image) {
    call.Check(
        hb_body_displacement(body, image.GetBufferPointer()->GetDataPointer(), HB_MEMORY_HOST));
  });
  FillImage<StrainImageType>(StrainName, [&](auto &image) {
    call.Check(hb_body_strain(body, image.GetBufferPointer()->GetDataPointer(), HB_MEMORY_HOST));
  });
  FillImage<JacobianImageType>(JacobianName, [&](auto &image) {
    call.Check(hb_body_jacobian(body, image.GetBufferPointer(), HB_MEMORY_HOST));
  });
  FillImage<LabelImageType>(LabelsName, [&](auto &image) {
    if (!m_Labels) {
      m_Labels = m_Body->MakeSource(VolumeOfSegmentation());
      m_Labels->background = 0;
    }
    m_Body->Resample(call, *m_Labels, HB_NEAREST, hauberk::VolumeOf(image));
  });

  // Last, so that after a failure above, the next Update() still has work to do.
  call.SetStage(0.8, 1);
  FillImage<TOut>(this->GetPrimaryOutputName(), [&](auto &image) {
    if (!m_Scan) {
      m_Scan = m_Body->MakeSource(hauberk::VolumeOf(*this->GetInput()));
    }
    m_Body->Resample(call, *m_Scan, m_Interpolation, hauberk::VolumeOf(image));
  });
  if (this->GetProgress() < 1) {
    this->UpdateProgress(1);
  }
}

template <typename TIn, typename TOut, typename TLabels>
void ChainMailDeformationImageFilter<TIn, TOut, TLabels>::PrintSelf(std::ostream &os,
                                                                    Indent indent) const {
  Superclass::PrintSelf(os, indent);
  os << indent << "Materials: " << (m_MaterialsJSON.empty() ? m_Materials : m_MaterialsJSON)
     << '\n';
  os << indent << "ElementSize: " << m_ElementSize << '\n';
  os << indent << "DetachedLabels:";
  for (const LabelType label : m_DetachedLabels) {
    os << ' ' << label;
  }
  os << '\n' << indent << "Cuts: " << m_Cuts.size() << '\n';
  os << indent << "Pulls: " << m_Pulls.size() << '\n';
  os << indent << "NumberOfSweeps: "
     << (m_NumberOfSweeps == HB_SETTLE ? "settle" : std::to_string(m_NumberOfSweeps)) << '\n';
  os << indent << "Interpolation: " << (m_Interpolation == HB_LINEAR ? "linear" : "nearest")
     << '\n';
  os << indent << "NumberOfMeshes: " << GetNumberOfMeshes() << '\n';
  os << indent << "Reached: " << m_Report.reach.reached << '\n';
  os << indent << "Context: " << GetContext() << '\n';
}

} // namespace itk

#endif
