// `hauberk views` and the quilt example, against a ray-caster's pictures.
#include "Module/picture_files.h"
#include "Module/programs.h"
#include "Support/stereo.h"

#include "itkNrrdImageIOFactory.h"

#include <vtkImageData.h>
#include <vtkPNGReader.h>

namespace {

using namespace support;

constexpr int width = 160;
constexpr int height = 120;

struct Picture {
  int width;
  int height;
  int channels;
  Pixels pixels;

  // Counted from the bottom left.
  Pixels tile(int number, int columns, int rows) const {
    const int across = width / columns * channels;
    const int down = height / rows;
    Pixels part;
    for (int y = 0; y < down; ++y) {
      const int row = height - (number / columns + 1) * down + y;
      const uint8_t *first = &pixels[row * width * channels + number % columns * across];
      part.insert(part.end(), first, first + across);
    }
    return part;
  }
};

Picture load_png(const std::string &path) {
  vtkNew<vtkPNGReader> reader;
  reader->SetFileName(path.c_str());
  reader->Update();
  vtkImageData &image = *reader->GetOutput();
  if (!fs::exists(path) || image.GetScalarType() != VTK_UNSIGNED_CHAR) {
    throw std::runtime_error(path + " is no PNG of 8 bits");
  }
  const int *size = image.GetDimensions();
  Picture picture{size[0], size[1], image.GetNumberOfScalarComponents(), {}};
  for (int row = picture.height - 1; row >= 0; --row) { // VTK's rows run from the bottom
    const auto *first = static_cast<uint8_t *>(image.GetScalarPointer(0, row, 0));
    picture.pixels.insert(picture.pixels.end(), first, first + picture.width * picture.channels);
  }
  return picture;
}

// Each value becomes the list that `samples_of` gives for it.
template <typename To, typename From, typename Samples>
std::vector<To> spread(const std::vector<From> &values, Samples samples_of) {
  std::vector<To> all;
  for (const From value : values) {
    for (const auto sample : samples_of(value)) {
      all.push_back(static_cast<To>(sample));
    }
  }
  return all;
}

template <typename Sample>
std::string png(const std::vector<Sample> &samples, const PngForm &form = {}) {
  return png_file(width, height, samples, form);
}

std::string pfm(const std::vector<float> &values) {
  return "Pf\n160 120\n-1.0\n" + pfm_values(height, values, true);
}

// Entry n is the grey 255 - n, so that numbers cannot pass for colours.
std::string falling_greys() {
  std::string entries;
  for (int grey = 255; grey >= 0; --grey) {
    entries += std::string(3, char(grey));
  }
  return png_chunk("PLTE", entries);
}

Json json_of(const hb_camera &camera) {
  const double *r = camera.rotation;
  return {{"focal", camera.focal},
          {"centre", camera.centre},
          {"rotation", {{r[0], r[1], r[2]}, {r[3], r[4], r[5]}, {r[6], r[7], r[8]}}},
          {"translation", camera.translation}};
}

// The test's folder holds a rectified pair: left.png, right.png, left.pfm and right.pfm.
class ViewsCommand : public Programs {
protected:
  void SetUp() override {
    Programs::SetUp();
    save(pair);
  }

  static void save(const Pair &shots) {
    put("left.png", png(shots.left.pixels));
    put("right.png", png(shots.right.pixels));
    put("left.pfm", pfm(shots.left.map));
    put("right.pfm", pfm(shots.right.map));
  }

  // Replaces the pair with one of turned cameras, and gives their file's contents.
  Json calibrate() const {
    save(scene.calibrated());
    Json cameras = {{"left", json_of(scene.turned(0))}, {"right", json_of(scene.turned(1))}};
    put("cameras.json", cameras.dump(2));
    return cameras;
  }

  static Words call(Words words, const std::string &map = "left.pfm") {
    words.insert(words.begin(),
                 {"views", "--left", "left.png", "--right", "right.png", "--left-disparity", map});
    return words;
  }

  static Words calibrated_call(Words words) {
    words.insert(words.begin(),
                 {"views", "--left", "left.png", "--right", "right.png", "--cameras",
                  "cameras.json", "--left-depth", "left.pfm", "--right-depth", "right.pfm"});
    return words;
  }

