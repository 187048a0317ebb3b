#ifndef itkMarchingCubesImageToPolyDataFilter_h
#define itkMarchingCubesImageToPolyDataFilter_h

#include "itkHauberkVolume.h"
#include "itkPolyDataObject.h"
#include "itkProcessObject.h"

namespace itk {

/** \class MarchingCubesImageToPolyDataFilter
 * \brief The surface of a 3D image at one value, as a vtkPolyData in physical coordinates.
 *
 * Triangles share their points and face outward, under any direction matrix. The input may be an
 * Image or a HauberkDeviceImage.
 * \ingroup Hauberk */
template <typename TInputImage>
class ITK_TEMPLATE_EXPORT MarchingCubesImageToPolyDataFilter : public ProcessObject {
public:
  ITK_DISALLOW_COPY_AND_MOVE(MarchingCubesImageToPolyDataFilter);
  using Self = MarchingCubesImageToPolyDataFilter;
  using Superclass = ProcessObject;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using InputImageType = TInputImage;
  itkNewMacro(Self);
  itkTypeMacro(MarchingCubesImageToPolyDataFilter, ProcessObject);

  void SetInput(const TInputImage *image) { SetPrimaryInput(const_cast<TInputImage *>(image)); }
  const TInputImage *GetInput() const {
    return static_cast<const TInputImage *>(GetPrimaryInput());
  }

  PolyDataObject *GetOutput() { return static_cast<PolyDataObject *>(GetPrimaryOutput()); }
  vtkPolyData *GetPolyData() { return GetOutput()->GetPolyData(); }
  vtkAlgorithmOutput *GetOutputPort() { return GetOutput()->GetOutputPort(); }

  /** Inside means this value or more; NaN is outside. 0.5 by default, for masks. */
  itkSetMacro(IsoValue, double);
  itkGetConstMacro(IsoValue, double);

  /** Whether the mesh is capped half a voxel beyond the image's outermost centres. Default: on. */
  itkSetMacro(Closed, bool);
  itkGetConstMacro(Closed, bool);
  itkBooleanMacro(Closed);

  /** Whether points get unit normals. Default: on. */
  itkSetMacro(ComputeNormals, bool);
  itkGetConstMacro(ComputeNormals, bool);
  itkBooleanMacro(ComputeNormals);

  /** The shared context by default. */
  itkHauberkContextMacro();

protected:
  MarchingCubesImageToPolyDataFilter() {
    SetNumberOfRequiredInputs(1);
    SetNumberOfRequiredOutputs(1);
    SetPrimaryOutput(PolyDataObject::New());
  }
  ~MarchingCubesImageToPolyDataFilter() override = default;

  using Superclass::MakeOutput;
  using Superclass::SetInput;
  DataObjectPointer MakeOutput(DataObjectPointerArraySizeType) override {
    return PolyDataObject::New().GetPointer();
  }

  void GenerateData() override {
    hb_surface_options options = hb_surface_defaults();
    options.iso = m_IsoValue;
    options.open = !m_Closed;
    HauberkCall call(GetContext(), *this);
    hauberk::ExtractSurface(call, hauberk::VolumeOf(*GetInput()), options, m_ComputeNormals,
                            *GetPolyData());
  }

  void PrintSelf(std::ostream &os, Indent indent) const override {
    Superclass::PrintSelf(os, indent);
    os << indent << "IsoValue: " << m_IsoValue << '\n';
    os << indent << "Closed: " << (m_Closed ? "On" : "Off") << '\n';
    os << indent << "ComputeNormals: " << (m_ComputeNormals ? "On" : "Off") << '\n';
    os << indent << "Context: " << GetContext() << '\n';
  }

private:
  double m_IsoValue{hb_surface_defaults().iso};
  bool m_Closed{true};
  bool m_ComputeNormals{true};
  HauberkContext::Pointer m_Context;
};

} // namespace itk

#endif
