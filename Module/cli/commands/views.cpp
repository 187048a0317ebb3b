// hauberk views: one view, a folder of views, or a quilt, from a stereo pair with depth.
#include "cli/output/outputs.h"
#include "io/image/pictures.h"
#include "io/names.h"
#include "io/seal.h"
#include "io/text.h"
#include "session.h"

#include <algorithm>
#include <cmath>
#include <future>

namespace cli {
namespace {

namespace fs = std::filesystem;
using itk::HauberkCall;

constexpr int64_t longest_quilt_side = 32000; // libpng writes under 4 GB
constexpr int64_t batch_bytes = 256 << 20;    // of separate views that are in memory at once

struct Cameras {
  hb_camera pair[2];
  std::vector<hb_camera> views; // none unless the file lists them
};

struct Pair {
  Picture left;
  Picture right;
  Map left_map;
  Map right_map;
  std::optional<Cameras> cameras;

  hb_stereo stereo() const {
    const auto picture = [](const Picture &from) {
      return hb_picture{from.samples.data(), HB_MEMORY_HOST, from.width, from.height,
                        from.channels};
    };
    const auto map = [](const Map &from) {
      return from.samples.empty()
                 ? hb_depth_map{}
                 : hb_depth_map{from.samples.data(), HB_MEMORY_HOST, from.width, from.height};
    };
    return {picture(left),
            picture(right),
            map(left_map),
            map(right_map),
            cameras ? &cameras->pair[0] : nullptr,
            cameras ? &cameras->pair[1] : nullptr};
  }
};

std::string spell_size(int64_t width, int64_t height) {
  return std::to_string(width) + 'x' + std::to_string(height);
}

template <typename Sample>
void check_size(Path path, const Raster<Sample> &raster, Path left_path, const Picture &left) {
  if (raster.width != left.width || raster.height != left.height) {
    throw FileFailure(path, "its size is " + spell_size(raster.width, raster.height) +
                                ", and that of " + left_path + " is " +
                                spell_size(left.width, left.height));
  }
}

Cameras read_cameras(Session &session, Path path) {
  Cameras cameras{{}, std::vector<hb_camera>(HB_MOST_VIEWS)};
  int count = 0;
  session.stage("read", path, [&](HauberkCall &call) {
    const std::string text = read_text(path);
    call.Check(hb_cameras_parse(call.Get(), text.data(), text.size(), cameras.pair,
                                cameras.views.data(), HB_MOST_VIEWS, &count));
  });
  cameras.views.resize(static_cast<size_t>(count));
  return cameras;
}

Map read_map(Session &session, Path path) {
  Map map;
  const std::string extension = extension_of(path);
  if (extension == ".png" || extension == ".pfm") {
    session.stage("read", path, [&](HauberkCall &) {
      map = extension == ".png" ? read_png_map(path) : read_pfm_map(path);
    });
    return map;
  }
  const Image image = session.read(path, Need::any);
  const int64_t *size = image.volume.grid.size;
  if (size[2] != 1) {
    throw FileFailure(path, "has " + counted(size[2], "slice") + ", and a map has one");
  }
  map = {size[0], size[1], 1, std::vector<float>(static_cast<size_t>(size[0] * size[1]))};
  for (int64_t pixel = 0; pixel < size[0] * size[1]; ++pixel) {
    map.samples[pixel] = static_cast<float>(voxel_of(image.volume, pixel));
  }
  return map;
}

void read_pair(const ViewArguments &asked, Session &session, Pair &pair) {
  const auto read = [&](Path path, Picture &picture) {
    bool deep = false;
    session.stage("read", path, [&](HauberkCall &) { picture = read_picture(path, deep); });
    if (deep) {
      session.warn(path + ": its 16 bits a sample are rounded to 8");
    }
  };
  read(asked.left, pair.left);
  read(asked.right, pair.right);
  check_size(asked.right, pair.right, asked.left, pair.left);
  match_channels(pair.left, pair.right);
  for (const auto &[path, map] :
       {std::pair{asked.left_map, &pair.left_map}, {asked.right_map, &pair.right_map}}) {
    if (!path.empty()) {
      *map = read_map(session, path);
      check_size(path, *map, asked.left, pair.left);
    }
  }
}

// The number of views, from the flags or from the cameras' file.
int count_views(const ViewArguments &asked, const Pair &pair) {
  const int listed = pair.cameras ? static_cast<int>(pair.cameras->views.size()) : 0;
  const int count = asked.at ? 1 : asked.columns > 0 ? asked.columns * asked.rows : asked.count;
  if (listed > 0 && (asked.at || (count > 0 && count != listed))) {
    throw WrongCall(
        asked.cameras + ": lists " + counted(listed, "view") +
        (asked.at ? ", so leave out --at" : format(", and the call asks for %d", count)));
  }
  if (listed == 0 && count == 0) {
    throw WrongCall("views needs --at, --count or --quilt");
  }
  return std::max(listed, count);
}

std::string view_name(Path folder, int number) {
  return (fs::path(folder) / format("view_%04d.png", number)).string();
}

// A display's player reads the layout, and one view's width over its height, from the name.
std::string quilt_name(const Arguments &arguments, const Picture &view) {
  const ViewArguments &asked = arguments.views;
  const int64_t width = view.width * asked.columns;
  const int64_t height = view.height * asked.rows;
  if (std::max(width, height) > longest_quilt_side) {
    throw WrongCall("--quilt: it would be " + spell_size(width, height) +
                    " pixels, and a side can have at most " + std::to_string(longest_quilt_side));
  }
  std::string aspect =
      format("%.5f", static_cast<double>(view.width) / static_cast<double>(view.height));
  aspect.erase(aspect.find_last_not_of('0') + 1);
  aspect.erase(aspect.find_last_not_of('.') + 1);
  const std::string name = asked.name.empty() ? fs::path(asked.left).stem().string() : asked.name;
  return (fs::path(arguments.output) /
          (for_file_name(name, longest_name) + "_qs" + spell_size(asked.columns, asked.rows) + 'a' +
           aspect + ".png"))
      .string();
}

// Makes the views of `options`, which fill the `files`, and writes them on all threads.
void make_views(const ViewArguments &asked, Session &session, Outputs &outputs,
                const hb_stereo &stereo, const hb_views_options &options,
                const std::string *files) {
  int64_t size[3] = {};
  std::shared_ptr<void> pixels;
  const auto bytes = [&](int64_t count) {
    return static_cast<size_t>(count * size[0] * size[1] * stereo.left.channels);
  };
  session.stage(
      "views", names_of({asked.left_map, asked.right_map, asked.cameras}), [&](HauberkCall &call) {
        call.Check(hb_views_size(call.Get(), &stereo, &options, size));
        pixels = session.context().Allocate(HB_MEMORY_HOST, bytes(size[2]));
        call.Check(hb_synthesise_views(call.Get(), &stereo, &options,
                                       static_cast<uint8_t *>(pixels.get()), HB_MEMORY_HOST));
        session.add_device(hb_context_last_device(call.Get()));
      });
  const int64_t threads = std::min<int64_t>(session.threads(), size[2]);
  const auto write = [&](int64_t first) {
    for (int64_t number = first; number < size[2]; number += threads) {
      outputs.write(files[number], [&](Path file) {
        write_png(file, static_cast<uint8_t *>(pixels.get()) + bytes(number), size[0], size[1],
                  stereo.left.channels);
        if (!asked.at && asked.columns == 0) {
          seal(file);
        }
      });
    }
  };
  session.stage("write", files[0], [&](HauberkCall &) {
    std::vector<std::future<void>> writers(static_cast<size_t>(threads));
    for (int64_t first = 0; first < threads; ++first) {
      writers[first] = std::async(std::launch::async, write, first);
    }
    for (auto &writer : writers) {
      writer.get();
    }
  });
}

} // namespace

void views(const Arguments &arguments) {
  const ViewArguments &asked = arguments.views;
  Session session(arguments);
  Pair pair;
  if (!asked.cameras.empty()) {
    pair.cameras = read_cameras(session, asked.cameras);
  }
  const int count = count_views(asked, pair);
  const bool quilt = asked.columns > 0;
  if (asked.at.has_value() != (extension_of(arguments.output) == ".png")) {
    throw WrongCall(arguments.output +
                    (asked.at ? ": a view's extension must be .png"
                              : ": without --at, OUT is a folder, and not a .png file"));
  }
  Outputs outputs({asked.left, asked.right, asked.left_map, asked.right_map, asked.cameras});
  std::vector<std::string> files;
  if (quilt) {
    outputs.make_folder(arguments.output);
  } else if (!asked.at) {
    outputs.replace_set(arguments.output, "view_", ".png");
  }
  for (int number = 0; number < count && !quilt; ++number) {
    outputs.plan(
        files.emplace_back(asked.at ? arguments.output : view_name(arguments.output, number)));
  }
  read_pair(asked, session, pair);
  if (quilt) {
    outputs.plan(files.emplace_back(quilt_name(arguments, pair.left)));
  }

  std::vector<double> positions(static_cast<size_t>(count), asked.at.value_or(0.5));
  for (int number = 0; number < count && count > 1; ++number) {
    positions[number] = number / (count - 1.0);
  }
  const auto view_bytes = static_cast<int64_t>(pair.left.samples.size());
  const int batch =
      quilt ? count : static_cast<int>(std::clamp<int64_t>(batch_bytes / view_bytes, 1, count));
  session.repeat("views", (count + batch - 1) / batch, [&](int64_t round) {
    const int first = static_cast<int>(round) * batch;
    hb_views_options options = hb_views_defaults();
    options.count = std::min(batch, count - first);
    options.columns = asked.columns;
    options.depth_scale = asked.scale;
    if (pair.cameras && !pair.cameras->views.empty()) {
      options.cameras = &pair.cameras->views[first];
    } else {
      options.positions = &positions[first];
    }
    make_views(asked, session, outputs, pair.stereo(), options, &files[first]);
  });
  session.commit(outputs);
  session.report.add_views(count, pair.left.width, pair.left.height, pair.cameras.has_value());
  session.report.add_files(files);
  session.print_report();
}

} // namespace cli
