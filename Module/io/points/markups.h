// 3D Slicer's markups files, .mrk.json. Points, lines, angles and curves bend with the tissue;
// planes and boxes move and turn with it as a whole.
#pragma once

#include "landmarks.h"

#include <memory>

namespace io {

std::unique_ptr<Landmarks> read_markups(const std::string &path);

} // namespace io
