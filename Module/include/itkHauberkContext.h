// What the filters share: a context of the C library, and the way to call it from ITK.
#ifndef itkHauberkContext_h
#define itkHauberkContext_h

#include "HauberkExport.h"
#include "itkObject.h"
#include "itkObjectFactory.h"

#include <hauberk/hauberk.h>

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

namespace itk {

class HauberkCall;
class ProcessObject;

/** \class HauberkError
 * \brief A failure of the C library; the description is one line on its cause.
 * \ingroup Hauberk */
class Hauberk_EXPORT HauberkError : public ExceptionObject {
public:
  HauberkError(hb_status status, const std::string &cause);
  const char *GetNameOfClass() const override;
  hb_status GetStatus() const { return m_Status; }

private:
  hb_status m_Status;
};

/** \class HauberkContext
 * \brief The device and the working memory that filters use.
 *
 * Filters share GetDefault(), so that a chain starts CUDA once. Filters that run on several threads
 * take turns at a context; give each its own to run them side by side.
 * \ingroup Hauberk */
class Hauberk_EXPORT HauberkContext : public Object {
public:
  ITK_DISALLOW_COPY_AND_MOVE(HauberkContext);
  using Self = HauberkContext;
  using Superclass = Object;
  using Pointer = SmartPointer<Self>;
  using WarningHandler = std::function<void(const char *)>;
  const char *GetNameOfClass() const override { return "HauberkContext"; }

  static Pointer New(const hb_context_options &options = hb_context_defaults());
  static Self *GetDefault();

  /** HB_DEVICE_AUTO by default. HB_DEVICE_CUDA throws, with the reason, without a usable card. */
  void SetDevice(hb_device device);
  hb_device GetDevice() const;

  /** Where the last call did its work. */
  hb_device GetLastDevice() const;

  /** Why that call left the machine's card unused; empty if it used one, or there is none. */
  std::string GetUnusedCard() const;

  /** Without a handler, warnings go to itk::OutputWindow. */
  void SetWarningHandler(WarningHandler handler);

  /** An uninitialised block, which keeps this context alive. */
  std::shared_ptr<void> Allocate(hb_memory memory, size_t bytes);

  /** Frees the working memory that is kept for the next call. */
  void Trim();

protected:
  explicit HauberkContext(const hb_context_options &options);
  ~HauberkContext() override;
  void PrintSelf(std::ostream &os, Indent indent) const override;

private:
  friend class HauberkCall;
  hb_context *m_Context{};
  mutable std::recursive_mutex m_Mutex;
  HauberkCall *m_Listener{};
  WarningHandler m_WarningHandler;
};

/** \class HauberkCall
 * \brief Holds a context while it lives, and turns the C library's reports into ITK's.
 * \ingroup Hauberk */
class Hauberk_EXPORT HauberkCall {
public:
  ITK_DISALLOW_COPY_AND_MOVE(HauberkCall);

  /** Takes the fraction done, and returns false to cancel. */
  using ProgressHandler = std::function<bool(double)>;

  explicit HauberkCall(HauberkContext *context, ProgressHandler progress = {});

  /** Works with the filter's threads, sends its progress events, and obeys its abort flag. */
  HauberkCall(HauberkContext *context, ProcessObject &filter);
  ~HauberkCall();

  HauberkContext *GetContext() const { return m_Context; }
  hb_context *Get() const { return m_Context->m_Context; }

  /** Gives the calls that follow this share of the progress. */
  void SetStage(double from, double to);

  /** Throws ProcessAborted, HauberkError or what a handler threw, unless all went well. */
  void Check(hb_status status);

private:
  static void Listen(HauberkContext &context, HauberkCall *listener);
  static bool OnProgress(void *user, double fraction);
  static void OnWarning(void *user, const char *message);

  HauberkContext::Pointer m_Context;
  std::lock_guard<std::recursive_mutex> m_Lock;
  ProgressHandler m_Progress;
  HauberkCall *m_Outer; // an observer may run another filter
  int m_OuterThreads;
  double m_From{0};
  double m_To{1};
  std::exception_ptr m_Thrown; // kept until the C library has returned
};

} // namespace itk

/** The context of a filter that has the member m_Context. */
#define itkHauberkContextMacro()                                                                   \
  itkSetObjectMacro(Context, HauberkContext);                                                      \
  HauberkContext *GetContext() const {                                                             \
    return m_Context ? m_Context.GetPointer() : HauberkContext::GetDefault();                      \
  }                                                                                                \
  ITK_MACROEND_NOOP_STATEMENT

#endif
