#ifndef itkNearestNeighboursPointSetFilter_h
#define itkNearestNeighboursPointSetFilter_h

#include "itkHauberkPoints.h"
#include "itkHauberkVolume.h"
#include "itkImageSource.h"

namespace itk {

/** \class NearestNeighboursPointSetFilter
 * \brief The exact nearest points to each query, as two tables with a row for each query.
 *
 * Either input may be a PointSet, a Mesh or a PolyDataObject. Without queries, each point is one,
 * and is left out of its own row. The pixel (j, q) is query q's neighbour j, from the nearest on,
 * with ties in the order of the points. Points and queries count from 0 in the order of their
 * identifiers. Where there are too few points, a row ends in -1 at an infinite distance.
 * \ingroup Hauberk */
template <typename TPoints, typename TQueries = TPoints>
class ITK_TEMPLATE_EXPORT NearestNeighboursPointSetFilter : public ImageSource<Image<int32_t, 2>> {
public:
  ITK_DISALLOW_COPY_AND_MOVE(NearestNeighboursPointSetFilter);
  using Self = NearestNeighboursPointSetFilter;
  using IndexImageType = Image<int32_t, 2>;
  using DistanceImageType = Image<double, 2>;
  using Superclass = ImageSource<IndexImageType>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  itkNewMacro(Self);
  const char *GetNameOfClass() const override { return "NearestNeighboursPointSetFilter"; }

  void SetInput(const TPoints *points) { SetPrimaryInput(const_cast<TPoints *>(points)); }
  const TPoints *GetInput() const { return static_cast<const TPoints *>(GetPrimaryInput()); }

  /** Optional. */
  itkSetInputMacro(Queries, TQueries);
  itkGetInputMacro(Queries, TQueries);

  /** GetOutput() has the neighbours' numbers, and this has their distances. */
  DistanceImageType *GetDistances() {
    return static_cast<DistanceImageType *>(ProcessObject::GetOutput(1));
  }

  /** 1 (the default) to HB_MOST_NEIGHBOURS. */
  itkSetMacro(NumberOfNeighbours, int);
  itkGetConstMacro(NumberOfNeighbours, int);

  /** The shared context by default. */
  itkHauberkContextMacro();

protected:
  NearestNeighboursPointSetFilter() {
    SetNumberOfRequiredInputs(1);
    AddOptionalInputName("Queries");
    SetNumberOfRequiredOutputs(2);
    SetNthOutput(1, DistanceImageType::New());
  }
  ~NearestNeighboursPointSetFilter() override = default;

  using Superclass::MakeOutput;
  using Superclass::SetInput;
  DataObjectPointer MakeOutput(DataObjectPointerArraySizeType index) override {
    if (index == 1) {
      return DistanceImageType::New().GetPointer();
    }
    return Superclass::MakeOutput(index);
  }

  /** Points tell their number only once they are made, so the queries are updated here. */
  void GenerateOutputInformation() override {
    if (m_NumberOfNeighbours < 1 || m_NumberOfNeighbours > HB_MOST_NEIGHBOURS) {
      itkExceptionMacro(<< "NumberOfNeighbours must be from 1 to " << HB_MOST_NEIGHBOURS << '.');
    }
    const SizeValueType rows = GetQueries() != nullptr ? Count(*GetQueries()) : Count(*GetInput());
    if (rows == 0) {
      itkExceptionMacro(<< "There are no " << (GetQueries() != nullptr ? "queries." : "points."));
    }
    const ImageRegion<2> table(Size<2>{{static_cast<SizeValueType>(m_NumberOfNeighbours), rows}});
    for (const auto &output : GetOutputs()) {
      auto &image = static_cast<ImageBase<2> &>(*output);
      image.SetLargestPossibleRegion(table);
      image.SetRequestedRegion(table); // the last table may have been larger
    }
  }

  void EnlargeOutputRequestedRegion(DataObject *output) override {
    output->SetRequestedRegionToLargestPossibleRegion();
  }

  void GenerateData() override {
    AllocateOutputs();
    const hauberk::Coordinates points(*GetInput());
    const hb_neighbours found{GetOutput()->GetBufferPointer(), GetDistances()->GetBufferPointer(),
                              HB_MEMORY_HOST, m_NumberOfNeighbours};
    const auto search = [&](const hb_points *queries) {
      const hb_points among = points.Get();
      const auto rows = static_cast<SizeValueType>((queries != nullptr ? *queries : among).count);
      if (rows != GetOutput()->GetBufferedRegion().GetSize(1)) {
        itkExceptionMacro(<< "The number of points has changed without a call of Modified().");
      }
      HauberkCall call(GetContext(), *this);
      call.Check(hb_find_neighbours(call.Get(), &among, queries, &found));
    };
    if (GetQueries() == nullptr) {
      search(nullptr);
      return;
    }
    const hauberk::Coordinates queries(*GetQueries());
    const hb_points view = queries.Get();
    search(&view);
  }

  void PrintSelf(std::ostream &os, Indent indent) const override {
    Superclass::PrintSelf(os, indent);
    os << indent << "NumberOfNeighbours: " << m_NumberOfNeighbours << '\n';
    os << indent << "Context: " << GetContext() << '\n';
  }

private:
  template <typename TSet> static SizeValueType Count(const TSet &set) {
    const_cast<TSet &>(set).Update();
    if constexpr (std::is_same_v<TSet, PolyDataObject>) {
      return static_cast<SizeValueType>(set.GetPolyData()->GetNumberOfPoints());
    } else {
      return set.GetNumberOfPoints();
    }
  }

  int m_NumberOfNeighbours{1};
  HauberkContext::Pointer m_Context;
};

} // namespace itk

#endif
