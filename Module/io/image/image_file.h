// An image file of any format but DICOM, once its header is read and its length is checked.
#pragma once

#include "images.h"

#include <functional>

namespace io {

// What each reader is given.
struct Opening {
  itk::HauberkContext &context;
  std::string path;
  bool wants_labels;
  std::vector<std::string> &remarks;
};

// What a file holds several of, at each voxel.
enum class Several {
  volumes, // time points or channels
  values,  // the same, or else the parts of a vector
  colours  // grey or red, green and blue; and perhaps alpha
};

struct ImageFile {
  hb_grid grid = hb_grid_make(1, 1, 1); // in mm and LPS
  hb_pixel pixel = HB_UINT8;
  unsigned dimension = 3;
  std::array<bool, 3> states_spacing{true, true, true}; // where it does not, the grid has 1 mm
  bool is_picture = false;                              // whose stated spacing is often a default
  int64_t count = 1;
  Several several = Several::volumes;
  std::vector<Segment> segments; // a .seg.nrrd's, whose `read` gives all its layers at once
  std::vector<Segment> table;    // names for labels, which the voxels need not have
  std::shared_ptr<const NiftiForms> forms;

  // The voxels of one of the `count`, from 0. The caller gives them their grid.
  std::function<Image(int64_t)> read;
};

// An ImageFile::read for values that are loaded all at once, when the first is asked for. The
// volumes take turns, with `run` values each.
std::function<Image(int64_t)> in_turns(itk::HauberkContext &context, const ImageFile &file,
                                       int64_t run, std::function<Image()> load);

// Converts a grid from a unit of so many mm.
void scale_grid(hb_grid &grid, double mm);

// Mirrors a grid in x, as from right to left, and in y, as from anterior to posterior.
void mirror_grid(hb_grid &grid, bool x, bool y);

// The length of a unit as files spell it, or 0 for a word such as `pixel` that states none. Refuses
// a word that it does not know.
double millimetres_in(const std::string &unit);

} // namespace io
