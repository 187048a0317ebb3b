// Materials files, and which voxels they make tissue.
#include "Support/bodies.h"
#include "Support/fixture.h"

using namespace support;

namespace {

std::string file_with(const std::string &keys) {
  return R"({"version": 1, "materials": [{"name": "fat", "stretch": 0.2, "compress": 0.1,
             "shear": 0.3, "modulus_kpa": 3)" +
         keys + "}]}";
}

class MaterialsFile : public OnEachPath {
protected:
  hb_status parse(const std::string &text) {
    hb_materials *materials = nullptr;
    const hb_status status = hb_materials_parse(context(), text.data(), text.size(), &materials);
    hb_materials_destroy(materials);
    return status;
  }

  // The displacement along a row whose first element is pulled back by 1 mm.
  std::vector<float> pulled_row(hb_body *body) {
    const hb_move move = move_of(hold(context(), body, {0, 0, 0}), {-1, 0, 0});
    ok(hb_body_pull(body, &move, 1, nullptr));
    std::vector<float> along;
    for (const Vector &u : field_of(context(), body)) {
      along.push_back(static_cast<float>(u[0]));
    }
    return along;
  }
};

} // namespace

HAUBERK_ON_EACH_PATH(MaterialsFile);

TEST_P(MaterialsFile, FaultsAreNamed) {
  const std::pair<std::string, std::string> cases[] = {
      {file_with(R"(, "strech": 1)"), R"(material 1 ("fat"): unknown key "strech")"},
      {file_with(R"(, "shear": 0.1)"), R"(material 1 ("fat"): the key "shear" appears twice)"},
      {R"({"version": 1, "materials": [{}], "version": 1})", R"("version" appears twice)"},
      {file_with(R"(, "range": [3, 1])"), "rising order"},
      {file_with(R"(, "range": [3])"), "two numbers"},
      {file_with(R"(, "labels": [1.5])"), "whole numbers"},
      {file_with(R"(, "segments": ["rib", 5])"), "a list of names"},
      {file_with(R"(, "min_ml": "2")"), R"("min_ml" is "2")"},
      {file_with(R"(, "min_ml": -2)"), "0 or more"},
      {file_with(R"(, "fixed": 1)"), "true or false"},
      {R"({"version": 1, "materials": [{"name": 3}]})", "must be text"},
      {R"({"version": 2, "materials": []})", R"("version" is 2)"},
      {R"({"version": 1, "materials": []})", "a list of 1 to"},
      {R"({"version": 1, "materials": [{}]})", R"("modulus_kpa" is missing)"},
      {R"({"version": 1, "materials": [3]})", "must be an object"},
      {"{\"version\": 1,\n}", "line 2"},
      {"", "JSON"}};
  for (const auto &[text, words] : cases) {
    EXPECT_TRUE(fails(parse(text), HB_ERROR_DATA, words)) << text;
  }
  EXPECT_EQ(hb_context_memory(context(), HB_MEMORY_HOST).bytes, 0U);
}

TEST_P(MaterialsFile, AByteOrderMarkAndWindowsLineEndsAreRead) {
  EXPECT_EQ(parse("\xEF\xBB\xBF" + file_with("\r\n") + "\r\n"), HB_OK);
  EXPECT_TRUE(warnings.empty());
}

TEST_P(MaterialsFile, BoundsThatCanFoldGetAWarningAndThePresetsDoNot) {
  for (const char *name : {"ct", "mr", "uniform", "totalsegmentator"}) {
    hb_materials *materials = nullptr;
    ok(hb_materials_preset(context(), name, &materials));
    hb_materials_destroy(materials);
  }
  EXPECT_TRUE(warnings.empty());
  EXPECT_EQ(parse(TissueModel{{}, {{0.2, 0.4, 0.3}}}.materials_file()), HB_OK);
  EXPECT_TRUE(warned("fold over"));
}

TEST_P(MaterialsFile, TheFirstMatchWinsAndSmallPiecesPassOn) {
  Image<float> row(9, 1, 1);
  row.voxels = {5, 9, 10, 5, 9, 9, 9, NAN, 5};
  const Body body = make_body(context(), row.view(), R"({"version": 1, "materials": [
    {"range": [9, null], "min_ml": 0.0025, "stretch": 0, "compress": 0, "shear": 0, "modulus_kpa": 1},
    {"range": [5, 10], "stretch": 0.25, "compress": 0, "shear": 0, "modulus_kpa": 1}]})");
  EXPECT_EQ(pulled_row(body.get()),
            (std::vector<float>{-1, -0.75, -0.5, -0.25, -0.125, -0.125, -0.125, 0, 0}));
}

