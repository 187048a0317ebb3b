#include "image_output.h"

namespace cli {

void plan_image(Outputs &outputs, Path path, Content /*content*/) {
  check_image_name(path);
  outputs.plan(path);
}

void check_image(Session & /*session*/, Path path, Content /*content*/, const Image &like) {
  check_grid_fits(path, like.volume.grid);
}

void put_image(Session &session, Outputs &outputs, Path path, Content content,
               const hb_volume &volume, const Image &like) {
  session.stage("write", path, [&](itk::HauberkCall &) {
    outputs.write(path, [&](Path file) {
      content == Content::labels ? write_labels(file, volume, like)
                                 : write_image(file, volume, like);
    });
  });
}

} // namespace cli
