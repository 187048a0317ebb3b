#ifndef itkFlockingPointSetFilter_h
#define itkFlockingPointSetFilter_h

#include "itkHauberkPoints.h"
#include "itkHauberkVolume.h"
#include "itkPointSet.h"
#include "itkProcessObject.h"

#include <vtkDataArray.h>
#include <vtkPointData.h>

namespace itk {

/** \class FlockingPointSetFilter
 * \brief Moves agents that steer by their nearest neighbours, freely or within a mask.
 *
 * A point's data is its velocity, in millimetres a step. Without an input, NumberOfAgents are
 * scattered; without point data, velocities are random. The mask may be an Image or a
 * HauberkDeviceImage. When only NumberOfSteps has risen since the last update, the filter goes on
 * from there, so an animation takes each step once.
 * \ingroup Hauberk */
template <typename TPointSet = PointSet<Vector<float, 3>, 3>,
          typename TMaskImage = Image<unsigned char, 3>>
class ITK_TEMPLATE_EXPORT FlockingPointSetFilter : public ProcessObject {
public:
  ITK_DISALLOW_COPY_AND_MOVE(FlockingPointSetFilter);
  using Self = FlockingPointSetFilter;
  using Superclass = ProcessObject;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using PointSetType = TPointSet;
  using MaskImageType = TMaskImage;
  using VectorType = Vector<double, 3>;
  static_assert(TPointSet::PointDimension == 3 && TPointSet::PixelType::Dimension == 3,
                "This needs points in 3D, with vectors of three as their data.");
  itkNewMacro(Self);
  const char *GetNameOfClass() const override { return "FlockingPointSetFilter"; }

  void SetInput(const TPointSet *agents) { SetPrimaryInput(const_cast<TPointSet *>(agents)); }
  const TPointSet *GetInput() const { return static_cast<const TPointSet *>(GetPrimaryInput()); }

  /** Optional. An agent's nearest voxel is never 0 or NaN, and must not be at the start. */
  itkSetInputMacro(MaskImage, TMaskImage);
  itkGetInputMacro(MaskImage, TMaskImage);

  /** The agents, under the identifiers of the input. */
  TPointSet *GetOutput() { return static_cast<TPointSet *>(GetPrimaryOutput()); }

  /** The same as vertices, with the point vectors `Velocity`. */
  PolyDataObject *GetPolyDataOutput() {
    return static_cast<PolyDataObject *>(Superclass::GetOutput(1));
  }
  vtkPolyData *GetPolyData() { return GetPolyDataOutput()->GetPolyData(); }
  vtkAlgorithmOutput *GetOutputPort() { return GetPolyDataOutput()->GetOutputPort(); }

  /** How many to scatter when there is no input. Default: 0. */
  itkSetMacro(NumberOfAgents, int64_t);
  itkGetConstMacro(NumberOfAgents, int64_t);

  /** From the start. Default: 100. */
  void SetNumberOfSteps(int64_t steps) {
    if (steps != m_NumberOfSteps) {
      const bool current = m_FlockTime == GetMTime();
      m_NumberOfSteps = steps;
      Modified();
      m_FlockTime = current ? GetMTime() : 0;
    }
  }
  itkGetConstMacro(NumberOfSteps, int64_t);

  /** How many others an agent steers by. Default: 16. */
  itkSetMacro(NumberOfNeighbours, int);
  itkGetConstMacro(NumberOfNeighbours, int);

  /** The weight of steering away from neighbours that are nearer than Spacing. Default: 1.5. */
  itkSetMacro(Separation, double);
  itkGetConstMacro(Separation, double);

  /** The weight of steering along the neighbours' mean velocity. Default: 1. */
  itkSetMacro(Alignment, double);
  itkGetConstMacro(Alignment, double);

  /** The weight of steering towards the neighbours' centre. Default: 1. */
  itkSetMacro(Cohesion, double);
  itkGetConstMacro(Cohesion, double);

  /** A direction for all to steer in, whose length is its weight. Default: zero. */
  itkSetMacro(Heading, VectorType);
  itkGetConstReferenceMacro(Heading, VectorType);

