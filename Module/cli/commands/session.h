// What every subcommand needs around its work: the context, timed stages with a progress bar,
// warnings, and the report.
#pragma once

#include "cli/output/report.h"

#include "itkHauberkContext.h"

#include <future>

namespace cli {

// More values than this are grey levels, not labels.
inline constexpr int64_t most_labels = 250;

class Outputs;

// What an image is read as. The last two must be 3D. A 3D image must have a spacing, but for `any`.
enum class Need { any, picture_or_scan, scan, labels };

class Session {
public:
  explicit Session(const Arguments &arguments);

  itk::HauberkContext &context() const { return *context_; }

  // Runs `work` and adds its time to the stage `name`. A failure of the data names `file`.
  void stage(const char *name, const std::string &file,
             const std::function<void(itk::HauberkCall &)> &work);

  // Runs `work` for each round from 0, under one progress bar for all the stages within.
  void repeat(const char *name, int64_t rounds, const std::function<void(int64_t)> &work);

  // The layers of a segmentation become one label image, with a warning if segments overlap.
  Image read(const std::string &path, Need need = Need::scan);

  // The same, but the layers stay, for layer_of() to give one at a time as label images.
  Image read_layers(const std::string &path, Need need = Need::scan);
  Image layer_of(const std::string &path, const Image &image, unsigned layer);

  // The scan of --scan, or else the input once it has been read.
  const Image &scan();

  void warn(const std::string &message);

  // Reports where the last call did its work.
  void add_device(hb_device device);

  // Moves the outputs into place, and passes on their warning.
  void commit(Outputs &outputs);

  // Warns that `what` is empty, with the range of the image's values.
  void warn_empty(const std::string &what, const Image &image);

  // None when the image has more than `most` values, or one that is negative or not whole.
  std::vector<hb_label_summary> labels_of(const Image &image, int64_t most = most_labels);

  int threads() const;
  void print_report() const { report.print(threads()); }

  Report report;

  // Before the input is read: starts any card meanwhile, as `auto` is then likely to take it.
  void expect_heavy_work();

private:
  void start_card();
  Image join_layers(const std::string &path, const Image &image, unsigned first, unsigned end);
  void show_progress(const char *name, double start_ms, double fraction);
  void hide_progress();

  const Arguments &arguments_;
  itk::HauberkContext::Pointer context_;
  std::optional<Image> scan_;
  std::future<void> card_;        // that starts while the input is read
  std::future<void> likely_card_; // the same, where nothing need wait for it
  bool terminal_;
  std::string subject_; // put before the library's warnings
  int percent_shown_ = -1;

  struct Rounds {
    const char *name;
    int64_t count;
    int64_t done;
    double start_ms;
  };
  std::optional<Rounds> rounds_;
};

} // namespace cli
