#include "report.h"

#include "io/image/segments.h"
#include "io/names.h"
#include "io/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace cli {
namespace {

using Json = nlohmann::ordered_json;

double voxel_ml(const hb_grid &grid) {
  const double *d = grid.direction;
  const double determinant = d[0] * (d[4] * d[8] - d[5] * d[7]) -
                             d[1] * (d[3] * d[8] - d[5] * d[6]) +
                             d[2] * (d[3] * d[7] - d[4] * d[6]);
  return std::fabs(determinant) * grid.spacing[0] * grid.spacing[1] * grid.spacing[2] / 1000;
}

std::string line(const std::string &label, const std::string &text) {
  return format("%-10s %s\n", label.c_str(), text.c_str());
}

// The start of a label's entry.
Json name_label(const Image &image, int64_t label) {
  Json entry = {{"label", label}};
  if (const Segment *segment = find_segment(image.segments, label)) {
    entry["name"] = segment->name;
    if (segment->colour) {
      entry["colour"] = *segment->colour;
    }
  }
  return entry;
}

// The end of a label's line, which is where text of any length does least harm.
std::string colour_and_name(const Image &image, int64_t label) {
  const Segment *segment = find_segment(image.segments, label);
  if (segment == nullptr) {
    return "";
  }
  return (segment->colour ? ", " + spell_colour(*segment->colour) : "") +
         (segment->name.empty() ? "" : ", " + for_terminal(segment->name));
}

} // namespace

Report::Report(const Arguments &arguments)
    : arguments_(arguments), json_(std::make_unique<Json>(Json::object())) {}

Report::~Report() = default;

Json &Report::at(const char *key) { return (*json_)[key]; }

void Report::add_time(const char *stage, double ms) {
  Json &total = at("ms")[stage];
  total = (total.is_null() ? 0 : total.get<double>()) + ms;
}

void Report::add_warning(const std::string &message) { at("warnings").push_back(message); }

void Report::add_device(hb_device device, const std::string &unused_card) {
  if (device == HB_DEVICE_CUDA || json_->value("device", "") == "cuda") {
    at("device") = "cuda";
    json_->erase("unused_card");
    return;
  }
  at("device") = "cpu";
  if (!unused_card.empty()) {
    at("unused_card") = unused_card;
  }
}

void Report::add_machine(int threads) {
  at("version") = hb_version();
  say("hauberk", hb_version());
  at("threads") = threads;
  say("cpu", format("threads: %d", threads));
  at("cuda") = Json::array();
  for (int index = 0; index < std::max(hb_cuda_count(), 1); ++index) {
    const hb_cuda_info card = hb_cuda_describe(index);
    at("cuda").push_back({{"usable", card.usable},
                          {"name", card.name},
                          {"reason", card.reason},
                          {"memory_bytes", card.memory_bytes}});
    say(format("cuda:%d", index),
        card.usable
            ? format("%s, %.0f GiB, compute capability %.1f", card.name,
                     static_cast<double>(card.memory_bytes) / (1 << 30), card.capability / 10.0)
            : format("not used: %s", card.reason));
  }
}

