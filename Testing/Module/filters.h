// What the tests of all the filters share.
#pragma once

#include "Module/measures.h"
#include "Support/fixture.h"

#include "itkHauberkContext.h"
#include "itkProcessObject.h"

namespace support {

inline void expect_progress_abort_and_print(itk::ProcessObject &filter) {
  SCOPED_TRACE(filter.GetNameOfClass());
  std::vector<float> progress;
  bool abort = true;
  filter.AddObserver(itk::ProgressEvent(), [&](const itk::EventObject &) {
    progress.push_back(filter.GetProgress());
    filter.SetAbortGenerateData(abort);
  });
  EXPECT_THROW(filter.Update(), itk::ProcessAborted);
  abort = false;
  progress.clear();
  filter.SetNumberOfWorkUnits(1);
  filter.Update();
  ASSERT_GE(progress.size(), 2U);
  EXPECT_TRUE(std::is_sorted(progress.begin(), progress.end()));
  EXPECT_FLOAT_EQ(progress.back(), 1);
  filter.RemoveAllObservers();
  std::ostringstream text;
  filter.Print(text);
  EXPECT_NE(text.str().find("Context: "), std::string::npos);
}

inline std::string error_of(itk::ProcessObject &filter) {
  try {
    filter.Update();
  } catch (const itk::ExceptionObject &error) {
    return error.GetDescription();
  }
  return "no error";
}

class OnEachDevice : public testing::TestWithParam<Path> {
protected:
  void SetUp() override {
    hb_context_options options = hb_context_defaults();
    options.device = GetParam() == Path::cuda ? HB_DEVICE_CUDA : HB_DEVICE_CPU;
    context = itk::HauberkContext::New(options);
    context->SetWarningHandler([this](const char *message) { warnings += message; });
    if (GetParam() == Path::cuda) {
      need_cuda();
    }
  }

  template <typename TFilter, typename TImage> typename TFilter::Pointer make(const TImage &input) {
    auto filter = TFilter::New();
    filter->SetContext(context);
    filter->SetInput(input);
    return filter;
  }

  itk::HauberkContext::Pointer context;
  std::string warnings;
};

} // namespace support
