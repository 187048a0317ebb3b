// A checksum, within a mesh, a picture or a slice, of the file's name and contents. It proves that
// Hauberk wrote the file under this name and that nobody has changed it, so that a later run may
// remove it.
#pragma once

#include <string>

namespace io {

// What a writer puts near the start of a file that is to be sealed. The digits are filled in.
inline constexpr const char *blank_seal = "Hauberk#00000000";

// In VTK's XML the seal is the name of an array, as only that is plain text. This is its value.
inline constexpr char seal_remark[] = "The name is a checksum of this file";

// A PNG file needs no blank: it gets a comment.
void seal(const std::string &path);

// The bytes of a DICOM file, with the seal in its preamble, which the standard leaves free.
std::string sealed_dicom(const std::string &name, std::string bytes);

bool is_sealed(const std::string &path);

} // namespace io