TEST_P(MaterialsFile, AFixedMaskIsMatchedInPhysicalSpace) {
  const Image<uint8_t> row(8, 1, 1, 1);
  Image<int16_t> mask(hb_grid{{3, 1, 1}, {7.5, 0, 0}, {2, 1, 1}, {-1, 0, 0, 0, 1, 0, 0, 0, 1}});
  mask.voxels = {0, 0, 7}; // the third covers x = 3 and 4
  hb_volume fixed = mask.view();
  hb_body_options options = hb_body_defaults();
  options.fixed = &fixed;
  const Body body = make_body(context(), row.view(), file_with(""), options);
  EXPECT_EQ(pulled_row(body.get()), (std::vector<float>{-0.6F, -0.4F, -0.2F, 0, 0, 0, 0, 0}));

  fixed.grid.origin[1] = 50;
  const Materials materials = parse_materials(context(), file_with(""));
  options.materials = materials.get();
  const hb_volume scan = row.view();
  hb_body *missed = nullptr;
  EXPECT_TRUE(fails(hb_body_create(context(), &scan, &options, &missed), HB_ERROR_DATA,
                    "covers no tissue"));
}

TEST_P(MaterialsFile, LabelsOrARangeMatchInPhysicalSpace) {
  Image<int16_t> row(8, 1, 1, 5);
  row.voxels[1] = 9;
  row.voxels[6] = 0;
  Image<float> labels(hb_grid{{3, 1, 1}, {5.5, 0, 0}, {2, 1, 1}, {-1, 0, 0, 0, 1, 0, 0, 0, 1}});
  labels.voxels = {300, 4, 300}; // x = 5 and 6, 3 and 4, 1 and 2
  const hb_volume segmentation = labels.view();
  hb_body_options options = hb_body_defaults();
  options.segmentation = &segmentation;
  const Body body = make_body(context(), row.view(), R"({"version": 1, "materials": [
    {"labels": [4], "min_ml": 1, "stretch": 0, "compress": 0, "shear": 0, "modulus_kpa": 1},
    {"labels": [4], "range": [9, 9], "stretch": 0.25, "compress": 0, "shear": 0, "modulus_kpa": 1},
    {"labels": [7, 300], "stretch": 0.125, "compress": 0, "shear": 0, "modulus_kpa": 1},
    {"range": [5, 5], "stretch": 0, "compress": 0, "shear": 0, "modulus_kpa": 1}]})",
                              options);
  // The stretches are 0, 0.25, 0.125, 0.25, 0.25, 0.125, 0.125 and 0.
  EXPECT_EQ(pulled_row(body.get()),
            (std::vector<float>{-1, -0.875, -0.6875, -0.5, -0.25, -0.0625, 0, 0}));
  EXPECT_TRUE(warnings.empty());
}

TEST_P(MaterialsFile, ASegmentationThatCannotServeIsNamed) {
  const Image<uint8_t> row(8, 1, 1, 1);
  const hb_volume scan = row.view();
  const Materials materials =
      parse_materials(context(), file_with(R"(, "labels": [2], "range": [1, 1])"));
  const auto create = [&](const Image<float> *labels) {
    const hb_volume view = labels != nullptr ? labels->view() : hb_volume{};
    hb_body_options options = hb_body_defaults();
    options.materials = materials.get();
    options.segmentation = labels != nullptr ? &view : nullptr;
    hb_body *body = nullptr;
    const hb_status status = hb_body_create(context(), &scan, &options, &body);
    hb_body_destroy(body);
    return status;
  };
  ok(create(nullptr));
  EXPECT_TRUE(warned("no segmentation"));
  Image<float> labels(8, 1, 1);
  EXPECT_TRUE(fails(create(&labels), HB_ERROR_DATA, "it is empty"));
  for (const float value : {1.5F, -1000.F, INFINITY}) {
    labels.voxels[3] = value;
    EXPECT_TRUE(fails(create(&labels), HB_ERROR_DATA, "no label image")) << value;
  }
  labels.voxels[3] = 3;
  ok(create(&labels));
  EXPECT_TRUE(warned("none of the labels"));
  labels.grid.origin[2] = 40;
  EXPECT_TRUE(fails(create(&labels), HB_ERROR_DATA, "elsewhere in space"));
}

