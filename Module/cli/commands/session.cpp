#include "session.h"

#include "cli/output/messages.h"
#include "cli/output/outputs.h"
#include "io/image/segments.h"
#include "io/text.h"
#include "system/system.h"

#include <chrono>
#include <cmath>
#include <filesystem>

namespace cli {
namespace {

// Shorter work would only flicker.
constexpr double progress_delay_ms = 300;
constexpr int bar_width = 30;

double now_ms() {
  const auto time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(time).count();
}

bool is_slow_to_read(const std::string &path) {
  constexpr uintmax_t slow_bytes = 1 << 22;
  std::error_code missing;
  return std::filesystem::is_directory(path, missing) ||
         (std::filesystem::file_size(path, missing) >= slow_bytes && !missing);
}

// CUDA starts once in a process, so a context of its own spares the session's the wait. That one
// then meets any failure again, and reports it.
void warm_card(const hb_context_options &options) {
  hb_context *context = nullptr;
  if (hb_context_create(&options, &context) == HB_OK) {
    (void)hb_context_set_device(context, HB_DEVICE_CUDA);
  }
  hb_context_destroy(context);
}

} // namespace

Session::Session(const Arguments &arguments)
    : report(arguments), arguments_(arguments),
      context_(itk::HauberkContext::New(arguments.context)),
      terminal_(!arguments.quiet && os::is_terminal(messages())) {
  context_->SetWarningHandler([this](const char *message) { warn(subject_ + message); });
  if (arguments.context.device == HB_DEVICE_CUDA) {
    card_ = std::async(std::launch::async | std::launch::deferred, warm_card, arguments.context);
    if (!is_slow_to_read(arguments.input)) {
      start_card();
    }
  }
}

// For lighter work, whether `auto` takes the card shows only in the voxels.
void Session::expect_heavy_work() {
  if (arguments_.context.device == HB_DEVICE_AUTO && is_slow_to_read(arguments_.input)) {
    likely_card_ =
        std::async(std::launch::async | std::launch::deferred, warm_card, arguments_.context);
  }
}

void Session::start_card() {
  const std::future<void> warming = std::move(card_);
  stage("start", "--device cuda", [&](itk::HauberkCall &) {
    warming.wait();
    context_->SetDevice(HB_DEVICE_CUDA);
  });
}

void Session::stage(const char *name, const std::string &file,
                    const std::function<void(itk::HauberkCall &)> &work) {
  if (card_.valid() && std::string_view(name) != "read") {
    start_card();
  }
  const double start = now_ms();
  try {
    itk::HauberkCall call(context_, [&](double fraction) {
      show_progress(name, start, fraction);
      return true;
    });
    std::optional<Hush> hush; // once for all the threads that write
    if (std::string_view(name) == "read" || std::string_view(name) == "write") {
      hush.emplace();
    }
    work(call);
  } catch (const itk::HauberkError &error) {
    hide_progress();
    if (error.GetStatus() == HB_ERROR_ARGUMENT) {
      throw WrongCall(file + ": " + error.GetDescription());
    }
    throw FileFailure(file, error.GetDescription());
  } catch (const std::bad_alloc &) {
    hide_progress();
    throw FileFailure(file, "out of memory");
  } catch (...) {
    hide_progress();
    throw;
  }
  if (!rounds_) {
    hide_progress();
  }
  report.add_time(name, now_ms() - start);
}

void Session::repeat(const char *name, int64_t rounds, const std::function<void(int64_t)> &work) {
  const double start = now_ms();
  for (int64_t round = 0; round < rounds; ++round) {
    rounds_ = {name, rounds, round, start};
    show_progress(name, start, 0);
    work(round);
  }
  rounds_.reset();
  hide_progress();
}

Image Session::read(const std::string &path, Need need) {
  const Image image = read_layers(path, need);
  return join_layers(path, image, 0, image.layers);
}

Image Session::layer_of(const std::string &path, const Image &image, unsigned layer) {
  return join_layers(path, image, layer, layer + 1);
}

Image Session::join_layers(const std::string &path, const Image &image, unsigned first,
                           unsigned end) {
  if (image.layers == 1) {
    return image;
  }
  Flattened flat;
  subject_ = path + ": ";
  stage("read", path, [&](itk::HauberkCall &) { flat = flatten(*context_, image, first, end); });
  subject_.clear();
  if (flat.strays > 0) {
    warn(path + ": " + counted(flat.strays, "voxel is", "voxels are") +
         " left out, for a value that no segment of that layer has");
  }
  return flat.labels;
}

const Image &Session::scan() {
  return scan_ ? *scan_
               : scan_.emplace(
                     read_layers(arguments_.scan.empty() ? arguments_.input : arguments_.scan));
}

Image Session::read_layers(const std::string &path, Need need) {
  Image image;
  std::vector<std::string> warnings;
  const bool is_main = path == (arguments_.scan.empty() ? arguments_.input : arguments_.scan);
  Reading reading = is_main ? arguments_.reading : Reading();
  reading.spacing = arguments_.reading.spacing;
  reading.wants_labels = need == Need::labels;
  if (!is_main && (scan_ || !arguments_.scan.empty())) {
    reading.scan = &scan();
  }
  try {
    stage("read", path,
          [&](itk::HauberkCall &) { image = read_image(*context_, path, reading, warnings); });
  } catch (const SeveralSeries &several) {
    const char *advice = is_main ? "; choose one with --series: "
                                 : "; put the one you want in a folder of its own: ";
    throw std::runtime_error(several.what() + (advice + several.list));
  }
  if (card_.valid()) {
    start_card();
  }
  if ((need == Need::scan || need == Need::labels) && image.dimension < 3) {
    throw FileFailure(path, format("is a %uD image, and this needs a 3D one", image.dimension));
  }
  if (need != Need::any && image.dimension == 3 && !image.has_spacing) {
    throw FileFailure(path, "states no spacing; give the size of its voxels with --spacing");
  }
  for (unsigned axis = 0; is_main && reading.spacing && axis < image.dimension; ++axis) {
    const double *stated = image.volume.grid.spacing;
    if (std::fabs(stated[axis] / (*reading.spacing)[axis] - 1) > 1e-3) {
      throw WrongCall(path + format(": states a spacing of %g, %g, %g mm; leave out --spacing",
                                    stated[0], stated[1], stated[2]));
    }
  }
  for (const std::string &warning : warnings) {
    warn(warning);
  }
  if (is_main) {
    scan_ = image;
  }
  return image;
}

void Session::warn(const std::string &message) {
  report.add_warning(message);
  if (!arguments_.quiet) {
    hide_progress();
    (void)std::fprintf(messages(), "hauberk: warning: %s\n", message.c_str());
  }
}

void Session::add_device(hb_device device) { report.add_device(device, context_->GetUnusedCard()); }

void Session::commit(Outputs &outputs) {
  if (const std::optional<std::string> warning = outputs.commit()) {
    warn(*warning);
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

std::vector<hb_label_summary> Session::labels_of(const Image &image, int64_t most) {
  itk::HauberkCall call(context_);
  std::vector<hb_label_summary> labels(static_cast<size_t>(most));
  int64_t count = 0;
  call.Check(hb_summarise_labels(call.Get(), &image.volume, labels.data(), most, &count));
  labels.resize(static_cast<size_t>(std::max<int64_t>(count, 0)));
  return labels;
}

int Session::threads() const { return hb_context_threads(itk::HauberkCall(context_).Get()); }

void Session::show_progress(const char *name, double start_ms, double fraction) {
  if (rounds_) {
    name = rounds_->name;
    start_ms = rounds_->start_ms;
    fraction =
        (static_cast<double>(rounds_->done) + fraction) / static_cast<double>(rounds_->count);
  }
  const int percent = static_cast<int>(100 * fraction);
  if (terminal_ && percent != percent_shown_ && now_ms() - start_ms > progress_delay_ms) {
    percent_shown_ = percent;
    const std::string done(static_cast<size_t>(percent * bar_width / 100), '#');
    (void)std::fprintf(messages(), "\r%-10s [%-*s] %3d%%", name, bar_width, done.c_str(), percent);
  }
}

void Session::hide_progress() {
  if (percent_shown_ >= 0) {
    percent_shown_ = -1;
    (void)std::fprintf(messages(), "\r%*s\r", bar_width + 18, "");
  }
}

} // namespace cli
