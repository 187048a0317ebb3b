#include "nrrd.h"

#include "image_io.h"
#include "io/paths.h"
#include "segments.h"
#include "stored_voxels.h"
#include "voxel_file.h"

#include "NrrdIO.h"

#include <cmath>
#include <utility>

namespace io {
namespace {

namespace fs = std::filesystem;

// In the order of hb_pixel.
constexpr int types[] = {nrrdTypeUChar, nrrdTypeChar,  nrrdTypeUShort, nrrdTypeShort,
                         nrrdTypeUInt,  nrrdTypeInt,   nrrdTypeULLong, nrrdTypeLLong,
                         nrrdTypeFloat, nrrdTypeDouble};

// It never owns the voxels.
using Header = std::unique_ptr<Nrrd, Nrrd *(*)(Nrrd *)>;
using State = std::unique_ptr<NrrdIoState, NrrdIoState *(*)(NrrdIoState *)>;

// The library's innermost cause, without the function that it starts with.
std::string last_error() {
  const std::unique_ptr<char, void (*)(void *)> report(biffGetDone(NRRD), std::free);
  const std::string line = cause_of(report ? report.get() : "");
  return line.substr(line.find(": ") == std::string::npos ? 0 : line.find(": ") + 2);
}

struct Described {
  Header header{nrrdNew(), nrrdNix};
  State state{nrrdIoStateNew(), nrrdIoStateNix};
  std::vector<std::string> files; // none if they are named by a pattern
  int64_t start = 0;
};

Described describe(Path path) {
  Described found;
  NrrdIoState &state = *found.state;
  state.skipData = 1;
  state.keepNrrdDataFileOpen = 1;
  if (nrrdLoad(found.header.get(), path.c_str(), &state) != 0) {
    const std::string cause = last_error();
    const bool ends = cause.find("EOF") != std::string::npos || cause.find("hit end") == 0 ||
                      (extension_of(path) == ".nrrd" && fs::file_size(path) < 1 << 16 &&
                       read_text(path).find("\n\n") == std::string::npos &&
                       read_text(path).find("\n\r\n") == std::string::npos);
    throw Refusal((ends ? "is truncated or damaged: " : "is damaged or unsupported: ") + cause);
  }
  for (unsigned number = 0; number < state.dataFNArr->len; ++number) {
    found.files.push_back((fs::path(path).parent_path() / state.dataFN[number]).string());
  }
  if (state.dataFile != nullptr) { // there is only one
    found.start = std::ftell(state.dataFile);
    (void)std::fclose(std::exchange(state.dataFile, nullptr));
    found.files.resize(1, path);
  }
  return found;
}

bool is_one_file(const Described &found) {
  return found.state->dataFNFormat == nullptr && found.files.size() == 1 &&
         fs::is_regular_file(found.files[0]);
}

// Of several files, the library reports one that is short.
void check_stored(const Described &found, double values, double bytes) {
  const NrrdEncoding *encoding = found.state->encoding;
  if (!is_one_file(found)) {
    return;
  }
  if (encoding == nrrdEncodingAscii) {
    check_numbers(found.files[0], found.start, values);
  } else if (encoding == nrrdEncodingBzip2) {
    throw Refusal("is compressed with bzip2, which cannot be read; save it with gzip");
  } else {
    check_length(found.files[0], found.start,
                 encoding == nrrdEncodingGzip ? Packing::gzip : Packing::none, bytes);
  }
}

bool is_spatial(const Nrrd &header, const NrrdAxisInfo &axis) {
  if (axis.kind != nrrdKindUnknown && axis.kind != nrrdKindDomain && axis.kind != nrrdKindSpace) {
    return false;
  }
  const auto has_direction = [](const NrrdAxisInfo &any) {
    return !std::isnan(any.spaceDirection[0]);
  };
  const auto has_spacing = [](const NrrdAxisInfo &any) { return !std::isnan(any.spacing); };
  const NrrdAxisInfo *end = header.axis + header.dim;
  const double *way = axis.spaceDirection;
  if (header.spaceDim > 0 && std::any_of(header.axis, end, has_direction)) {
    const bool is_time = header.spaceDim > 3 && way[0] == 0 && way[1] == 0 && way[2] == 0;
    return has_direction(axis) && !is_time;
  }
  return header.dim <= 3 || has_spacing(axis) || std::count_if(header.axis, end, has_spacing) < 3;
}

// Gives the axes in space, and the length of the runs in which the other one's volumes take turns.
std::vector<unsigned> sort_axes(const Nrrd &header, ImageFile &file, int64_t &run) {
  std::vector<unsigned> spatial;
  int64_t before = 1;
  for (unsigned number = 0; number < header.dim; ++number) {
    const NrrdAxisInfo &axis = header.axis[number];
    const auto size = static_cast<int64_t>(axis.size);
    if (spatial.size() < 3 && is_spatial(header, axis)) {
      spatial.push_back(number);
    } else if (size > 1 && file.count > 1) {
      throw Refusal(format("is a %uD image with two axes that are not in space, which cannot be "
                           "read; extract one volume",
                           header.dim));
    } else if (size > 1) {
      const bool is_colour = axis.kind == nrrdKind3Color || axis.kind == nrrdKindRGBColor ||
                             axis.kind == nrrdKind4Color || axis.kind == nrrdKindRGBAColor;
      file.count = size;
      file.several = is_colour                   ? Several::colours
                     : axis.kind <= nrrdKindList ? Several::volumes
                                                 : Several::values;
      run = before;
    }
    before *= size;
  }
  if (spatial.empty()) {
    throw Refusal("has no axis in space");
  }
  return spatial;
}

double unit_of(const char *unit) { return millimetres_in(unit == nullptr ? "" : unit); }

void place_by_directions(const Nrrd &header, const std::vector<unsigned> &axes, ImageFile &file) {
  hb_grid &grid = file.grid;
  const unsigned rows = std::min(header.spaceDim, 3U);
  for (unsigned axis = 0; axis < axes.size(); ++axis) {
    double step[3] = {0, 0, 0};
    for (unsigned row = 0; row < rows; ++row) {
      const double mm = unit_of(header.spaceUnits[row]);
      file.states_spacing[axis] = mm > 0;
      step[row] = header.axis[axes[axis]].spaceDirection[row] * (mm > 0 ? mm : 1);
      grid.origin[row] = std::isnan(header.spaceOrigin[row]) ? 0 : header.spaceOrigin[row] * mm;
    }
    // Rounded as in ITK, so that the command and a program that reads through ITK give equal bits.
    grid.spacing[axis] = std::sqrt(step[0] * step[0] + step[1] * step[1] + step[2] * step[2]);
    for (unsigned row = 0; row < 3 && grid.spacing[axis] > 0; ++row) {
      grid.direction[3 * row + axis] = step[row] * (1 / grid.spacing[axis]);
    }
  }
  // A picture in a space of three dimensions is one slice there, of no stated thickness.
  for (size_t row = 0; row < 3 && axes.size() == 2 && rows == 3; ++row) {
    file.dimension = 3;
    file.states_spacing[2] = false;
    const double *next = &grid.direction[3 * ((row + 1) % 3)];
    const double *last = &grid.direction[3 * ((row + 2) % 3)];
    grid.direction[3 * row + 2] = next[0] * last[1] - last[0] * next[1];
  }
  const bool is_ras = header.space == nrrdSpaceRightAnteriorSuperior ||
                      header.space == nrrdSpaceRightAnteriorSuperiorTime;
  mirror_grid(grid, is_ras,
              is_ras || header.space == nrrdSpaceLeftAnteriorSuperior ||
                  header.space == nrrdSpaceLeftAnteriorSuperiorTime);
}

void place_by_spacings(const Nrrd &header, const std::vector<unsigned> &axes, ImageFile &file) {
  for (unsigned axis = 0; axis < axes.size(); ++axis) {
    const NrrdAxisInfo &info = header.axis[axes[axis]];
    const bool is_node = info.center == nrrdCenterNode;
    const double mm = unit_of(info.units);
    const double spacing =
        mm * (std::isnan(info.spacing)
                  ? (info.max - info.min) / static_cast<double>(info.size - (is_node ? 1 : 0))
                  : info.spacing);
    file.states_spacing[axis] = mm > 0 && std::isfinite(spacing);
    if (file.states_spacing[axis]) {
      file.grid.spacing[axis] = std::fabs(spacing);
      file.grid.direction[size_t{4} * axis] = spacing < 0 ? -1 : 1;
      file.grid.origin[axis] =
          std::isnan(info.min) ? 0 : mm * info.min + (is_node ? 0 : spacing / 2);
    }
  }
}

std::map<std::string, std::string> segment_fields(const Nrrd &header) {
  std::map<std::string, std::string> fields;
  for (size_t pair = 0; pair < nrrdKeyValueSize(&header); ++pair) {
    if (std::string_view(header.kvp[2 * pair]).rfind("Segment", 0) == 0) {
      fields[header.kvp[2 * pair]] = header.kvp[2 * pair + 1];
    }
  }
  return fields;
}

// The library is left with text, and with voxels in several files or behind skipped bytes. It reads
// into voxels that it is given, if they have the right size.
Image load(itk::HauberkContext &context, Path path, const Described &found, const ImageFile &file) {
  const NrrdIoState &state = *found.state;
  const bool is_gzip = state.encoding == nrrdEncodingGzip && state.byteSkip == 0;
  if ((is_gzip || state.encoding == nrrdEncodingRaw) && is_one_file(found)) {
    const bool swapped = state.endian != airEndianUnknown && state.endian != airMyEndian();
    return read_to_end(context,
                       {found.files[0], found.start, is_gzip ? Packing::gzip : Packing::none}, 0,
                       {file.pixel, swapped}, file.grid, file.count);
  }
  const int64_t count = file.count;
  Image image = make_image(context, file.grid, file.pixel, static_cast<unsigned>(count));
  const Header header(nrrdNew(), nrrdNix);
  const auto values = static_cast<size_t>(hb_grid_voxels(&file.grid) * count);
  if (nrrdWrap_nva(header.get(), image.volume.data, types[file.pixel], 1, &values) != 0 ||
      nrrdLoad(header.get(), path.c_str(), nullptr) != 0) {
    throw Refusal("is truncated or damaged: " + last_error());
  }
  return image;
}

// A segmentation's layers must lie in a row at each voxel.
Image in_rows(itk::HauberkContext &context, const Image &stored, const ImageFile &file,
              int64_t run) {
  if (run == 1 || file.count == 1) {
    return stored;
  }
  Image image = make_image(context, file.grid, file.pixel, static_cast<unsigned>(file.count));
  const auto size = static_cast<int64_t>(hb_pixel_size(file.pixel));
  for (int64_t value = 0; value < hb_grid_voxels(&file.grid) * file.count; ++value) {
    const int64_t voxel = value / (run * file.count) * run + value % run;
    std::memcpy(static_cast<char *>(image.volume.data) +
                    (voxel * file.count + value / run % file.count) * size,
                static_cast<const char *>(stored.volume.data) + value * size,
                static_cast<size_t>(size));
  }
  return image;
}

} // namespace

ImageFile open_nrrd(const Opening &opening) {
  const auto found = std::make_shared<const Described>(describe(opening.path));
  const Nrrd &header = *found->header;
  const int *type = std::find(std::begin(types), std::end(types), header.type);
  if (type == std::end(types)) {
    throw Refusal("has an unsupported pixel type");
  }
  ImageFile file;
  file.pixel = static_cast<hb_pixel>(type - types);
  int64_t run = 1;
  const std::vector<unsigned> axes = sort_axes(header, file, run);
  file.dimension = static_cast<unsigned>(axes.size());
  for (unsigned axis = 0; axis < axes.size(); ++axis) {
    file.grid.size[axis] = static_cast<int64_t>(header.axis[axes[axis]].size);
  }
  header.spaceDim > 0 && !std::isnan(header.axis[axes[0]].spaceDirection[0])
      ? place_by_directions(header, axes, file)
      : place_by_spacings(header, axes, file);

  const auto values = static_cast<double>(nrrdElementNumber(&header));
  const double bytes = values * static_cast<double>(hb_pixel_size(file.pixel));
  check_stored(*found, values, bytes);
  check_voxels_fit(opening.path, bytes);
  itk::HauberkContext &context = opening.context;
  const auto all = [&context, path = opening.path, found, file] {
    return load(context, path, *found, file);
  };
  file.segments = read_segments(context, segment_fields(header), static_cast<unsigned>(file.count));
  if (file.segments.empty()) {
    file.read = in_turns(context, file, run, all);
  } else {
    file.read = [&context, all, file, run](int64_t) { return in_rows(context, all(), file, run); };
  }
  return file;
}

std::vector<std::string> nrrd_data_files(Path path) try {
  return describe(path).files;
} catch (const Refusal &) { // which comes again when it is read
  return {};
}

} // namespace io
