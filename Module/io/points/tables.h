// Points as the rows of a table: Slicer's .fcsv, and CSV as Slicer, spreadsheets and people save
// it.
#pragma once

#include "landmarks.h"

#include <memory>

namespace io {

// With `ras`, a table that does not state its space is RAS, and otherwise LPS.
std::unique_ptr<Landmarks> read_table(const std::string &path, bool ras);

} // namespace io
