#include "image_file.h"

#include "image_io.h"
#include "io/names.h"
#include "io/text.h"

#include <cstring>

namespace io {
namespace {

struct Unit {
  double mm;
  std::vector<std::string_view> spellings;
};

// Micro is also in Latin-1, in Greek, and as ImageJ escapes it.
const Unit units[] = {
    {0, {"pixel", "px", "voxel", "unknown", "none", "?", "???", "reference frame"}},
    {1e-9, {"pm", "picometer", "picometre"}},
    {1e-7,
     {"a", "\u00c5", "\u00e5", "\u212b", "\xc5", "\\u00c5", "angstrom", "\u00e5ngstr\u00f6m"}},
    {1e-6, {"nm", "nanometer", "nanometre"}},
    {1e-3,
     {"um", "\u00b5m", "\u03bcm", "\xb5m", "\\u00b5m", "\\u03bcm", "micron", "micrometer",
      "micrometre"}},
    {1, {"", "mm", "millimeter", "millimetre"}},
    {10, {"cm", "centimeter", "centimetre"}},
    {25.4, {"in", "inch", "inche"}},
    {100, {"dm", "decimeter", "decimetre"}},
    {1e3, {"m", "meter", "metre"}},
};

} // namespace

std::function<Image(int64_t)> in_turns(itk::HauberkContext &context, const ImageFile &file,
                                       int64_t run, std::function<Image()> load) {
  return [&context, run, count = file.count, load = std::move(load),
          all = Image()](int64_t number) mutable {
    if (count == 1) {
      return load();
    }
    if (!all.storage) {
      all = load();
    }
    const Image one = make_image(context, all.volume.grid, all.volume.pixel);
    const int64_t bytes = run * static_cast<int64_t>(hb_pixel_size(one.volume.pixel));
    const int64_t runs = hb_grid_voxels(&one.volume.grid) / run;
    const char *from = static_cast<const char *>(all.volume.data) + number * bytes;
    char *to = static_cast<char *>(one.volume.data);
    for (int64_t turn = 0; turn < runs; ++turn) {
      std::memcpy(to + turn * bytes, from + turn * count * bytes, static_cast<size_t>(bytes));
    }
    return one;
  };
}

void scale_grid(hb_grid &grid, double mm) {
  for (int axis = 0; axis < 3; ++axis) {
    grid.spacing[axis] *= mm;
    grid.origin[axis] *= mm;
  }
}

void mirror_grid(hb_grid &grid, bool x, bool y) {
  for (int row = 0; row < 2; ++row) {
    if (row == 0 ? x : y) {
      grid.origin[row] = 0. - grid.origin[row]; // never -0
      for (int axis = 0; axis < 3; ++axis) {
        grid.direction[3 * row + axis] = 0. - grid.direction[3 * row + axis];
      }
    }
  }
}

double millimetres_in(const std::string &unit) {
  std::string word = lower_case(unit);
  word.erase(word.find_last_not_of(" \r") + 1);
  if (word.size() > 3 && word.back() == 's') {
    word.pop_back();
  }
  for (const Unit &known : units) {
    if (std::count(known.spellings.begin(), known.spellings.end(), word) > 0) {
      return known.mm;
    }
  }
  throw Refusal("its lengths are in an unknown unit, \"" + for_terminal(unit.substr(0, 40)) + '"');
}

} // namespace io
