// An image that a subcommand writes, in the format that its name asks for.
#pragma once

#include "cli/output/outputs.h"
#include "session.h"

namespace cli {

enum class Content { values, labels, binary_labels }; // the last is for a SEG only

// Whether the name ends in a slash or is a folder's, and so asks for a DICOM series.
bool names_a_series(Path path);

// Whether it asks for a DICOM SEG.
bool names_a_seg(Path path);

// Before anything is read: refuses a name of no format, or one that cannot be written.
void plan_image(Outputs &outputs, Path path, Content content);

// Before the work: refuses a format that cannot hold a result that is made from `like`.
void check_image(Session &session, Path path, const Image &like);

// Labels take their names and colours from `like`. A DICOM series says how it was `made`.
void put_image(Session &session, Outputs &outputs, Path path, Content content,
               const hb_volume &volume, const Image &like, const char *made = "Deformed");

} // namespace cli