  /** In millimetres. Default: 2. */
  itkSetMacro(Spacing, double);
  itkGetConstMacro(Spacing, double);

  /** In millimetres a step. Default: 1. */
  itkSetMacro(MaximumSpeed, double);
  itkGetConstMacro(MaximumSpeed, double);

  /** The greatest change of velocity in a step. Default: 0.1. */
  itkSetMacro(MaximumForce, double);
  itkGetConstMacro(MaximumForce, double);

  /** For the positions and velocities that are not given. Default: 0. */
  itkSetMacro(Seed, uint64_t);
  itkGetConstMacro(Seed, uint64_t);

  /** The shared context by default. */
  itkHauberkContextMacro();

protected:
  FlockingPointSetFilter() {
    AddOptionalInputName("MaskImage");
    SetNumberOfRequiredOutputs(2);
    SetNthOutput(0, TPointSet::New());
    SetNthOutput(1, PolyDataObject::New());
  }
  ~FlockingPointSetFilter() override = default;

  using Superclass::MakeOutput;
  using Superclass::SetInput;
  DataObjectPointer MakeOutput(DataObjectPointerArraySizeType index) override {
    if (index == 1) {
      return PolyDataObject::New().GetPointer();
    }
    return TPointSet::New().GetPointer();
  }

  /** Points take no information from an image, and are always made whole. */
  void GenerateOutputInformation() override {}
  void GenerateOutputRequestedRegion(DataObject *) override {}

  void GenerateData() override {
    if (m_NumberOfSteps < 0 || m_NumberOfSteps > HB_MOST_STEPS) {
      itkExceptionMacro(<< "NumberOfSteps must be from 0 to " << HB_MOST_STEPS << '.');
    }
    HauberkCall call(GetContext(), *this);
    // A failure drops the flock, whose step is then unknown.
    std::unique_ptr<hauberk::Flock> flock = std::move(m_Flock);
    if (!flock || m_FlockTime != GetMTime() || m_InputTime != GetInputTime() ||
        m_StepsTaken > m_NumberOfSteps) {
      flock.reset();
      call.SetStage(0, 0.05);
      flock = MakeFlock(call);
      m_StepsTaken = 0;
    }
    call.SetStage(0.05, 0.99);
    flock->Step(call, m_NumberOfSteps - m_StepsTaken);
    call.SetStage(0.99, 1);
    flock->Deliver(call, *GetPolyData());
    FillOutput();
    m_Flock = std::move(flock);
    m_StepsTaken = m_NumberOfSteps;
    m_FlockTime = GetMTime();
    m_InputTime = GetInputTime();
    UpdateProgress(1);
  }

  void PrintSelf(std::ostream &os, Indent indent) const override {
    Superclass::PrintSelf(os, indent);
    os << indent << "NumberOfAgents: " << m_NumberOfAgents << '\n';
    os << indent << "NumberOfSteps: " << m_NumberOfSteps << '\n';
    os << indent << "NumberOfNeighbours: " << m_NumberOfNeighbours << '\n';
    os << indent << "Separation: " << m_Separation << '\n';
    os << indent << "Alignment: " << m_Alignment << '\n';
    os << indent << "Cohesion: " << m_Cohesion << '\n';
    os << indent << "Heading: " << m_Heading << '\n';
    os << indent << "Spacing: " << m_Spacing << '\n';
    os << indent << "MaximumSpeed: " << m_MaximumSpeed << '\n';
    os << indent << "MaximumForce: " << m_MaximumForce << '\n';
    os << indent << "Seed: " << m_Seed << '\n';
    os << indent << "Context: " << GetContext() << '\n';
  }

private:
  ModifiedTimeType GetInputTime() {
    ModifiedTimeType latest = 0;
    for (const auto &input : GetInputs()) {
      latest = input ? std::max(latest, input->GetMTime()) : latest;
    }
    return latest;
  }

