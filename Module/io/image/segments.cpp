#include "segments.h"

#include "io/names.h"
#include "io/text.h"

#include "itkHauberkContext.h"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

namespace io {
namespace {

using Header = std::map<std::string, std::string>;

std::optional<Colour> read_colour(const Header &header, const std::string &key) {
  const auto field = header.find(key);
  if (field == header.end()) {
    return {};
  }
  Colour colour{};
  std::istringstream words(field->second);
  for (double &share : colour) {
    std::string word;
    if (!(words >> word) || !read_number(word, share)) {
      throw std::runtime_error("its " + key + " must be three numbers");
    }
    share = std::clamp(share, 0.0, 1.0);
  }
  return colour;
}

std::vector<hb_segment> for_library(const std::vector<Segment> &segments, unsigned first,
                                    unsigned end) {
  std::vector<hb_segment> listed;
  for (const Segment &segment : segments) {
    if (segment.layer >= first && segment.layer < end) {
      listed.push_back({segment.layer, segment.value, segment.label});
    }
  }
  return listed;
}

} // namespace

std::vector<Segment> read_segments(itk::HauberkContext &context, const Header &header,
                                   unsigned layers) {
  std::vector<hb_header_field> fields;
  for (const auto &[key, value] : header) {
    fields.push_back({key.c_str(), value.c_str()});
  }
  std::vector<hb_named_segment> listed(fields.size());
  int count = 0;
  itk::HauberkCall call(&context);
  const hb_status status =
      hb_segments_read(call.Get(), fields.data(), static_cast<int>(fields.size()),
                       static_cast<int>(layers), listed.data(), &count);
  if (status == HB_ERROR_DATA) {
    throw std::runtime_error(hb_context_error(call.Get()));
  }
  call.Check(status);
  std::vector<Segment> segments;
  for (int number = 0; number < count; ++number) {
    const auto &[segment, name, id] = listed[number];
    segments.push_back({segment.label, name,
                        read_colour(header, "Segment" + std::to_string(number) + "_Color"),
                        static_cast<unsigned>(segment.layer), segment.value, id});
  }
  return segments;
}

const Segment *find_segment(const std::vector<Segment> &segments, int64_t label) {
  const auto found = std::find_if(segments.begin(), segments.end(),
                                  [&](const Segment &segment) { return segment.label == label; });
  return found == segments.end() ? nullptr : &*found;
}

std::string describe_label(const std::vector<Segment> &segments, int64_t label) {
  const Segment *segment = find_segment(segments, label);
  const bool named = segment != nullptr && !segment->name.empty();
  return "label " + std::to_string(label) + (named ? " (" + for_terminal(segment->name) + ')' : "");
}

std::string spell_colour(const Colour &colour) {
  return format("#%02lx%02lx%02lx", std::lround(255 * colour[0]), std::lround(255 * colour[1]),
                std::lround(255 * colour[2]));
}

Flattened flatten(itk::HauberkContext &context, const Image &image, unsigned first, unsigned end) {
  const bool small = std::all_of(image.segments.begin(), image.segments.end(),
                                 [](const Segment &segment) { return segment.label <= 255; });
  Flattened flat{make_image(context, image.volume.grid, small ? HB_UINT8 : HB_UINT32)};
  flat.labels.dimension = image.dimension;
  flat.labels.has_spacing = image.has_spacing;
  flat.labels.forms = image.forms;
  flat.labels.study = image.study;
  flat.labels.segments = image.segments;
  const std::vector<hb_segment> listed = for_library(image.segments, first, end);
  itk::HauberkCall call(&context);
  call.Check(hb_segments_flatten(call.Get(), &image.volume, static_cast<int>(image.layers),
                                 listed.data(), static_cast<int>(listed.size()),
                                 &flat.labels.volume, &flat.strays));
  return flat;
}

} // namespace io
