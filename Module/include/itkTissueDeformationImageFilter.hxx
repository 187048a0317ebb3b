#ifndef itkTissueDeformationImageFilter_hxx
#define itkTissueDeformationImageFilter_hxx

#include "itkTissueDeformationImageFilter.h"

namespace itk {

template <typename TIn, typename TOut, typename TLabels, typename TControls>
TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::TissueDeformationImageFilter()
    : TControls(static_cast<ProcessObject &>(*this)) {
  for (const char *name : {"Segmentation", "FixedMask", "CarvingMask"}) {
    this->AddOptionalInputName(name);
  }
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
void TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::ForgetBody() {
  m_Meshes = std::vector<Mesh>(m_Meshes.size());
  m_Scan.reset();
  m_Labels.reset();
}

// Further outputs

template <typename TIn, typename TOut, typename TLabels, typename TControls>
template <typename TOutput, typename TFill>
TOutput *TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::GetSide(
    const std::string &name, std::function<void(DataObject &)> inform, TFill fill) {
  hauberk::SideSource::Pointer &side = m_Sides[name];
  if (!side) {
    const auto make = [] { return DataObject::Pointer(TOutput::New().GetPointer()); };
    const auto generate = [this, fill](DataObject &output) {
      this->Ask(
          [&](HauberkCall &call, Body &body) { fill(call, body, static_cast<TOutput &>(output)); },
          Deforming, 1);
      m_LastUpdate.Modified();
    };
    side = hauberk::SideSource::New(*this, {make, std::move(inform), generate});
    if (m_LastUpdate.GetMTime() > this->GetMTime()) {
      side->Update(); // as if the last update had filled it
    }
  }
  return static_cast<TOutput *>(side->GetData());
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
template <typename TField>
TField *TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::GetField(const char *name,
                                                                              FieldWriter write) {
  const auto inform = [this](DataObject &field) {
    this->Ask([&](HauberkCall &, Body &body) {
      hauberk::InformOfGrid(static_cast<TField &>(field), hb_body_field_grid(body.Get()),
                            *this->GetInput());
    });
  };
  return GetSide<TField>(name, inform, [this, write](HauberkCall &call, Body &body, TField &field) {
    hauberk::AllocateOutput(field, GetContext());
    call.Check(
        write(body.Get(), reinterpret_cast<float *>(field.GetBufferPointer()), HB_MEMORY_HOST));
  });
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
auto TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::LabelSource(const Body &body)
    -> const Body::Source & {
  if (!m_Labels) {
    hb_resample_options options = hb_resample_defaults();
    options.interpolation = HB_NEAREST;
    options.background = 0;
    m_Labels = body.MakeSource(this->FetchSegmentation(), options);
  } else if (!m_Labels->copy) { // the voxels may have been released, and made again elsewhere
    m_Labels->volume = this->FetchSegmentation();
  }
  m_Labels->options.keep_grid = m_KeepGrid;
  return *m_Labels;
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
auto TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::GetDeformedSegmentation()
    -> LabelImageType * {
  const auto inform = [this](DataObject &labels) {
    this->Ask(
        [&](HauberkCall &call, Body &body) {
          const hb_grid grid = body.FindOutputGrid(call, LabelSource(body));
          hauberk::InformOfGrid(static_cast<TLabels &>(labels), grid, *GetSegmentation());
        },
        Deforming, Deforming);
  };
  return GetSide<TLabels>(LabelsName, inform,
                          [this](HauberkCall &call, Body &body, TLabels &labels) {
                            hauberk::AllocateOutput(labels, GetContext());
                            body.Resample(call, LabelSource(body), hauberk::VolumeOf(labels));
                          });
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
unsigned int
TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::AddMesh(const PolyDataObject *mesh) {
  if (mesh == nullptr) {
    itkExceptionMacro(<< "The mesh is null.");
  }
  ProcessObject::SetInput(MeshName(GetNumberOfMeshes()), const_cast<PolyDataObject *>(mesh));
  m_Meshes.emplace_back();
  return GetNumberOfMeshes() - 1;
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
unsigned int
TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::AddMesh(vtkPolyData *mesh) {
  PolyDataObject::Pointer holder;
  if (mesh != nullptr) {
    holder = PolyDataObject::New();
    holder->GetPolyData()->ShallowCopy(mesh);
  }
  return AddMesh(holder.GetPointer());
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
void TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::ClearMeshes() {
  while (!m_Meshes.empty()) {
    m_Meshes.pop_back();
    const std::string name = MeshName(GetNumberOfMeshes());
    this->RemoveInput(name);
    m_Sides.erase(name);
    m_Sides.erase("Device" + name);
  }
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
template <typename TMesh>
TMesh *
TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::GetCarried(const std::string &prefix,
                                                                        unsigned int number) {
  if (number >= GetNumberOfMeshes()) {
    itkExceptionMacro(<< "There is no mesh " << number << '.');
  }
  const auto fill = [this, number](HauberkCall &call, Body &body, TMesh &moved) {
    const auto *rest =
        static_cast<const PolyDataObject *>(ProcessObject::GetInput(MeshName(number)));
    Mesh &mesh = m_Meshes[number];
    if (!mesh.carried || mesh.time != hauberk::ContentTime(rest)) {
      hauberk::UpdateWhole(rest);
      mesh.carried = std::make_unique<hauberk::CarriedMesh>(body, *rest->GetPolyData());
      mesh.time = hauberk::ContentTime(rest);
    }
    if constexpr (std::is_same_v<TMesh, PolyDataObject>) {
      mesh.carried->Update(call, *moved.GetPolyData());
    } else {
      mesh.carried->Update(call, moved);
    }
  };
  return GetSide<TMesh>(prefix + MeshName(number), {}, fill);
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
PolyDataObject *
TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::GetMesh(unsigned int number) {
  return GetCarried<PolyDataObject>("", number);
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
HauberkDeviceMesh *
TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::GetDeviceMesh(unsigned int number) {
  return GetCarried<HauberkDeviceMesh>("Device", number);
}

// The deformed scan

template <typename TIn, typename TOut, typename TLabels, typename TControls>
auto TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::ScanSource(const Body &body)
    -> const Body::Source & {
  if (!m_Scan || m_ScanInterpolation != m_Interpolation) {
    hb_resample_options options = hb_resample_defaults();
    options.interpolation = m_ScanInterpolation = m_Interpolation;
    m_Scan.reset();
    m_Scan = body.MakeSource(this->FetchScan(), options);
  } else if (!m_Scan->copy) {
    m_Scan->volume = this->FetchScan();
  }
  m_Scan->options.keep_grid = m_KeepGrid;
  return *m_Scan;
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
void TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::GenerateOutputInformation() {
  try {
    this->Ask(
        [&](HauberkCall &call, Body &body) {
          const hb_grid grid = FindOutputGrid(call, body);
          hauberk::InformOfGrid(*this->GetOutput(), grid, *this->GetInput());
        },
        Deforming, Deforming);
  } catch (const ProcessAborted &) {
    this->InvokeEvent(AbortEvent());
    throw;
  }
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
void TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::GenerateInputRequestedRegion() {
  hauberk::RequestWholeInputs(*this);
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
void TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::GenerateData() {
  this->Ask(
      [&](HauberkCall &call, Body &body) {
        this->UpdateProgress(Deforming);
        for (const auto &[name, side] : m_Sides) {
          if (name != LabelsName || GetSegmentation() != nullptr) {
            side->Update();
          }
        }
        hauberk::AllocateOutput(*this->GetOutput(), GetContext());
        body.Resample(call, ScanSource(body), hauberk::VolumeOf(*this->GetOutput()));
      },
      Deforming, 1);
  m_LastUpdate.Modified();
}

template <typename TIn, typename TOut, typename TLabels, typename TControls>
void TissueDeformationImageFilter<TIn, TOut, TLabels, TControls>::PrintSelf(std::ostream &os,
                                                                            Indent indent) const {
  Superclass::PrintSelf(os, indent);
  this->PrintControls(os, indent);
  this->PrintModel(os, indent);
  static const char *const interpolations[] = {"linear", "nearest", "auto"};
  os << indent << "Interpolation: " << interpolations[m_Interpolation] << '\n';
  os << indent << "KeepGrid: " << (m_KeepGrid ? "On" : "Off") << '\n';
  os << indent << "NumberOfMeshes: " << GetNumberOfMeshes() << '\n';
  os << indent << "Context: " << GetContext() << '\n';
}

} // namespace itk

#endif
