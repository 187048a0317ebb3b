#include "context.h"

#include "module.h"

#include <utility>

#ifdef _WIN32
#include <process.h>
#else
#include <unistd.h>
#endif

namespace binding {

// Taking the GIL can mean waiting for another thread, so a call does it only this often.
constexpr std::chrono::milliseconds report_interval(50);

Context::Context(int card) : process_(getpid()) {
  hb_context_options options = hb_context_defaults();
  options.cuda_index = card;
  if (hb_context_create(&options, &context_) != HB_OK) {
    throw std::bad_alloc();
  }
  hb_context_set_progress(
      context_,
      [](void *self, double fraction) { return static_cast<Context *>(self)->report(fraction); },
      this);
  hb_context_set_warning(
      context_,
      [](void *self, const char *text) {
        static_cast<Context *>(self)->warnings_.emplace_back(text);
      },
      this);
}

Context::~Context() {
  if (process_ == getpid()) { // a forked child must not free what belongs to its parent's card
    hb_context_destroy(context_);
  }
}

void Context::prepare(int device, int threads, uintptr_t stream, nb::object progress) {
  if (busy_) {
    throw std::runtime_error("a body or flock cannot be used from within one of its own calls");
  }
  if (device != hb_context_device(context_)) {
    call([&] { return hb_context_set_device(context_, static_cast<hb_device>(device)); });
  }
  hb_context_set_threads(context_, threads);
  hb_context_set_stream(context_,
                        reinterpret_cast<void *>(stream)); // NOLINT(performance-no-int-to-ptr)
  progress_ = progress.is_none() ? nb::object() : std::move(progress);
}

bool Context::report(double fraction) noexcept {
  const auto now = std::chrono::steady_clock::now();
  if (now >= next_report_ && !interruption_) {
    next_report_ = now + report_interval;
    const nb::gil_scoped_acquire acquired;
    try {
      if (PyErr_CheckSignals() != 0) {
        throw nb::python_error();
      }
      if (progress_.is_valid()) {
        progress_(from_ + fraction * (to_ - from_));
      }
    } catch (...) {
      interruption_ = std::current_exception();
    }
  }
  return !interruption_;
}

void Context::call(const std::function<hb_status()> &work, double from, double to) {
  from_ = from;
  to_ = to;
  next_report_ = std::chrono::steady_clock::now() + report_interval;
  busy_ = true;
  hb_status status = HB_OK;
  {
    const nb::gil_scoped_release released;
    status = work();
  }
  busy_ = false;
  if (interruption_) {
    std::rethrow_exception(std::exchange(interruption_, nullptr));
  }
  if (status != HB_OK) {
    PyObject *kind = status == HB_ERROR_MEMORY   ? PyExc_MemoryError
                     : status == HB_ERROR_DEVICE ? PyExc_RuntimeError
                                                 : PyExc_ValueError;
    PyErr_Format(kind, "%s", hb_context_error(context_));
    throw nb::python_error();
  }
}

std::vector<std::string> Context::finish() {
  progress_.reset();
  return std::exchange(warnings_, {});
}

void bind_context(nb::module_ &module) {
  nb::class_<Context>(module, "Context")
      .def(nb::init<int>())
      .def("prepare", &Context::prepare, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("finish",
           [](Context &self) {
             nb::list texts; // as bytes, since a long one may end within a character
             for (const std::string &text : self.finish()) {
               texts.append(nb::bytes(text.c_str()));
             }
             return texts;
           })
      .def("unused_card",
           [](const Context &self) { return std::string(hb_context_unused_card(self.get())); })
      .def("trim", [](const Context &self) { hb_context_trim(self.get()); });

  module.def("describe_card", [](int index) {
    const hb_cuda_info info = hb_cuda_describe(index);
    return std::tuple<std::string, uint64_t, std::string>(info.name, info.memory_bytes,
                                                          info.usable ? "" : info.reason);
  });
  module.def("count_cards", hb_cuda_count);
  module.def("version", hb_version);
}

} // namespace binding
