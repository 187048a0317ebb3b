// An image that a subcommand writes, in the format that its name asks for.
#pragma once

#include "cli/output/outputs.h"
#include "session.h"

namespace cli {

enum class Content { values, labels };

// Before anything is read: refuses a name of no format, or one that cannot be written.
void plan_image(Outputs &outputs, Path path, Content content);

// Before the work: refuses a format that cannot hold a result that is made from `like`.
void check_image(Session &session, Path path, Content content, const Image &like);

// Labels take their names and colours from `like`.
void put_image(Session &session, Outputs &outputs, Path path, Content content,
               const hb_volume &volume, const Image &like);

} // namespace cli
