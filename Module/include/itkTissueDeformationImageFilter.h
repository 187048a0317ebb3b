#ifndef itkTissueDeformationImageFilter_h
#define itkTissueDeformationImageFilter_h

#include "itkCarriedMesh.h"
#include "itkDisplacementFieldTransform.h"
#include "itkHauberkPipeline.h"
#include "itkHauberkVolume.h"
#include "itkImageToImageFilter.h"
#include "itkPolyDataObject.h"
#include "itkSymmetricSecondRankTensor.h"
#include "itkTissueControls.h"

#include <vtkUnstructuredGrid.h>

#include <map>

namespace itk {

/** \class TissueDeformationImageFilter
 * \brief The inputs and outputs that the ChainMail and the elastic filter share.
 *
 * The filter keeps a body between updates. TControls, a hauberk::TissueControls, has its settings,
 * such as AddPull(), and its actions, such as Drag().
 *
 * The output is the deformed scan. Update() also fills each other output that has been got once,
 * and such an output's own Update() fills it alone.
 *
 * Any of the three images may be a HauberkDeviceImage.
 * \ingroup Hauberk */
template <typename TInputImage, typename TOutputImage, typename TLabelImage, typename TControls>
class ITK_TEMPLATE_EXPORT TissueDeformationImageFilter
    : public ImageToImageFilter<TInputImage, TOutputImage>,
      public TControls {
public:
  ITK_DISALLOW_COPY_AND_MOVE(TissueDeformationImageFilter);
  using Self = TissueDeformationImageFilter;
  using Superclass = ImageToImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using LabelImageType = TLabelImage;
  using DisplacementFieldType = Image<Vector<float, 3>, 3>;
  using StrainImageType = Image<SymmetricSecondRankTensor<float, 3>, 3>;
  using JacobianImageType = Image<float, 3>;
  using MaskImageType = hauberk::TissueControls::MaskImageType;
  const char *GetNameOfClass() const override { return "TissueDeformationImageFilter"; }

  static_assert(std::is_same_v<typename TInputImage::PixelType, typename TOutputImage::PixelType>,
                "The deformed image has the scan's pixel type.");

  // Optional inputs, on any grid.

  /** Where labels are looked up. */
  itkSetInputMacro(Segmentation, LabelImageType);
  itkGetInputMacro(Segmentation, LabelImageType);

  /** Tissue that never moves. */
  itkSetInputMacro(FixedMask, MaskImageType);
  itkGetInputMacro(FixedMask, MaskImageType);

  /** Tissue that is removed from the first shape. */
  itkSetInputMacro(CarvingMask, MaskImageType);
  itkGetInputMacro(CarvingMask, MaskImageType);

  /** The shared context by default. */
  itkHauberkContextMacro();

  // Outputs. A change here leaves the body as it is.

  /** Of the deformed scan. By default, HB_NEAREST for masks and labels, and otherwise HB_LINEAR. */
  itkSetMacro(Interpolation, hb_interpolation);
  itkGetConstMacro(Interpolation, hb_interpolation);

  /** Off by default: the region of a deformed image grows, also below its first index, until each
   * piece or label that the scan held whole is still whole. On, what leaves the region is lost. */
  itkSetMacro(KeepGrid, bool);
  itkGetConstMacro(KeepGrid, bool);
  itkBooleanMacro(KeepGrid);

  /** Carries a mesh with the tissue, and gives its number. Cells that span a cut are dropped. */
  unsigned int AddMesh(const PolyDataObject *mesh);
  unsigned int AddMesh(vtkPolyData *mesh);
  void ClearMeshes();
  unsigned int GetNumberOfMeshes() const { return static_cast<unsigned int>(m_Meshes.size()); }

  /** The carried mesh. Updates write over its points and normals, so a deep copy keeps a result. */
  PolyDataObject *GetMesh(unsigned int number = 0);

  /** Its triangles, left on the body's device. */
  HauberkDeviceMesh *GetDeviceMesh(unsigned int number = 0);

  /** On the segmentation's own voxels. */
  LabelImageType *GetDeformedSegmentation();

  /** Where each point of the scan has gone, its Green-Lagrange strain, and the ratio of its volume
   * to that in the scan. They are on the scan's grid, or with an element size on the lattice. */
  DisplacementFieldType *GetDisplacementField() {
    return GetField<DisplacementFieldType>("Displacement", hb_body_displacement);
  }
  StrainImageType *GetStrainImage() { return GetField<StrainImageType>("Strain", hb_body_strain); }
  JacobianImageType *GetJacobianImage() {
    return GetField<JacobianImageType>("Jacobian", hb_body_jacobian);
  }

protected:
  TissueDeformationImageFilter();
  ~TissueDeformationImageFilter() override = default;

  /** Masks and labels may lie on any grid. */
  void VerifyInputInformation() const override {}

  /** Deforms the body, since that decides the output's region. */
  void GenerateOutputInformation() override;

  /** A pull may reach any voxel, so every image is whole. */
  void GenerateInputRequestedRegion() override;
  void EnlargeOutputRequestedRegion(DataObject *output) override {
    output->SetRequestedRegionToLargestPossibleRegion();
  }

  void GenerateData() override;
  void PrintSelf(std::ostream &os, Indent indent) const override;

  using Inputs = typename TControls::Inputs;
  Inputs GetTissueInputs() const override {
    return {GetContext(),   this->GetInput(), GetSegmentation(),
            GetFixedMask(), GetCarvingMask(), nullptr};
  }
  hb_volume ViewScan() const override { return hauberk::VolumeOf(*this->GetInput()); }
  hb_volume ViewSegmentation() const override { return hauberk::VolumeOf(*GetSegmentation()); }
  hb_grid FindOutputGrid(HauberkCall &call, const hauberk::TissueBody &body) override {
    return body.FindOutputGrid(call, ScanSource(body));
  }
  void ForgetBody() override;

  /** A further output on the fields' grid. */
  using FieldWriter = hb_status (*)(hb_body *, float *, hb_memory);
  template <typename TField> TField *GetField(const char *name, FieldWriter write);

private:
  using Body = hauberk::TissueBody;
  static constexpr const char *LabelsName = "Labels";

  /** The share of the progress that comes before any output is filled. */
  static constexpr double Deforming = 0.8;

  static std::string MeshName(unsigned int number) { return "Mesh" + std::to_string(number); }

  /** The further output of this name, which is made when it is first got. */
  template <typename TOutput, typename TFill>
  TOutput *GetSide(const std::string &name, std::function<void(DataObject &)> inform, TFill fill);
  template <typename TMesh> TMesh *GetCarried(const std::string &prefix, unsigned int number);

  const Body::Source &ScanSource(const Body &body);
  const Body::Source &LabelSource(const Body &body);

  HauberkContext::Pointer m_Context;
  hb_interpolation m_Interpolation{hb_resample_defaults().interpolation};
  bool m_KeepGrid{false};
  std::map<std::string, hauberk::SideSource::Pointer> m_Sides;
  TimeStamp m_LastUpdate; // of any output

  // What lasts from frame to frame.
  struct Mesh {
    std::unique_ptr<hauberk::CarriedMesh> carried;
    ModifiedTimeType time{0}; // of the input that it was made from
  };
  std::vector<Mesh> m_Meshes;
  std::optional<Body::Source> m_Scan;
  hb_interpolation m_ScanInterpolation{}; // the setting that it was made with
  std::optional<Body::Source> m_Labels;
};

} // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#include "itkTissueDeformationImageFilter.hxx"
#endif

#endif
