#ifndef itkMarchingCubesImageToPolyDataFilter_h
#define itkMarchingCubesImageToPolyDataFilter_h

#include "itkHauberkMending.h"
#include "itkMesh.h"
#include "itkPolyDataObject.h"
#include "itkProcessObject.h"
#include "itkTriangleCell.h"

#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkIdList.h>
#include <vtkNew.h>

namespace itk {

/** \class MarchingCubesImageToPolyDataFilter
 * \brief A 3D image's surface at one value, or its labels', as a vtkPolyData in physical space.
 *
 * Triangles share their points and face outward, under any direction matrix. The input may be an
 * Image or a HauberkDeviceImage. The inside is confined, closed and thickened; then the largest
 * piece is kept, and the mesh is smoothed and decimated. None of these happens by default.
 * \ingroup Hauberk */
template <typename TInputImage, typename TOutputMesh = Mesh<float, 3>>
class ITK_TEMPLATE_EXPORT MarchingCubesImageToPolyDataFilter
    : public hauberk::Mending<ProcessObject> {
public:
  ITK_DISALLOW_COPY_AND_MOVE(MarchingCubesImageToPolyDataFilter);
  using Self = MarchingCubesImageToPolyDataFilter;
  using Superclass = hauberk::Mending<ProcessObject>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using InputImageType = TInputImage;
  using OutputMeshType = TOutputMesh;
  using LabelListType = std::vector<int64_t>;
  using PartListType = std::vector<hb_part>;
  itkNewMacro(Self);
  const char *GetNameOfClass() const override { return "MarchingCubesImageToPolyDataFilter"; }

  void SetInput(const TInputImage *image) { SetPrimaryInput(const_cast<TInputImage *>(image)); }
  const TInputImage *GetInput() const {
    return static_cast<const TInputImage *>(GetPrimaryInput());
  }

  PolyDataObject *GetOutput() { return static_cast<PolyDataObject *>(GetPrimaryOutput()); }
  vtkPolyData *GetPolyData() { return GetOutput()->GetPolyData(); }
  vtkAlgorithmOutput *GetOutputPort() { return GetOutput()->GetOutputPort(); }

  /** The same triangles as an ITK mesh, with labels as cell data. It is a second output, which
   * exists, and is filled by each update, only from the first call on. */
  TOutputMesh *GetMesh() {
    if (m_FillMesh == nullptr) {
      m_NewMesh = []() -> DataObjectPointer { return TOutputMesh::New().GetPointer(); };
      m_FillMesh = &FillMesh;
      SetNthOutput(1, m_NewMesh());
      FillMesh(*GetPolyData(), *Superclass::GetOutput(1));
    }
    return static_cast<TOutputMesh *>(Superclass::GetOutput(1));
  }

  /** Where each label's points and triangles lie in the last update's mesh, in rising order of
   * label. An iso-surface is one part, with the label 0. */
  itkGetConstReferenceMacro(Parts, PartListType);

  /** Inside means this value or more; NaN is outside. 0.5 by default, for masks. */
  itkSetMacro(IsoValue, double);
  itkGetConstMacro(IsoValue, double);

  /** Whether each label is meshed, as its own mask would be, in place of the iso value. The mesh
   * then has the cell scalars `Label`. Default: off. */
  itkSetMacro(UseLabels, bool);
  itkGetConstMacro(UseLabels, bool);
  itkBooleanMacro(UseLabels);

  /** The labels to mesh; none, the default, means all. Setting them turns UseLabels on. */
  void SetLabels(const LabelListType &labels) {
    UseLabelsOn();
    if (labels != m_Labels) {
      m_Labels = labels;
      Modified();
    }
  }
  itkGetConstReferenceMacro(Labels, LabelListType);

  /** Whether only each part's connected piece of largest volume is kept. Default: off. */
  itkSetMacro(KeepLargestPiece, bool);
  itkGetConstMacro(KeepLargestPiece, bool);
  itkBooleanMacro(KeepLargestPiece);

  /** 3D Slicer's smoothing factor, from 0 (none, the default) to 1. */
  itkSetMacro(SmoothingFactor, double);
  itkGetConstMacro(SmoothingFactor, double);

  /** Whether labels that touch keep their shared walls under smoothing and decimation. Default:
   * off. */
  itkSetMacro(JointSmoothing, bool);
  itkGetConstMacro(JointSmoothing, bool);
  itkBooleanMacro(JointSmoothing);

  /** Whether smoothing leaves each connected piece nine tenths of its volume or more. Off gives 3D
   * Slicer's result. Default: on. */
  itkSetMacro(KeepVolume, bool);
  itkGetConstMacro(KeepVolume, bool);
  itkBooleanMacro(KeepVolume);

  /** The share of each part's triangles to remove, from 0 (the default) to 1. */
  itkSetMacro(DecimationFactor, double);
  itkGetConstMacro(DecimationFactor, double);

  /** The most triangles that the whole mesh may have; 0, the default, for no limit. */
  itkSetMacro(TriangleBudget, int64_t);
  itkGetConstMacro(TriangleBudget, int64_t);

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
  DataObjectPointer MakeOutput(DataObjectPointerArraySizeType index) override {
    if (index == 1 && m_NewMesh != nullptr) {
      return m_NewMesh();
    }
    return PolyDataObject::New().GetPointer();
  }

  /** A mesh takes no information from an image, and is always made whole. */
  void GenerateOutputInformation() override {}
  void GenerateOutputRequestedRegion(DataObject *) override {}

  void GenerateData() override {
    hb_surface_options options = hb_surface_defaults();
    options.iso = m_IsoValue;
    options.open = !m_Closed;
    options.by_label = m_UseLabels;
    options.labels = m_Labels.data();
    options.label_count = static_cast<int64_t>(m_Labels.size());
    PutMending(options);
    hb_finish_options finish = hb_finish_defaults();
    finish.largest = m_KeepLargestPiece;
    finish.smooth = m_SmoothingFactor;
    finish.joint = m_JointSmoothing;
    finish.keep_volume = m_KeepVolume;
    finish.decimate = m_DecimationFactor;
    finish.triangles = m_TriangleBudget;

    m_Parts.clear();
    HauberkCall call(GetContext(), *this);
    const double counting =
        finish.smooth > 0 || finish.decimate > 0 || finish.triangles > 0 ? 0.1 : 0.5;
    call.SetStage(0, counting);
    hauberk::SurfaceMaker surface(call, hauberk::VolumeOf(*GetInput()), options);
    call.SetStage(counting, 1);
    surface.Write(call, finish, m_ComputeNormals);
    surface.Deliver(*GetPolyData());
    m_Parts = surface.GetParts();
    if (m_FillMesh != nullptr) {
      m_FillMesh(*GetPolyData(), *Superclass::GetOutput(1));
    }
  }

  void PrintSelf(std::ostream &os, Indent indent) const override {
    Superclass::PrintSelf(os, indent);
    os << indent << "IsoValue: " << m_IsoValue << '\n';
    os << indent << "UseLabels: " << (m_UseLabels ? "On" : "Off") << '\n';
    os << indent << "Labels:" << (m_Labels.empty() ? " all" : "");
    for (const int64_t label : m_Labels) {
      os << ' ' << label;
    }
    os << '\n';
    os << indent << "KeepLargestPiece: " << (m_KeepLargestPiece ? "On" : "Off") << '\n';
    os << indent << "SmoothingFactor: " << m_SmoothingFactor << '\n';
    os << indent << "JointSmoothing: " << (m_JointSmoothing ? "On" : "Off") << '\n';
    os << indent << "KeepVolume: " << (m_KeepVolume ? "On" : "Off") << '\n';
    os << indent << "DecimationFactor: " << m_DecimationFactor << '\n';
    os << indent << "TriangleBudget: " << m_TriangleBudget << '\n';
    os << indent << "Closed: " << (m_Closed ? "On" : "Off") << '\n';
    os << indent << "ComputeNormals: " << (m_ComputeNormals ? "On" : "Off") << '\n';
    os << indent << "Context: " << GetContext() << '\n';
  }

private:
  static void FillMesh(vtkPolyData &polyData, DataObject &output) {
    auto &mesh = static_cast<TOutputMesh &>(output);
    mesh.Initialize();
    const auto points = TOutputMesh::PointsContainer::New();
    for (vtkIdType number = 0; number < polyData.GetNumberOfPoints(); ++number) {
      Point<double, 3> point;
      polyData.GetPoint(number, point.GetDataPointer());
      points->CreateElementAt(number).CastFrom(point);
    }
    mesh.SetPoints(points);
    mesh.SetCells(TOutputMesh::CellsContainer::New());
    vtkDataArray *labels = polyData.GetCellData()->GetArray("Label");
    vtkNew<vtkIdList> corners;
    for (vtkIdType number = 0; number < polyData.GetNumberOfPolys(); ++number) {
      polyData.GetPolys()->GetCellAtId(number, corners);
      typename TOutputMesh::CellAutoPointer triangle;
      triangle.TakeOwnership(new TriangleCell<typename TOutputMesh::CellType>);
      for (int corner = 0; corner < 3; ++corner) {
        triangle->SetPointId(corner, corners->GetId(corner));
      }
      mesh.SetCell(number, triangle);
      if (labels != nullptr) {
        using LabelType = typename TOutputMesh::CellPixelType;
        mesh.SetCellData(number, static_cast<LabelType>(labels->GetComponent(number, 0)));
      }
    }
    mesh.SetRequestedRegionToLargestPossibleRegion();
    mesh.SetBufferedRegion(mesh.GetRequestedRegion());
  }

  double m_IsoValue{hb_surface_defaults().iso};
  bool m_UseLabels{false};
  LabelListType m_Labels;
  bool m_KeepLargestPiece{false};
  double m_SmoothingFactor{0};
  bool m_JointSmoothing{false};
  bool m_KeepVolume{true};
  double m_DecimationFactor{0};
  int64_t m_TriangleBudget{0};
  bool m_Closed{true};
  bool m_ComputeNormals{true};
  HauberkContext::Pointer m_Context;
  PartListType m_Parts;

  // Set by GetMesh(), so that a program that never calls it compiles none of ITK's mesh.
  DataObjectPointer (*m_NewMesh)(){};
  void (*m_FillMesh)(vtkPolyData &, DataObject &){};
};

} // namespace itk

#endif
