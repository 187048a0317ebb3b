// What a filter that keeps state between updates needs of ITK's pipeline.
#ifndef itkHauberkPipeline_h
#define itkHauberkPipeline_h

#include "HauberkExport.h"
#include "itkProcessObject.h"

#include <functional>

namespace itk::hauberk {

/** When the content of `data` last changed; 0 for null. Unlike its modified time, this stays the
 * same when the data are released and made again. */
Hauberk_EXPORT ModifiedTimeType ContentTime(const DataObject *data);

/** Brings all of `data` up to date. Null is ignored. */
Hauberk_EXPORT void UpdateWhole(const DataObject *data);

/** Lets the sources of a filter's inputs find out whether they have changed. */
Hauberk_EXPORT void UpdateInputInformation(ProcessObject &filter);

/** Asks for all of each of a filter's inputs. */
Hauberk_EXPORT void RequestWholeInputs(ProcessObject &filter);

/** \class SideSource
 * \brief The source of one further output of a filter, which is thus updated on its own. It is out
 * of date whenever the filter is.
 * \ingroup Hauberk */
class Hauberk_EXPORT SideSource : public ProcessObject {
public:
  ITK_DISALLOW_COPY_AND_MOVE(SideSource);
  using Pointer = SmartPointer<SideSource>;
  const char *GetNameOfClass() const override { return "SideSource"; }

  struct Steps {
    std::function<DataObject::Pointer()> make;
    std::function<void(DataObject &)> inform; // gives an image its grid; may be empty
    std::function<void(DataObject &)> fill;
  };

  /** The filter must outlive it. */
  static Pointer New(ProcessObject &filter, Steps steps);

  DataObject *GetData() { return GetPrimaryOutput(); }
  ModifiedTimeType GetMTime() const override;
  void UpdateOutputInformation() override;

protected:
  SideSource(ProcessObject &filter, Steps steps);
  ~SideSource() override = default;

  using ProcessObject::MakeOutput;
  DataObject::Pointer MakeOutput(DataObjectPointerArraySizeType) override { return m_Steps.make(); }
  void GenerateOutputInformation() override;
  void EnlargeOutputRequestedRegion(DataObject *output) override;
  void GenerateData() override { m_Steps.fill(*GetData()); }

private:
  ProcessObject &m_Filter;
  Steps m_Steps;
};

} // namespace itk::hauberk

#endif
