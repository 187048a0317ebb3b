// Writes NIfTI in one pass. ITK's writer makes both forms anew, holds no extension, and deflates
// five times as slowly.
#pragma once

#include "output.h"

namespace io {

// A transform is marked as displacement vectors, which are RAS. `table` is an extension's text.
void write_nifti(const std::string &path, const Output &output, const NiftiForms *input,
                 bool is_transform, std::string table);

} // namespace io
