#include "session.h"

#include "failure.h"
#include "outputs.h"

#include <chrono>
#include <cmath>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace cli {
namespace {

// Shorter work would only flicker.
constexpr double progress_delay_ms = 300;
constexpr int bar_width = 30;

double now_ms() {
  const auto time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(time).count();
}

} // namespace

Session::Session(const Arguments &arguments)
    : arguments_(arguments), context_(itk::HauberkContext::New(arguments.context)),
      terminal_(!arguments.quiet && isatty(fileno(stderr)) != 0) {
  context_->SetWarningHandler([this](const char *message) { warn(message); });
  if (arguments.context.device == HB_DEVICE_CUDA) {
    stage("start", "--device cuda",
          [&](itk::HauberkCall &) { context_->SetDevice(HB_DEVICE_CUDA); });
  }
}

void Session::stage(const char *name, const std::string &file,
                    const std::function<void(itk::HauberkCall &)> &work) {
  const double start = now_ms();
  try {
    itk::HauberkCall call(context_, [&](double fraction) {
      if (terminal_ && now_ms() - start > progress_delay_ms) {
        show_progress(name, fraction);
      }
      return !interrupted();
    });
    work(call);
  } catch (const itk::HauberkError &error) {
    hide_progress();
    if (error.GetStatus() == HB_ERROR_ARGUMENT) {
      throw WrongCall(file + ": " + error.GetDescription());
    }
    throw FileFailure(file, error.GetDescription());
  } catch (...) {
    hide_progress();
    stop_if_interrupted();
    throw;
  }
  hide_progress();
  Json &ms = report["ms"][name];
  ms = (ms.is_null() ? 0 : ms.get<double>()) + now_ms() - start;
}

Image Session::read(const std::string &path, bool solid) {
  Image image;
  std::vector<std::string> warnings;
  stage("read", path, [&](itk::HauberkCall &) { image = read_image(*context_, path, warnings); });
  if (solid && image.dimension < 3) {
    throw FileFailure(path, format("is a %uD image, and this needs a 3D one", image.dimension));
  }
  for (const std::string &warning : warnings) {
    warn(warning);
  }
  return image;
}

void Session::warn(const std::string &message) {
  report["warnings"].push_back(message);
  if (!arguments_.quiet) {
    hide_progress();
    (void)std::fprintf(stderr, "hauberk: warning: %s\n", message.c_str());
  }
}

void Session::warn_empty(const std::string &what, const Image &image) {
  itk::HauberkCall call(context_);
  double least = 0;
  double greatest = 0;
  call.Check(hb_volume_range(call.Get(), &image.volume, &least, &greatest));
  warn(what + " is empty: " + arguments_.input +
       (std::isnan(least) ? " has no finite value"
                          : format(" has values from %.10g to %.10g", least, greatest)));
}

void Session::note_device(hb_device device) {
  if (device == HB_DEVICE_CUDA || !report.contains("device")) {
    report["device"] = device == HB_DEVICE_CUDA ? "cuda" : "cpu";
  }
}

std::array<double, 3> Session::shown(const double lps[3]) const {
  const double sign = arguments_.ras ? -1 : 1;
  return {sign * lps[0] + 0.0, sign * lps[1] + 0.0, lps[2] + 0.0}; // the sum turns -0 into 0
}

std::string Session::spelled(const double lps[3]) const {
  const auto vector = shown(lps);
  return format("%.6g,%.6g,%.6g", std::round(100 * vector[0]) / 100 + 0.0,
                std::round(100 * vector[1]) / 100 + 0.0, std::round(100 * vector[2]) / 100 + 0.0);
}

void Session::say(const char *label, const std::string &text) {
  lines_ += format("%-10s %s\n", label, text.c_str());
}

std::string Session::report_text() const {
  // File names need not be UTF-8.
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

void Session::print_report() const {
  std::string text = arguments_.json ? report_text() : arguments_.quiet ? "" : lines_;
  if (!arguments_.json && !arguments_.quiet && report.contains("device")) {
    const itk::HauberkCall call(context_);
    const std::string device =
        report["device"] == "cuda"
            ? format("cuda (%s)", hb_cuda_describe(arguments_.context.cuda_index).name)
            : format("cpu (threads: %d)", hb_context_threads(call.Get()));
    std::string times;
    for (const auto &[name, ms] : report["ms"].items()) {
      times += format("%s%s %.1f", times.empty() ? "" : ", ", name.c_str(), ms.get<double>());
    }
    text += format("%-10s %s\n%-10s %s\n", "device", device.c_str(), "time, ms", times.c_str());
  }
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw FileFailure("standard output", "the report cannot be written");
  }
}

void Session::show_progress(const char *name, double fraction) {
  const int percent = static_cast<int>(100 * fraction);
  if (percent != percent_shown_) {
    percent_shown_ = percent;
    const std::string done(static_cast<size_t>(percent * bar_width / 100), '#');
    (void)std::fprintf(stderr, "\r%-10s [%-*s] %3d%%", name, bar_width, done.c_str(), percent);
  }
}

void Session::hide_progress() {
  if (percent_shown_ >= 0) {
    percent_shown_ = -1;
    (void)std::fprintf(stderr, "\r%*s\r", bar_width + 18, "");
  }
}

} // namespace cli