  Picture view_at(const std::string &position, const std::string &map = "left.pfm",
                  const std::string &scale = "1") const {
    report(call({"--at", position, "view.png", "--scale", scale}, map));
    return load_png("view.png");
  }

  // An unwarped picture scores under 25 dB.
  void expect_picture_from(const hb_camera &camera, const Pixels &pixels) const {
    ASSERT_EQ(pixels.size(), pair.bytes());
    EXPECT_GT(psnr(scene.render(camera).pixels, pixels.data()), 30);
  }

  const BallScene scene{width, height};
  const Pair pair = scene.rectified();
};

TEST_F(ViewsCommand, OneViewIsWhatACameraThereSees) {
  expect_picture_from(scene.parallel(0.25), view_at("0.25").pixels);
  const Json made = report(call({"--right-disparity", "right.pfm", "--at", "0.7", "both.PNG"}));
  const Pixels both = load_png("both.PNG").pixels;
  expect_picture_from(scene.parallel(0.7), both);
  EXPECT_NE(both, view_at("0.7").pixels);
  EXPECT_EQ(made["views"], 1);
  EXPECT_EQ(made["size"], Json({width, height}));
  EXPECT_EQ(made["calibrated"], false);
  EXPECT_EQ(made["files"], Json({"both.PNG"}));
  EXPECT_LT(psnr(pair.left.pixels, both.data()), 25);
}

TEST_F(ViewsCommand, AFolderRunsFromTheLeftPictureToTheRight) {
  EXPECT_EQ(report(call({"--count", "5", "new/views"}))["files"].size(), 5U);
  EXPECT_EQ(load_png("new/views/view_0000.png").pixels, pair.left.pixels);
  expect_picture_from(scene.parallel(0.75), load_png("new/views/view_0003.png").pixels);
  EXPECT_EQ(load_png("new/views/view_0004.png").pixels, pair.right.pixels);

  const Json fewer = report(call({"--count", "1", "new/views"}));
  expect_picture_from(scene.parallel(0.5), load_png("new/views/view_0000.png").pixels);
  EXPECT_TRUE(has(fewer["warnings"].dump(), "removed 4 files"));
  EXPECT_EQ(std::distance(fs::directory_iterator("new/views"), {}), 1);
}

TEST_F(ViewsCommand, AQuiltStartsAtTheBottomLeftAndIsNamedForItsLayout) {
  report(call({"--quilt", "3x2", "out"}));
  const Picture quilt = load_png("out/left_qs3x2a1.33333.png");
  ASSERT_EQ(quilt.width, 3 * width);
  ASSERT_EQ(quilt.height, 2 * height);
  for (int number = 0; number < 6; ++number) {
    expect_picture_from(scene.parallel(number / 5.0), quilt.tile(number, 3, 2));
  }
  EXPECT_EQ(report(call({"--quilt", "1x2", "out", "--name", "../été"}))["files"],
            Json({"out/%2E.%2Fété_qs1x2a1.33333.png"}));

  put("left.png", png_file(10, 1, Pixels(10, 9), {PngForm::grey}));
  put("right.png", text_of("left.png"));
  report(call({"--quilt", "2x1", "out"}, "right.png"));
  EXPECT_EQ(load_png("out/left_qs2x1a10.png").pixels, Pixels(20, 9));
}

TEST_F(ViewsCommand, TurnedCamerasComeFromJson) {
  Json cameras = calibrate();
  EXPECT_EQ(report(calibrated_call({"--at", "0.5", "view.png"}))["calibrated"], true);
  expect_picture_from(scene.turned(0.5), load_png("view.png").pixels);

  const hb_camera rolled = scene.camera({0.05, 0.03, 0.1}, 0.01, -0.1, 1.2);
  cameras["views"] = {json_of(rolled), cameras["right"]};
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : cameras.dump(1, '\t')) {
    windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  }
  put("cameras.json", windows);
  EXPECT_EQ(report(calibrated_call({"listed"}))["views"], 2);
  expect_picture_from(rolled, load_png("listed/view_0000.png").pixels);
  EXPECT_EQ(load_png("listed/view_0001.png").pixels, load_png("right.png").pixels);
  refuses(calibrated_call({"--quilt", "3x1", "out"}), 2, {"cameras.json", "lists 2 views"});
  refuses(calibrated_call({"--at", "0", "out.png"}), 2, {"cameras.json", "leave out --at"});
}

