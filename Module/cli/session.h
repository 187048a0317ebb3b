// What every subcommand needs around its work: the context, timed stages with a progress bar,
// warnings, and the report.
#pragma once

#include "arguments.h"
#include "images.h"

#include "itkHauberkContext.h"

#include <nlohmann/json.hpp>

#include <array>
#include <cstdio>

namespace cli {

using Json = nlohmann::ordered_json;

template <typename... Values> std::string format(const char *pattern, Values... values) {
  std::string text(static_cast<size_t>(std::snprintf(nullptr, 0, pattern, values...)), '\0');
  (void)std::snprintf(text.data(), text.size() + 1, pattern, values...);
  return text;
}

class Session {
public:
  explicit Session(const Arguments &arguments);

  itk::HauberkContext &context() const { return *context_; }

  // Runs `work` and adds its time to the stage `name`. A failure of the data names `file`.
  void stage(const char *name, const std::string &file,
             const std::function<void(itk::HauberkCall &)> &work);

  // Reads an image; with `solid`, one that is not 3D is refused.
  Image read(const std::string &path, bool solid = true);

  void warn(const std::string &message);

  // Warns that `what` is empty, with the range of the image's values.
  void warn_empty(const std::string &what, const Image &image);

  // Reports where the last call did its work; CUDA once any has.
  void note_device(hb_device device);

  // A point or vector in the coordinates that the user chose.
  std::array<double, 3> shown(const double lps[3]) const;
  std::string spelled(const double lps[3]) const;
  const char *space() const { return arguments_.ras ? "RAS" : "LPS"; }

  // The report is both this object and lines of text.
  Json report = Json::object();
  void say(const char *label, const std::string &text);
  std::string report_text() const;
  void print_report() const;

private:
  void show_progress(const char *name, double fraction);
  void hide_progress();

  const Arguments &arguments_;
  itk::HauberkContext::Pointer context_;
  std::string lines_;
  bool terminal_;
  int percent_shown_ = -1;
};

} // namespace cli
