// Zip files. They are read in place: nothing is unpacked to the disk, and an entry's name is never
// used as a path.
#pragma once

#include "byte_source.h"

namespace io {

// Calls `visit` for each regular file in turn. A damaged entry is noticed only when all of it has
// been read. Refuses an archive that claims more than deflate can hold.
void for_each_entry(const std::string &path,
                    const std::function<void(const std::string &name, const ByteSource &)> &visit);

// Such as `12 .png files, 1 .txt file`.
std::string describe_archive(const std::string &path);

} // namespace io