TEST_F(ViewsCommand, NamesWhatIsWrongWithTheCameras) {
  const Json good = calibrate();
  const auto refuses_text = [&](const std::string &text, const std::string &cause) {
    put("cameras.json", text);
    refuses(calibrated_call({"--count", "2", "out"}), 1, {"cameras.json", cause});
  };
  const auto refuses_patch = [&](const char *patch, const std::string &cause) {
    Json cameras = good;
    cameras.merge_patch(Json::parse(patch));
    refuses_text(cameras.dump(), cause);
  };
  refuses_patch(R"({"right": null})", "\"right\" is missing");
  refuses_patch(R"({"left": {"distortion": [0.1]}})", "unknown key \"distortion\"");
  refuses_patch(R"({"left": {"focal": ["160", 160]}})", "must be a list of 2 numbers");
  refuses_patch(R"({"left": {"focal": [0, 160]}})", "the left camera has a focal length");
  refuses_patch(R"({"right": {"rotation": [0, 0, 0]}})", "3 rows of 3 numbers");
  refuses_patch(R"({"right": {"rotation": [[1, 0, 0], [0, 1, 0], [0, 0, -1]]}})", "reflection");
  refuses_patch(R"({"views": []})", "a list of 1 to");
  refuses_text(R"({"left": 1, "left": 2})", "\"left\" appears twice");
  refuses_text(good.dump().substr(0, 50), "not UTF-8 JSON");
  refuses_text("", "not UTF-8 JSON");
}

TEST_F(ViewsCommand, ReadsPicturesInEveryFormOfPng) {
  Pixels greys(width * height);
  std::mt19937 random(3);
  std::generate(greys.begin(), greys.end(), [&] { return 17 * (random() % 16); });
  const auto as = [&](auto samples_of) { return spread<uint16_t>(greys, samples_of); };
  const auto expect_read = [&](const std::string &file, const std::vector<uint16_t> &expected) {
    put("left.png", file);
    EXPECT_EQ(view_at("0").pixels, Pixels(expected.begin(), expected.end()));
  };
  const auto one = as([](int grey) { return std::array{grey}; });
  const auto three = as([](int grey) { return std::array{grey, grey, grey}; });
  const auto four = as([](int grey) { return std::array{grey, 255 - grey, 7, grey / 2}; });
  const auto numbers = as([](int grey) { return std::array{255 - grey}; });

  expect_read(png(one, {PngForm::grey}), three); // to match the right picture
  put("right.png", png(one, {PngForm::grey}));
  expect_read(png(one, {PngForm::grey, 8, "", true}), one);
  expect_read(png(one, {PngForm::grey, 8, png_chunk("gAMA", big_endian(100000))}), one);
  expect_read(png(as([](int grey) { return std::array{grey / 17}; }), {PngForm::grey, 4}), one);
  expect_read(png(numbers, {PngForm::palette, 8, falling_greys()}), three);
  expect_read(png(numbers, {PngForm::palette, 8, falling_greys() + png_chunk("tRNS", "\x09")}),
              as([](int grey) { return std::array{grey, grey, grey, grey == 255 ? 9 : 255}; }));
  expect_read(png(as([](int grey) { return std::array{grey, 40}; }), {PngForm::grey_alpha}),
              as([](int grey) { return std::array{grey, grey, grey, 40}; }));
  expect_read(png(four, {PngForm::rgba}), four);
  EXPECT_EQ(view_at("1").pixels,
            spread<uint8_t>(greys, [](int grey) { return std::array{grey, grey, grey, 255}; }));
  const auto deep = spread<uint16_t>(
      four, [](int sample) { return std::array{std::max(257 * sample - 100, 0)}; });
  expect_read(png(deep, {PngForm::rgba, 16}), four);
  EXPECT_TRUE(has(hauberk(call({"--at", "0", "view.png"})).err, "left.png: its 16 bits"));
}

