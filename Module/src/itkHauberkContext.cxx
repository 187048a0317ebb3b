#include "itkHauberkContext.h"

#include "itkMultiThreaderBase.h"
#include "itkProcessObject.h"

#include <algorithm>
#include <utility>

namespace itk {

HauberkError::HauberkError(hb_status status, const std::string &cause)
    : ExceptionObject(__FILE__, __LINE__, cause.c_str(), "Hauberk"), m_Status(status) {}

const char *HauberkError::GetNameOfClass() const { return "HauberkError"; }

HauberkContext::HauberkContext(const hb_context_options &options) {
  const hb_status status = hb_context_create(&options, &m_Context);
  if (status != HB_OK) {
    throw HauberkError(status, "cannot make a context with these options");
  }
}

HauberkContext::~HauberkContext() { hb_context_destroy(m_Context); }

HauberkContext::Pointer HauberkContext::New(const hb_context_options &options) {
  Pointer context = new Self(options);
  context->UnRegister();
  return context;
}

HauberkContext *HauberkContext::GetDefault() {
  // Never destroyed: CUDA may shut down before static objects do.
  static Self *const context = new Self(hb_context_defaults());
  return context;
}

void HauberkContext::SetDevice(hb_device device) {
  HauberkCall call(this);
  call.Check(hb_context_set_device(m_Context, device));
}

hb_device HauberkContext::GetDevice() const {
  const std::lock_guard lock(m_Mutex);
  return hb_context_device(m_Context);
}

hb_device HauberkContext::GetLastDevice() const {
  const std::lock_guard lock(m_Mutex);
  return hb_context_last_device(m_Context);
}

std::string HauberkContext::GetUnusedCard() const {
  const std::lock_guard lock(m_Mutex);
  return hb_context_unused_card(m_Context);
}

void HauberkContext::SetWarningHandler(WarningHandler handler) {
  const std::lock_guard lock(m_Mutex);
  m_WarningHandler = std::move(handler);
}

std::shared_ptr<void> HauberkContext::Allocate(hb_memory memory, size_t bytes) {
  HauberkCall call(this);
  void *block = nullptr;
  call.Check(hb_allocate(m_Context, memory, bytes, &block));
  return {block, [owner = Pointer(this)](void *released) {
            const HauberkCall turn(owner);
            hb_release(turn.Get(), released);
          }};
}

void HauberkContext::Trim() {
  const HauberkCall call(this);
  hb_context_trim(m_Context);
}

void HauberkContext::PrintSelf(std::ostream &os, Indent indent) const {
  Superclass::PrintSelf(os, indent);
  static const char *const names[] = {"auto", "cpu", "cuda"};
  os << indent << "Device: " << names[GetDevice()] << '\n';
  os << indent << "LastDevice: " << names[GetLastDevice()] << '\n';
}

HauberkCall::HauberkCall(HauberkContext *context, ProgressHandler progress)
    : m_Context(context), m_Lock(context->m_Mutex), m_Progress(std::move(progress)),
      m_Outer(context->m_Listener), m_OuterThreads(hb_context_threads(context->m_Context)) {
  Listen(*m_Context, this);
}

HauberkCall::HauberkCall(HauberkContext *context, ProcessObject &filter)
    : HauberkCall(context, [&filter](double fraction) {
        filter.UpdateProgress(static_cast<float>(fraction));
        return !filter.GetAbortGenerateData();
      }) {
  const ThreadIdType threads = std::min(filter.GetNumberOfWorkUnits(),
                                        filter.GetMultiThreader()->GetMaximumNumberOfThreads());
  hb_context_set_threads(Get(), std::min(static_cast<int>(threads), m_OuterThreads));
}

HauberkCall::~HauberkCall() {
  hb_context_set_threads(Get(), m_OuterThreads);
  Listen(*m_Context, m_Outer);
}

void HauberkCall::Listen(HauberkContext &context, HauberkCall *listener) {
  context.m_Listener = listener;
  const bool wanted = listener != nullptr && listener->m_Progress;
  hb_context_set_progress(context.m_Context, wanted ? OnProgress : nullptr, listener);
  hb_context_set_warning(context.m_Context, listener != nullptr ? OnWarning : nullptr, listener);
}

void HauberkCall::SetStage(double from, double to) {
  m_From = from;
  m_To = to;
}

bool HauberkCall::OnProgress(void *user, double fraction) {
  auto &call = *static_cast<HauberkCall *>(user);
  try {
    return !call.m_Thrown && call.m_Progress(call.m_From + fraction * (call.m_To - call.m_From));
  } catch (...) {
    call.m_Thrown = std::current_exception();
    return false;
  }
}

void HauberkCall::OnWarning(void *user, const char *message) {
  auto &call = *static_cast<HauberkCall *>(user);
  try {
    if (call.m_Context->m_WarningHandler) {
      call.m_Context->m_WarningHandler(message);
    } else if (Object::GetGlobalWarningDisplay()) {
      OutputWindowDisplayWarningText((std::string("WARNING: Hauberk: ") + message + '\n').c_str());
    }
  } catch (...) {
    call.m_Thrown = std::current_exception();
  }
}

void HauberkCall::Check(hb_status status) {
  if (m_Thrown) {
    std::rethrow_exception(std::exchange(m_Thrown, nullptr));
  }
  if (status == HB_ERROR_CANCELLED) {
    throw ProcessAborted(__FILE__, __LINE__);
  }
  if (status != HB_OK) {
    throw HauberkError(status, hb_context_error(Get()));
  }
}

} // namespace itk
