// hauberk convert: a scan or a segmentation, as it is read, in another format.
#include "image_output.h"

namespace cli {
namespace {

bool names_slicer_segments(Path path) {
  const std::filesystem::path name = lower_case(path);
  return (name.extension() == ".nrrd" || name.extension() == ".nhdr") &&
         name.stem().extension() == ".seg";
}

bool holds_grey_values(Session &session, const Image &image, size_t label_count) {
  itk::HauberkCall call(&session.context());
  if (label_count == 0) {
    std::array<double, 2> range{};
    call.Check(hb_volume_range(call.Get(), &image.volume, range.data(), &range[1]));
    return range[0] != 0 || range[1] != 0;
  }
  hb_kind kind = HB_KIND_LABELS;
  if (image.segments.empty() && (label_count > most_labels || image.study)) {
    call.Check(hb_image_kind(call.Get(), &image.volume, &kind));
  }
  return kind != HB_KIND_LABELS;
}

// Slicer shows only the segments that a file lists.
void list_every_label(Session &session, Path path, Image &image) {
  const std::vector<hb_label_summary> labels = session.labels_of(image, HB_MOST_SEGMENTS);
  if (holds_grey_values(session, image, labels.size())) {
    throw FileFailure(path, "holds grey values, not labels; a scan goes into a .nrrd, or as DICOM "
                            "into a folder such as out/");
  }
  const std::map<int64_t, std::string> names = names_of(image);
  for (const hb_label_summary &found : labels) {
    if (names.count(found.label) == 0) {
      image.segments.push_back({found.label, "", {}, 0, found.label});
    }
  }
}

} // namespace

void convert(const Arguments &arguments) {
  Path input = arguments.input;
  Path output = arguments.output;
  const bool keeps_layers = names_a_seg(output) || names_slicer_segments(output);
  if (arguments.binary && !names_a_seg(output)) {
    throw WrongCall("--binary is for a DICOM SEG, whose name ends in .dcm");
  }
  Outputs outputs({input, arguments.scan});
  plan_image(outputs, output, keeps_layers ? Content::labels : Content::values);
  Session session(arguments);
  Image image = keeps_layers ? session.read_layers(input, Need::labels)
                             : session.read(input, names_a_series(output) ? Need::scan
                                                                          : Need::picture_or_scan);
  if (keeps_layers && image.layers == 1) {
    list_every_label(session, input, image);
  }
  const bool is_labels = keeps_layers || !names_of(image).empty();
  if (is_labels && names_a_series(output)) {
    throw FileFailure(input,
                      "holds labels, which go into a SEG such as seg.dcm, not into a series");
  }
  const Content content = arguments.binary ? Content::binary_labels
                          : is_labels      ? Content::labels
                                           : Content::values;
  check_image(session, output, image);
  put_image(session, outputs, output, content, image.volume, image, "Converted");
  session.commit(outputs);
  session.report.add_geometry(image);
  session.print_report();
}

} // namespace cli