TEST_F(ViewsCommand, EveryFormOfAMapGivesTheSameView) {
  // Eighths of a pixel fit all forms. The unknown patch is off the middle, as the balls are.
  std::vector<int> eighths = spread<int>(
      pair.left.map, [](float disparity) { return std::array{std::lround(8 * disparity)}; });
  std::fill_n(&eighths[30 * width + 20], 50, 0);
  const auto floats = [&](float unknown, size_t channels = 1) {
    return spread<float>(eighths, [&](int value) {
      return std::vector<float>(channels, value == 0 ? unknown : float(value) / 8);
    });
  };
  put("plain.pfm", pfm(floats(0)));
  const Pixels expected = view_at("0.5", "plain.pfm").pixels;
  expect_picture_from(scene.parallel(0.5), expected);
  const auto expect_same = [&](const std::string &name, const std::string &file,
                               const char *scale = "1") {
    put(name, file);
    EXPECT_TRUE(view_at("0.5", name, scale).pixels == expected) << name;
  };
  const auto as = [&](auto samples_of) { return spread<uint16_t>(eighths, samples_of); };

  expect_same("big.pfm", "Pf\n160 120\n1.0\n" + pfm_values(height, floats(NAN), false));
  expect_same("middlebury.PFM",
              "Pf\n160 120\n-0.003922\n" + pfm_values(height, floats(INFINITY), true));
  expect_same("windows.pfm", "Pf\r\n160 120\r\n-1\r\n" + pfm_values(height, floats(0), true));
  expect_same("three.pfm", "PF\n160\n120\n-1\n" + pfm_values(height, floats(0, 3), true));
  expect_same("grey.png", png(eighths, {PngForm::grey}), "0.125");
  const auto deep = as([](int value) { return std::array{32 * value}; });
  expect_same("kitti.png", png(deep, {PngForm::grey, 16}), "1/256");
  expect_same("bits.png", png(deep, {PngForm::grey, 16, png_chunk("sBIT", "\x0b")}), "1/256");
  expect_same("rgb.png", png(as([](int value) { return std::array{value, value, value}; })), "1/8");
  expect_same("palette.png",
              png(as([](int value) { return std::array{255 - value}; }),
                  {PngForm::palette, 8, falling_greys()}),
              "1/8");
  expect_same(
      "alpha.png",
      png(as([](int value) { return value == 0 ? std::array{200, 0} : std::array{value, 255}; }),
          {PngForm::grey_alpha}),
      "1/8");
  const std::string from_the_top = pfm_values(1, floats(NAN), false);
  const std::string nrrd = "NRRD0004\ntype: float\nencoding: raw\nendian: big\n";
  expect_same("flat.nrrd", nrrd + "dimension: 2\nsizes: 160 120\n\n" + from_the_top);
  expect_same("slice.nrrd", nrrd + "dimension: 3\nsizes: 160 120 1\n\n" + from_the_top);
  expect_same("bytes.nrrd",
              "NRRD0004\ntype: uchar\nencoding: raw\ndimension: 2\nsizes: 160 120\n\n" +
                  std::string(eighths.begin(), eighths.end()),
              "1/8");
  EXPECT_TRUE(has(hauberk(call({"--at", "0.5", "view.png"}, "kitti.png")).err, "give a scale"));
}

