#ifndef itkChainMailDeformationImageFilter_h
#define itkChainMailDeformationImageFilter_h

#include "itkChainMailBody.h"
#include "itkDisplacementFieldTransform.h"
#include "itkHauberkVolume.h"
#include "itkImageToImageFilter.h"
#include "itkPolyDataObject.h"

namespace itk {

/** \class ChainMailDeformationImageFilter
 * \brief Pulls or presses the tissue of a 3D scan, with 3D ChainMail.
 *
 * The output is the deformed scan. The displacement field, the transform and carried meshes are
 * computed only when asked for. Either image may be a HauberkDeviceImage; they have one pixel type.
 * Points and vectors are physical, in millimetres.
 * \ingroup Hauberk */
template <typename TInputImage, typename TOutputImage = TInputImage>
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
  using DisplacementFieldType = Image<Vector<float, 3>, 3>;
  using TransformType = ChainMailBody::TransformType;
  itkNewMacro(Self);
  itkTypeMacro(ChainMailDeformationImageFilter, ImageToImageFilter);

  static_assert(std::is_same_v<typename TInputImage::PixelType, typename TOutputImage::PixelType>,
                "The deformed image has the scan's pixel type.");

  /** Moves the tissue within `radius` of `point`, or else the nearest element, by `by`. */
  void AddPull(const PointType &point, const VectorType &by, double radius = 0);

  /** Presses the skin in, as near the centre of one side as the press fits. */
  void AddPress(hb_side side, double depth);
  void ClearPulls();

  /** The preset: "ct", the default, or "uniform", which makes every non-zero voxel soft. */
  itkSetStringMacro(Materials);
  itkGetStringMacro(Materials);

  /** The text of a materials file. Unless it is empty, it takes the preset's place. */
  itkSetStringMacro(MaterialsJSON);
  itkGetStringMacro(MaterialsJSON);

  /** Tissue that never moves, on any grid; optional. */
  itkSetInputMacro(FixedMask, MaskImageType);
  itkGetInputMacro(FixedMask, MaskImageType);

  /** Sweeps of relaxation after the pulls; 0 for none. */
  itkSetMacro(NumberOfSweeps, int);
  itkGetConstMacro(NumberOfSweeps, int);

  /** HB_LINEAR by default; HB_NEAREST for masks and labels. */
  itkSetMacro(Interpolation, hb_interpolation);
  itkGetConstMacro(Interpolation, hb_interpolation);

  /** The shared context by default. */
  itkHauberkContextMacro();

  /** Carries a mesh with the tissue, and gives its number for GetMesh(). */
  unsigned int AddMesh(const PolyDataObject *mesh);
  unsigned int AddMesh(vtkPolyData *mesh);
  void ClearMeshes();
  itkGetConstMacro(NumberOfMeshes, unsigned int);

  /** An output: the carried mesh. */
  PolyDataObject *GetMesh(unsigned int number = 0);

  /** An output: where each voxel of the rest shape goes; zero where there is no tissue. */
  DisplacementFieldType *GetDisplacementField();

  /** Updates the filter, and gives the opposite field, from deformed to rest, which is what
   * ResampleImageFilter and 3D Slicer expect. Later updates leave that transform as it is. */
  TransformType *GetTransform();

  /** The common fraction of the pulls that fitted in the last update, 0 to 1. */
  double GetReached() const { return m_Report.reach.reached; }

  /** What held the pulls back, and where each press landed. */
  itkGetConstReferenceMacro(Report, hb_deform_report);

protected:
  ChainMailDeformationImageFilter();
  ~ChainMailDeformationImageFilter() override = default;

  using Superclass::MakeOutput;
  DataObject::Pointer MakeOutput(const ProcessObject::DataObjectIdentifierType &name) override;

  /** The mask may lie on any grid. */
  void VerifyInputInformation() const override {}

  /** A pull may reach any voxel, so every image is whole. */
  void GenerateInputRequestedRegion() override;
  void GenerateOutputRequestedRegion(DataObject *) override;

  void GenerateData() override;
  void PrintSelf(std::ostream &os, Indent indent) const override;

private:
  static constexpr const char *FieldName = "DisplacementField";
  static std::string MeshName(unsigned int number) { return "Mesh" + std::to_string(number); }

  DisplacementFieldType *GetFieldOutput() {
    return static_cast<DisplacementFieldType *>(ProcessObject::GetOutput(FieldName));
  }
  void FillField(HauberkCall &call);

  std::vector<hb_pull> m_Pulls;
  std::string m_Materials{"ct"};
  std::string m_MaterialsJSON;
  int m_NumberOfSweeps{hb_deform_defaults().sweeps};
  hb_interpolation m_Interpolation{HB_LINEAR};
  unsigned int m_NumberOfMeshes{0};
  bool m_FieldWanted{false};
  HauberkContext::Pointer m_Context;

  std::unique_ptr<ChainMailBody> m_Body; // as the last update left it
  hb_deform_report m_Report{};
  TransformType::Pointer m_Transform;
};

} // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#include "itkChainMailDeformationImageFilter.hxx"
#endif

#endif