TEST_P(MaterialsFile, TotalSegmentatorFixesItsBonesAndFallsBackOnCt) {
  hb_materials *preset = nullptr;
  ok(hb_materials_preset(context(), "totalsegmentator", &preset));
  const Materials materials(preset);
  // Slice z has label z, in tissue as bright as bone.
  const Image<int16_t> bright(hb_grid{{2, 2, 118}, {}, {20, 20, 20}, {1, 0, 0, 0, 1, 0, 0, 0, 1}},
                              900);
  Image<uint8_t> labels(bright.grid);
  labels.each([&](int64_t x, int64_t y, int64_t z) { labels.at(x, y, z) = uint8_t(z); });
  const hb_volume scan = bright.view();
  const hb_volume segmentation = labels.view();
  hb_body_options options = hb_body_defaults();
  options.materials = preset;
  options.segmentation = &segmentation;
  hb_body *made = nullptr;
  ok(hb_body_create(context(), &scan, &options, &made));
  const Body body(made);
  hb_hexahedra mesh;
  ok(hb_body_count_hexahedra(made, &mesh));
  ASSERT_EQ(mesh.cell_count, 4 * 118);
  std::vector<uint8_t> numbers(mesh.cell_count);
  mesh.materials = numbers.data();
  ok(hb_body_write_hexahedra(made, &mesh));
  for (int label = 0; label < 118; ++label) {
    const bool spine = label >= 25 && label <= 50;
    const bool limb = label >= 69 && label <= 78;
    const bool skull_or_chest = label >= 91 && label <= 116;
    hb_material_summary material{};
    ok(hb_materials_describe(preset, numbers[4 * label], &material));
    EXPECT_EQ(material.fixed, label == 0 || spine || limb || skull_or_chest) << label;
  }
}

TEST_P(MaterialsFile, MaterialsAreDescribedByNumber) {
  const Materials materials = parse_materials(context(), R"({"version": 1, "materials": [
    {"stretch": 0, "compress": 0, "shear": 0, "modulus_kpa": 1, "fixed": true},
    {"name": "\u00e9 \"x\"", "stretch": 0.5, "compress": 0.25, "shear": 0.125, "modulus_kpa": 7}]})");
  EXPECT_EQ(hb_materials_count(materials.get()), 2);
  hb_material_summary summary;
  ok(hb_materials_describe(materials.get(), 1, &summary));
  EXPECT_STREQ(summary.name, "");
  EXPECT_TRUE(summary.fixed);
  ok(hb_materials_describe(materials.get(), 2, &summary));
  EXPECT_STREQ(summary.name, "\xC3\xA9 \"x\"");
  EXPECT_EQ(
      (std::vector<double>{summary.stretch, summary.compress, summary.shear, summary.modulus_kpa}),
      (std::vector<double>{0.5, 0.25, 0.125, 7}));
  EXPECT_TRUE(fails(hb_materials_describe(materials.get(), 3, &summary), HB_ERROR_ARGUMENT,
                    "no material 3"));
}

TEST_P(MaterialsFile, ASummaryIsFilledOnlyAsFarAsItsSize) {
  const Materials materials = parse_materials(context(), file_with(R"(, "min_ml": 4)"));
  hb_material_summary summary{};
  summary.struct_size = offsetof(hb_material_summary, min_ml);
  ok(hb_materials_describe_sized(materials.get(), 1, &summary));
  EXPECT_EQ(summary.shear, 0.3);
  EXPECT_EQ(summary.min_ml, 0);
  ok(hb_materials_describe(materials.get(), 1, &summary));
  EXPECT_EQ(summary.min_ml, 4);
}

TEST_P(MaterialsFile, CtOnAMaskWarnsAndAirIsNoTissue) {
  const Image<int16_t> mask(20, 20, 3, 1);
  const Image<int16_t> air(20, 20, 3, -1000);
  hb_body *body = nullptr;
  hb_volume scan = air.view();
  EXPECT_TRUE(fails(hb_body_create(context(), &scan, nullptr, &body), HB_ERROR_DATA, "no body"));
  EXPECT_EQ(hb_context_memory(context(), HB_MEMORY_HOST).bytes, 0U);
  scan = mask.view();
  ok(hb_body_create(context(), &scan, nullptr, &body));
  hb_body_destroy(body);
  EXPECT_TRUE(warnings.empty());
  make_body(context(), scan, R"({"hounsfield": true, )" + file_with("").substr(1));
  EXPECT_TRUE(warned("uniform"));
}