void Report::add_geometry(const Image &scan) {
  static const char *const pixels[] = {"uint8", "int8",   "uint16", "int16",   "uint32",
                                       "int32", "uint64", "int64",  "float32", "float64"};
  const hb_grid &grid = scan.volume.grid;
  at("space") = space();
  at("dimension") = scan.dimension;
  at("pixel") = pixels[scan.volume.pixel];
  at("size") = grid.size;
  say("size", format("%sx%sx%s, %s", std::to_string(grid.size[0]).c_str(),
                     std::to_string(grid.size[1]).c_str(), std::to_string(grid.size[2]).c_str(),
                     pixels[scan.volume.pixel]));
  if (scan.layers > 1) {
    at("layers") = scan.layers;
    say("layers", std::to_string(scan.layers));
  }
  if (!scan.has_spacing) {
    add_missing_spacing(grid);
    return;
  }
  at("spacing") = grid.spacing;
  at("origin") = shown(grid.origin);
  say("spacing", format("%g, %g, %g mm", grid.spacing[0], grid.spacing[1], grid.spacing[2]));
  say("origin", spelled(grid.origin) + " (" + space() + ")");

  std::string axes;
  for (int axis = 0; axis < 3; ++axis) {
    const double along[] = {grid.direction[axis], grid.direction[3 + axis],
                            grid.direction[6 + axis]};
    const auto way = shown(along);
    at("axes").push_back(way);
    axes += format("%s%.4g,%.4g,%.4g", axis == 0 ? "" : "  ", way[0], way[1], way[2]);
  }
  say("axes", axes);

  std::array<double, 3> least{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  std::array<double, 3> most{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (int corner = 0; corner < 8; ++corner) {
    double place[3];
    for (int axis = 0; axis < 3; ++axis) {
      place[axis] = static_cast<double>((corner >> axis & 1) * grid.size[axis]) - 0.5;
    }
    hb_grid_to_point(&grid, place, place);
    for (int axis = 0; axis < 3; ++axis) {
      least[axis] = std::min(least[axis], shown(place)[axis]);
      most[axis] = std::max(most[axis], shown(place)[axis]);
    }
  }
  at("bounds") = Json::array({least, most});
  const auto span = [&](int axis) {
    return decimal(least[axis], 1) + " to " + decimal(most[axis], 1);
  };
  say("bounds", "x " + span(0) + ", y " + span(1) + ", z " + span(2));
}

// The grid has 1 mm along each axis for which the file states nothing.
void Report::add_missing_spacing(const hb_grid &grid) {
  Json known = Json::array();
  std::string stated;
  for (int axis = 0; axis < 3; ++axis) {
    known.push_back(grid.spacing[axis] == 1 ? Json() : Json(grid.spacing[axis]));
    if (grid.spacing[axis] != 1) {
      stated = names_of({stated, format("%g mm along %c", grid.spacing[axis], "xyz"[axis])});
    }
  }
  at("spacing") = stated.empty() ? Json() : known;
  say("spacing", (stated.empty() ? "none is stated" : "only " + stated + " is stated") +
                     "; give it with --spacing");
}

void Report::add_values(const Image &scan, const std::array<double, 2> &range,
                        const std::vector<hb_label_summary> &labels) {
  at("range") = range;
  say("values", format("%.10g to %.10g", range[0], range[1]));
  for (const hb_label_summary &label : labels) {
    const double ml = static_cast<double>(label.voxels) * voxel_ml(scan.volume.grid);
    Json entry = name_label(scan, label.label);
    entry["voxels"] = label.voxels;
    if (scan.has_spacing) {
      entry["ml"] = ml;
      entry["centroid"] = shown(label.centroid);
    }
    at("labels").push_back(entry);
    say("label " + std::to_string(label.label),
        (scan.has_spacing ? format("%.2f mL, centroid %s", ml, spelled(label.centroid).c_str())
                          : counted(label.voxels, "voxel")) +
            colour_and_name(scan, label.label));
  }
}

void Report::add_mask(const hb_grid &grid, int64_t voxels, bool has_spacing) {
  const double ml = static_cast<double>(voxels) * voxel_ml(grid);
  at("voxels") = voxels;
  if (has_spacing) {
    at("mask_ml") = ml;
  }
  say("mask", counted(voxels, "voxel") + (has_spacing ? format(", %.1f mL", ml) : ""));
}

void Report::add_mesh(int64_t points, int64_t triangles, std::optional<double> ml) {
  at("points") = points;
  at("triangles") = triangles;
  if (ml) {
    at("surface_ml") = *ml;
  }
  say("surface", counted(points, "point") + ", " + counted(triangles, "triangle") +
                     (ml ? ", " + decimal(*ml, 1) + " mL" : ""));
}

void Report::add_area(double mm2) {
  at("area_mm2") = mm2;
  say("area", format("%.1f mm^2", mm2));
}

void Report::add_label_surface(const Image &labels, const LabelSurface &surface) {
  const hb_part &part = surface.part;
  const double ml = static_cast<double>(part.voxels) * voxel_ml(labels.volume.grid);
  Json entry = name_label(labels, part.label);
  entry["voxels"] = part.voxels;
  entry["voxel_ml"] = ml;
  if (surface.ml) {
    entry["surface_ml"] = *surface.ml;
  }
  entry["area_mm2"] = surface.area;
  entry["points"] = part.point_count;
  entry["triangles"] = part.triangle_count;
  if (!surface.file.empty()) {
    entry["file"] = surface.file;
  }
  at("labels").push_back(entry);
  say("label " + std::to_string(part.label),
      format("voxels %.3f mL, ", ml) +
          (surface.ml ? "mesh " + decimal(*surface.ml, 3) + " mL, " : "") +
          format("%.1f mm^2", surface.area) + colour_and_name(labels, part.label));
}

void Report::add_views(int count, int64_t width, int64_t height, bool calibrated) {
  at("views") = count;
  at("size") = {width, height};
  at("calibrated") = calibrated;
  say("views", std::to_string(count) + " of " + std::to_string(width) + 'x' +
                   std::to_string(height) +
                   (calibrated ? ", from depths and cameras" : ", from disparities"));
}

void Report::add_files(const std::vector<std::string> &files) {
  at("files") = files;
  say("results", files.front() + (files.size() > 1 ? " to " + files.back() : ""));
}

void Report::add_agents(int64_t count, bool had_velocities) {
  at("agents") = count;
  at("start_velocities") = had_velocities ? "file" : "random";
  say("agents", std::to_string(count) + (had_velocities ? ", with the file's velocities"
                                                        : ", with random velocities at the start"));
}

void Report::add_frames(int64_t count) {
  at("frames") = count;
  say("frames", std::to_string(count));
}

void Report::add_motion(int64_t steps, const double centre[3], double mean_speed) {
  at("steps") = steps;
  at("space") = space();
  at("centre") = shown(centre);
  at("mean_speed") = mean_speed;
  say("after", counted(steps, "step") + format(": centre %s (%s), mean speed %.3g mm a step",
                                               spelled(centre).c_str(), space(), mean_speed));
}

void Report::add_neighbours(int64_t points, int64_t queries, int k) {
  at("points") = points;
  at("queries") = queries;
  at("k") = k;
  say("search", counted(k, "neighbour") + " for " + counted(queries, "query", "queries") +
                    " among " + counted(points, "point"));
}

void Report::add_nearest(double mean, double greatest) {
  at("nearest") = {{"mean", mean}, {"greatest", greatest}};
  say("nearest", format("mean %.6g mm, greatest %.6g mm", mean, greatest));
}

void Report::say(const std::string &label, const std::string &text) { lines_ += line(label, text); }

std::string Report::json() const {
  // File names need not be UTF-8.
  return json_->dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

void Report::print(int threads) const {
  std::string text = arguments_.json ? json() : arguments_.quiet ? "" : lines_;
  if (!arguments_.json && !arguments_.quiet && json_->contains("device")) {
    const std::string device =
        json_->at("device") == "cuda"
            ? format("cuda (%s)", hb_cuda_describe(arguments_.context.cuda_index).name)
            : format("cpu (threads: %d)", threads);
    std::string times;
    for (const auto &[name, ms] : json_->at("ms").items()) {
      times += format("%s%s %.1f", times.empty() ? "" : ", ", name.c_str(), ms.get<double>());
    }
    text += line("device", device);
    if (json_->contains("unused_card")) {
      text += line("card", "not used: " + json_->at("unused_card").get<std::string>());
    }
    text += line("time, ms", times);
  }
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw FileFailure("standard output", "the report cannot be written");
  }
}

std::array<double, 3> Report::shown(const double lps[3]) const {
  const double sign = arguments_.ras ? -1 : 1;
  return {sign * lps[0] + 0.0, sign * lps[1] + 0.0, lps[2] + 0.0}; // the sum turns -0 into 0
}

std::string Report::spelled(const double lps[3]) const {
  const auto vector = shown(lps);
  return format("%.6g,%.6g,%.6g", std::round(100 * vector[0]) / 100 + 0.0,
                std::round(100 * vector[1]) / 100 + 0.0, std::round(100 * vector[2]) / 100 + 0.0);
}

} // namespace cli