  void ReadInput(std::vector<float> &positions, std::vector<float> &velocities) const {
    const auto *points = GetInput()->GetPoints();
    const auto *data = GetInput()->GetPointData();
    if (GetInput()->GetNumberOfPoints() == 0) {
      itkExceptionMacro(<< "The input has no points.");
    }
    for (auto point = points->Begin(); point != points->End(); ++point) {
      positions.insert(positions.end(), point.Value().Begin(), point.Value().End());
      typename TPointSet::PixelType velocity;
      if (data != nullptr && data->GetElementIfIndexExists(point.Index(), &velocity)) {
        velocities.insert(velocities.end(), velocity.Begin(), velocity.End());
      }
    }
    if (!velocities.empty() && velocities.size() != positions.size()) {
      itkExceptionMacro(<< "Some of the input's points have a velocity, and others have none.");
    }
  }

  std::unique_ptr<hauberk::Flock> MakeFlock(HauberkCall &call) const {
    hb_flock_options options = hb_flock_defaults();
    options.neighbours = m_NumberOfNeighbours;
    options.separation = m_Separation;
    options.alignment = m_Alignment;
    options.cohesion = m_Cohesion;
    std::copy_n(m_Heading.Begin(), 3, options.heading);
    options.spacing = m_Spacing;
    options.max_speed = m_MaximumSpeed;
    options.max_force = m_MaximumForce;
    options.seed = m_Seed;

    if ((GetInput() != nullptr) == (m_NumberOfAgents != 0)) {
      itkExceptionMacro(<< "Set either an input or NumberOfAgents.");
    }
    std::vector<float> positions;
    std::vector<float> velocities;
    hb_agents start{nullptr, nullptr, HB_MEMORY_HOST, m_NumberOfAgents};
    if (GetInput() != nullptr) {
      ReadInput(positions, velocities);
      start = {positions.data(), velocities.empty() ? nullptr : velocities.data(), HB_MEMORY_HOST,
               static_cast<int64_t>(positions.size() / 3)};
    }
    const TMaskImage *mask = GetMaskImage();
    const hb_volume within = mask != nullptr ? hauberk::VolumeOf(*mask) : hb_volume{};
    return std::make_unique<hauberk::Flock>(call, start, mask != nullptr ? &within : nullptr,
                                            options);
  }

  void FillOutput() {
    vtkPolyData &agents = *GetPolyData();
    vtkDataArray &velocities = *agents.GetPointData()->GetVectors();
    const auto points = TPointSet::PointsContainer::New();
    const auto data = TPointSet::PointDataContainer::New();
    const auto add = [&](typename TPointSet::PointIdentifier identifier, vtkIdType number) {
      std::copy_n(agents.GetPoint(number), 3, points->CreateElementAt(identifier).Begin());
      std::copy_n(velocities.GetTuple3(number), 3, data->CreateElementAt(identifier).Begin());
    };
    vtkIdType number = 0;
    if (GetInput() != nullptr) {
      const auto *given = GetInput()->GetPoints();
      for (auto point = given->Begin(); point != given->End(); ++point) {
        add(point.Index(), number++);
      }
    }
    for (; number < agents.GetNumberOfPoints(); ++number) {
      add(number, number);
    }
    TPointSet &output = *GetOutput();
    output.SetPoints(points);
    output.SetPointData(data);
    output.SetRequestedRegionToLargestPossibleRegion();
    output.SetBufferedRegion(output.GetRequestedRegion());
  }

  int64_t m_NumberOfAgents{0};
  int64_t m_NumberOfSteps{100};
  int m_NumberOfNeighbours{hb_flock_defaults().neighbours};
  double m_Separation{hb_flock_defaults().separation};
  double m_Alignment{hb_flock_defaults().alignment};
  double m_Cohesion{hb_flock_defaults().cohesion};
  VectorType m_Heading{hb_flock_defaults().heading};
  double m_Spacing{hb_flock_defaults().spacing};
  double m_MaximumSpeed{hb_flock_defaults().max_speed};
  double m_MaximumForce{hb_flock_defaults().max_force};
  uint64_t m_Seed{hb_flock_defaults().seed};
  HauberkContext::Pointer m_Context;

  std::unique_ptr<hauberk::Flock> m_Flock;
  int64_t m_StepsTaken{0};
  ModifiedTimeType m_FlockTime{0}; // equals GetMTime() while the flock suits the settings
  ModifiedTimeType m_InputTime{0};
};

} // namespace itk

#endif
