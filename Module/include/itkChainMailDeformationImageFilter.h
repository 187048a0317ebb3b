#ifndef itkChainMailDeformationImageFilter_h
#define itkChainMailDeformationImageFilter_h

#include "itkCarriedMesh.h"
#include "itkDisplacementFieldTransform.h"
#include "itkHauberkVolume.h"
#include "itkImageToImageFilter.h"
#include "itkPolyDataObject.h"
#include "itkSymmetricSecondRankTensor.h"

#include <vtkUnstructuredGrid.h>

#include <array>
#include <optional>
#include <set>
#include <tuple>

namespace itk {

/** \class ChainMailDeformationImageFilter
 * \brief Pulls, presses and cuts the tissue of a 3D scan, with 3D ChainMail.
 *
 * The filter keeps a body between updates. Its settings give that body's first shape: detached,
 * cut, carved, pulled and relaxed, in that order. Actions, such as Grab() and Drag(), go on from
 * there at once. A change to the input, or to a setting that is not about an output, starts again.
 *
 * The output is the deformed scan. Update() also fills each other output that has been got once,
 * and such an output's own Update() fills it alone.
 *
 * Any of the three images may be a HauberkDeviceImage. Points and vectors are physical, in
 * millimetres. Points and masks are placed in the scan, unless a member says otherwise.
 * \ingroup Hauberk */
template <typename TInputImage, typename TOutputImage = TInputImage,
          typename TLabelImage = Image<unsigned char, 3>>
class ITK_TEMPLATE_EXPORT ChainMailDeformationImageFilter
    : public ImageToImageFilter<TInputImage, TOutputImage> {
public:
  ITK_DISALLOW_COPY_AND_MOVE(ChainMailDeformationImageFilter);
  using Self = ChainMailDeformationImageFilter;
  using Superclass = ImageToImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using PointType = Point<double, 3>;
  using VectorType = Vector<double, 3>;
  using MaskImageType = Image<unsigned char, 3>;
  using LabelImageType = TLabelImage;
  using LabelType = int64_t;
  using LabelListType = std::vector<LabelType>;
  using DisplacementFieldType = Image<Vector<float, 3>, 3>;
  using StrainImageType = Image<SymmetricSecondRankTensor<float, 3>, 3>;
  using JacobianImageType = Image<float, 3>;
  using TransformType = hauberk::ChainMailBody::TransformType;
  using HandleIdentifier = int;
  struct MoveType {
    HandleIdentifier handle;
    VectorType by;
  };
  itkNewMacro(Self);
  itkTypeMacro(ChainMailDeformationImageFilter, ImageToImageFilter);

  static_assert(std::is_same_v<typename TInputImage::PixelType, typename TOutputImage::PixelType>,
                "The deformed image has the scan's pixel type.");

  // The tissue. A change here makes a new body.

  /** The preset: "ct", the default, "totalsegmentator", or "uniform" for masks. */
  itkSetStringMacro(Materials);
  itkGetStringMacro(Materials);

  /** The text of a materials file. Unless it is empty, it takes the preset's place. */
  itkSetStringMacro(MaterialsJSON);
  itkGetStringMacro(MaterialsJSON);

  /** Where labels are looked up, on any grid; optional. */
  itkSetInputMacro(Segmentation, LabelImageType);
  itkGetInputMacro(Segmentation, LabelImageType);

  /** Tissue that never moves, on any grid; optional. */
  itkSetInputMacro(FixedMask, MaskImageType);
  itkGetInputMacro(FixedMask, MaskImageType);

  /** The side of an element, for a lattice that is coarser than the scan. Default: 0, a voxel. */
  itkSetMacro(ElementSize, double);
  itkGetConstMacro(ElementSize, double);

  /** The shared context by default. */
  itkHauberkContextMacro();

  // The first shape. A change here resets the body.

  /** Labels that lose their links to all else. */
  void SetDetachedLabels(const LabelListType &labels);
  itkGetConstReferenceMacro(DetachedLabels, LabelListType);

  /** Removes the links that cross a disc, whose radius may be infinite. */
  void AddCut(const PointType &point, const VectorType &normal, double radius);
  void ClearCuts();

  /** Tissue that is removed, on any grid; optional. */
  itkSetInputMacro(CarvingMask, MaskImageType);
  itkGetInputMacro(CarvingMask, MaskImageType);

  /** Moves the tissue within `radius` of `point`, or else the nearest element, by `by`. Pulls of
   * all kinds stay held, as the handles 0, 1 and so on. */
  void AddPull(const PointType &point, const VectorType &by, double radius = 0);
  void AddLabelPull(LabelType label, const VectorType &by);

  /** Presses the skin in, as near the centre of one side as the press fits. */
  void AddPress(hb_side side, double depth);
  void ClearPulls();

  /** Of relaxation after the pulls: 0 for none, or HB_SETTLE, the default, for the least energy. */
  itkSetMacro(NumberOfSweeps, int);
  itkGetConstMacro(NumberOfSweeps, int);

  // Actions. Each first brings the inputs and the body up to date.

  /** Takes hold of the tissue within `radius` of `point`, or else of the nearest element. */
  HandleIdentifier Grab(const PointType &point, double radius = 0);
  HandleIdentifier GrabLabel(LabelType label);
  HandleIdentifier GrabMask(const MaskImageType *mask);

  /** Moves handles from where they are, and gives the common fraction of the moves that fitted. */
  double Drag(HandleIdentifier handle, const VectorType &by);
  double Drag(const std::vector<MoveType> &moves);

  /** Lowers the spring energy a little, as for one frame, or to its least. */
  void Relax(int sweeps);
  void Settle();

  /** Lets go. The tissue springs back as it relaxes or settles. */
  void Release(HandleIdentifier handle);

  /** Makes the present shape the rest shape. Outputs are still measured from the scan. */
  void Commit();

  /** Surgery between drags. CutDeformed() places its disc in the present shape. */
  void Cut(const PointType &point, const VectorType &normal, double radius);
  void CutDeformed(const PointType &point, const VectorType &normal, double radius);
  void Detach(const LabelListType &labels);
  void Carve(const MaskImageType *mask);

  /** Undoes all actions, back to the first shape. */
  void Reset();

  // Questions about the present shape. They too bring the body up to date, and fill no output.

  /** The place in the scan of the element that is now nearest to `point`: for Grab(). */
  PointType Locate(const PointType &point);

  /** Where a point of the scan is now. */
  PointType CarryPoint(const PointType &point);

  /** From deformed to rest, which is what ResampleImageFilter and 3D Slicer expect. Later changes
   * leave that transform as it is. */
  TransformType *GetTransform();

  /** Each label's volume in the scan and now. */
  std::vector<hb_label_volume> ComputeLabelVolumes();

  /** The lattice in the scan, for a finite-element solver. Points have the arrays Displacement,
   * Fixed and Held; cells have Material and ModulusKPa. */
  vtkSmartPointer<vtkUnstructuredGrid> ComputeHexahedra();

  /** The common fraction that fitted of the last drag, or else of the pulls: 0 to 1. */
  double GetReached() { return GetReport().reach.reached; }

  /** What held them back, and where each press landed. */
  const hb_deform_report &GetReport();

  // Outputs. A change here leaves the body as it is.

  /** Of the deformed scan: HB_LINEAR by default, and HB_NEAREST for masks and labels. */
  itkSetMacro(Interpolation, hb_interpolation);
  itkGetConstMacro(Interpolation, hb_interpolation);

  /** Carries a mesh with the tissue, and gives its number. Cells that span a cut are dropped. */
  unsigned int AddMesh(const PolyDataObject *mesh);
  unsigned int AddMesh(vtkPolyData *mesh);
  void ClearMeshes();
  unsigned int GetNumberOfMeshes() const { return static_cast<unsigned int>(m_Meshes.size()); }

  /** The carried mesh. Updates write over its points and normals, so a deep copy keeps a result. */
  PolyDataObject *GetMesh(unsigned int number = 0) {
    return Want<PolyDataObject>(MeshName(number));
  }

  /** Its triangles, left on the body's device. */
  HauberkDeviceMesh *GetDeviceMesh(unsigned int number = 0) {
    return Want<HauberkDeviceMesh>("Device" + MeshName(number));
  }

  /** On the segmentation's own grid. */
  LabelImageType *GetDeformedSegmentation() { return Want<LabelImageType>(LabelsName); }

  /** On the lattice: where each element has gone, its Green-Lagrange strain, and the ratio of its
   * volume to that in the scan. */
  DisplacementFieldType *GetDisplacementField() { return Want<DisplacementFieldType>(FieldName); }
  StrainImageType *GetStrainImage() { return Want<StrainImageType>(StrainName); }
  JacobianImageType *GetJacobianImage() { return Want<JacobianImageType>(JacobianName); }

  /** Unlike ProcessObject's, this leaves the outputs that were not asked for out of date. */
  void UpdateOutputData(DataObject *output) override;

protected:
  ChainMailDeformationImageFilter();
  ~ChainMailDeformationImageFilter() override = default;

  using Superclass::MakeOutput;
  DataObject::Pointer MakeOutput(const ProcessObject::DataObjectIdentifierType &name) override;

  /** Masks and labels may lie on any grid. */
  void VerifyInputInformation() const override {}
  void GenerateOutputInformation() override;

  /** A pull may reach any voxel, so every image is whole. */
  void GenerateInputRequestedRegion() override;
  void GenerateOutputRequestedRegion(DataObject *) override;

  void GenerateData() override;
  void PrintSelf(std::ostream &os, Indent indent) const override;

private:
  using Body = hauberk::ChainMailBody;
  static constexpr const char *FieldName = "DisplacementField";
  static constexpr const char *StrainName = "StrainImage";
  static constexpr const char *JacobianName = "JacobianImage";
  static constexpr const char *LabelsName = "DeformedSegmentation";
  static std::string MeshName(unsigned int number) { return "Mesh" + std::to_string(number); }

  static ModifiedTimeType TimeOf(const DataObject *data) { return data ? data->GetMTime() : 0; }
  static void UpdateWhole(const DataObject *data);
  static hb_cut MakeCut(const PointType &point, const VectorType &normal, double radius,
                        bool deformed);
  hb_volume VolumeOfMask(const MaskImageType *mask) const;
  hb_volume VolumeOfSegmentation() const;

  template <typename TOutput> TOutput *OutputNamed(const std::string &name) {
    return static_cast<TOutput *>(ProcessObject::GetOutput(name));
  }
  template <typename TOutput> TOutput *Want(const std::string &name);

  void AppendPull(hb_pull pull, const VectorType &by);
  void UpdateTissueInputs();
  void UpdateBody(HauberkCall &call);
  void UpdateShape(HauberkCall &call);

  /** Both run `work` with a call, on a body that is up to date. */
  template <typename TWork> auto Ask(TWork work);
  template <typename TWork> auto Act(TWork work);
  HandleIdentifier GrabHandle(HauberkCall &call, const hb_handle &handle);
  double DragHandles(const MoveType *moves, size_t count);

  bool IsDue(const std::string &name);
  template <typename TImage, typename TFill> void FillImage(const std::string &name, TFill fill);
  void FillMeshes(HauberkCall &call, unsigned int number);

  std::string m_Materials{"ct"};
  std::string m_MaterialsJSON;
  double m_ElementSize{0};
  HauberkContext::Pointer m_Context;
  LabelListType m_DetachedLabels;
  std::vector<hb_cut> m_Cuts;
  std::vector<hb_pull> m_Pulls;
  int m_NumberOfSweeps{hb_deform_defaults().sweeps};
  hb_interpolation m_Interpolation{HB_LINEAR};

  // The body and its first shape, each with what it was made from.
  std::unique_ptr<Body> m_Body;
  std::tuple<std::array<ModifiedTimeType, 3>, std::string, std::string, double> m_BodySettings;
  std::optional<std::pair<ModifiedTimeType, int>> m_ShapeSettings; // none: it is to be made again
  hb_deform_report m_Report{};

  // What lasts from frame to frame.
  struct Mesh {
    std::unique_ptr<hauberk::CarriedMesh> carried;
    ModifiedTimeType time{0}; // of the input that it was made from
  };
  std::vector<Mesh> m_Meshes;
  std::optional<Body::Source> m_Scan;
  std::optional<Body::Source> m_Labels;
  TransformType::Pointer m_Transform;

  std::set<std::string> m_Wanted;
  const DataObject *m_Requested{};
  TimeStamp m_LastUpdate;
};

} // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#include "itkChainMailDeformationImageFilter.hxx"
#endif

#endif
