#include "itkHauberkPipeline.h"

#include <algorithm>
#include <utility>

namespace itk::hauberk {
namespace {

ModifiedTimeType SettingsTime(ProcessObject &filter) {
  ModifiedTimeType time = filter.GetMTime();
  for (const DataObject::Pointer &input : filter.GetInputs()) {
    time = std::max(time, ContentTime(input));
  }
  return time;
}

} // namespace

ModifiedTimeType ContentTime(const DataObject *data) {
  if (data == nullptr) {
    return 0;
  }
  const auto source = data->GetSource();
  if (!source) {
    return data->GetMTime();
  }
  // A source modifies its output just before it stamps it as updated; a later change is a user's.
  const bool edited = !data->GetDataReleased() && data->GetMTime() > data->GetUpdateMTime();
  return std::max(SettingsTime(*source), edited ? data->GetMTime() : 0);
}

void UpdateWhole(const DataObject *data) {
  if (auto *input = const_cast<DataObject *>(data)) {
    input->UpdateOutputInformation();
    input->SetRequestedRegionToLargestPossibleRegion();
    input->PropagateRequestedRegion();
    input->UpdateOutputData();
  }
}

void RequestWholeInputs(ProcessObject &filter) {
  for (const DataObject::Pointer &input : filter.GetInputs()) {
    if (input) {
      input->SetRequestedRegionToLargestPossibleRegion();
    }
  }
}

void UpdateInputInformation(ProcessObject &filter) {
  for (const DataObject::Pointer &input : filter.GetInputs()) {
    if (input) {
      input->UpdateOutputInformation();
    }
  }
}

SideSource::SideSource(ProcessObject &filter, Steps steps)
    : m_Filter(filter), m_Steps(std::move(steps)) {
  SetPrimaryOutput(m_Steps.make());
  ProcessObject::SetReleaseDataBeforeUpdateFlag(false); // updates write into the same buffers
}

SideSource::Pointer SideSource::New(ProcessObject &filter, Steps steps) {
  Pointer source = new SideSource(filter, std::move(steps));
  source->UnRegister();
  return source;
}

ModifiedTimeType SideSource::GetMTime() const {
  return std::max(ProcessObject::GetMTime(), SettingsTime(m_Filter));
}

void SideSource::UpdateOutputInformation() {
  UpdateInputInformation(m_Filter);
  ProcessObject::UpdateOutputInformation();
}

void SideSource::GenerateOutputInformation() {
  if (m_Steps.inform) {
    m_Steps.inform(*GetData());
  }
}

void SideSource::EnlargeOutputRequestedRegion(DataObject *output) {
  output->SetRequestedRegionToLargestPossibleRegion();
}

} // namespace itk::hauberk