TEST_F(ViewsCommand, RefusesFilesThatMakeNoPair) {
  const Words one = {"--count", "2", "out"};
  const auto refuses_map = [&](const std::string &name, const std::string &file,
                               const std::string &cause) {
    put(name, file);
    refuses(call(one, name), 1, {name, cause});
  };
  const std::string whole = text_of("left.pfm");
  refuses_map("nan.pfm", pfm(std::vector<float>(width * height, NAN)), "no known pixel");
  refuses_map("zero.png", png(Pixels(width * height), {PngForm::grey}), "no known pixel");
  refuses(call({"--right-disparity", "zero.png", "--count", "2", "out"}), 1,
          {"zero.png", "the right disparity has no known pixel"});
  refuses_map("turned.png", png_file(height, width, Pixels(width * height, 1), {PngForm::grey}),
              "120x160, and that of left.png is 160x120");
  refuses_map("colours.png", text_of("left.png"), "is in colour");
  refuses_map("short.pfm", whole.substr(0, whole.size() - 1), "truncated");
  refuses_map("long.pfm", whole + "\r\r", "too long");
  refuses_map("empty.pfm", "", "no PFM file");
  refuses_map("stack.nrrd",
              "NRRD0004\ntype: uchar\nencoding: raw\ndimension: 3\nsizes: 1 1 2\n\nab", "2 slices");
  refuses(call(one, "absent.pfm"), 1, {"absent.pfm", "cannot be read"});

  put("right.png", png_file(width, height - 1, Pixels(3 * width * (height - 1))));
  refuses(call(one), 1, {"right.png", "160x119", "left.png", "160x120"});
  put("right.png", text_of("left.png").substr(0, 2000));
  refuses(call(one), 1, {"right.png", "truncated"});
  put("right.png", "\xFF\xD8\xFF\xE0 a JPEG");
  refuses(call(one), 1, {"right.png", "no PNG"});
}

TEST_F(ViewsCommand, RefusesWrongCalls) {
  refuses(call({"out"}), 2, {"--at, --count or --quilt"});
  refuses(call({"--at", "1.5", "out.png"}), 2, {"--at 1.5"});
  refuses(call({"--at", "0.5", "out.jpg"}), 2, {"out.jpg", ".png"});
  refuses(call({"--at", "0.5", "left.png"}), 2, {"would replace an input"});
  refuses(call({"--at", "0.5", "--count", "2", "out"}), 2, {"--at", "--count"});
  refuses(call({"--count", "0", "out"}), 2, {"--count 0"});
  refuses(call({"--quilt", "2x2", "out.png"}), 2, {"OUT is a folder"});
  refuses(call({"--quilt", "8", "out"}), 2, {"COLSxROWS"});
  refuses(call({"--quilt", "201x1", "out"}), 2, {"32160x120"});
  refuses(call({"--scale", "1/0", "--count", "2", "out"}), 2, {"--scale 1/0"});
  refuses(call({"--right-depth", "right.pfm", "--count", "2", "out"}), 2, {"--cameras"});
  refuses({"views", "--left", "left.png", "--right", "right.png", "--count", "2", "out"}, 2,
          {"--left-disparity"});
}

class QuiltExample : public Programs {
protected:
  void expect_quilt_of(const std::string &scan) const {
    const Result result = run_program("hauberk-ct-quilt", {scan, "out"});
    ASSERT_EQ(result.code, 0) << result.err;
    const Picture quilt = load_png("out/ct_qs8x6a0.75.png");
    const Pixels rendered = load_png("out/rendered.png").pixels;
    ASSERT_EQ(quilt.pixels.size(), 48 * rendered.size());
    EXPECT_EQ(quilt.width / 8 * 4, quilt.height / 6 * 3);
    EXPECT_GT(psnr(rendered, load_png("out/synthesised.png").pixels.data()), 25);
    const auto score = [&](int number) { return psnr(rendered, quilt.tile(number, 8, 6).data()); };
    for (const int end : {0, 47}) {
      EXPECT_GT(score(24), score(end) + 6);
    }
  }

  const std::string abdomen = data("abdomen/ct.nii.gz");
};

TEST_F(QuiltExample, ShowsTwoBallsFromEverySide) {
  itk::NrrdImageIOFactory::RegisterOneFactory();
  itk::WriteImage(draw<Scan>({{{0, 0, 0}}, {{30, 40, 30}}},
                             [](auto at) {
                               const double to_front =
                                   std::hypot(at[0] - 10, at[1] - 9, at[2] - 11);
                               const double to_back =
                                   std::hypot(at[0] - 19, at[1] - 30, at[2] - 18);
                               return 900 - 100 * std::min(to_front, to_back);
                             }),
                  "balls.nrrd");
  expect_quilt_of("balls.nrrd");
}

TEST_F(QuiltExample, ShowsTheAbdomensBones) {
  if (abdomen.empty()) {
    GTEST_SKIP() << "no test data";
  }
  expect_quilt_of(abdomen);
}

} // namespace
