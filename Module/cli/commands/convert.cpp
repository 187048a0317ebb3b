// hauberk convert: a scan or a segmentation, as it is read, in another format.
#include "image_output.h"

namespace cli {

void convert(const Arguments &arguments) {
  Outputs outputs({arguments.input, arguments.scan});
  plan_image(outputs, arguments.output, Content::values);
  Session session(arguments);
  const Image image = session.read(arguments.input);
  const Content content = names_of(image).empty() ? Content::values : Content::labels;
  check_image(session, arguments.output, content, image);
  put_image(session, outputs, arguments.output, content, image.volume, image);
  session.commit(outputs);
  session.report.add_geometry(image);
  session.print_report();
}

} // namespace cli
