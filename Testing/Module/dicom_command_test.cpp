// DICOM folders as hospitals hand them out: each gives the clean result, or names the cause.
#include "Module/programs.h"
#include "Module/scan_files.h"

#include "gdcmImageChangeTransferSyntax.h"
#include "gdcmImageReader.h"
#include "gdcmImageWriter.h"
#include "itkNrrdImageIOFactory.h"

namespace {

using namespace support;
using Change = std::function<void(Elements &, int)>;

constexpr int slices = 5;

// The names are in neither the slices' order nor its reverse.
std::string name_of(const std::string &folder, int slice) {
  return folder + "/IM" + std::to_string((3 * slice + 1) % slices);
}

void put_series(const std::string &folder, const Change &change = {}, int series = 1) {
  fs::create_directories(folder);
  for (int slice = 0; slice < slices; ++slice) {
    Elements elements = ct_slice(slice, series);
    if (change) {
      change(elements, slice);
    }
    put(name_of(folder, slice) + (series == 1 ? "" : "_" + std::to_string(series)),
        dicom_file(elements));
  }
}

void compress(const std::string &path, gdcm::TransferSyntax::TSType syntax) {
  gdcm::ImageReader reader;
  reader.SetFileName(path.c_str());
  ASSERT_TRUE(reader.Read());
  gdcm::ImageChangeTransferSyntax change;
  change.SetTransferSyntax(syntax);
  change.SetInput(reader.GetImage());
  ASSERT_TRUE(change.Change());
  gdcm::ImageWriter writer;
  writer.SetFileName(path.c_str());
  writer.SetFile(reader.GetFile());
  writer.SetImage(change.GetOutput());
  ASSERT_TRUE(writer.Write());
}

class DicomCommand : public Programs {
protected:
  static void SetUpTestSuite() { itk::NrrdImageIOFactory::RegisterOneFactory(); }

  // The scan as the command has read it, which a pull of nothing leaves as it is.
  Scan::Pointer scan_of(Words words, size_t warnings = 0) const {
    put("all.json", R"({"version": 1, "materials": [{"name": "all", "range": [-1e6, 1e6],
        "stretch": 0.3, "compress": 0.3, "shear": 0.3, "modulus_kpa": 1}]})");
    words.insert(words.begin(), {"deform", "--materials", "all.json", "--pull", "1,2,3:0,0,0",
                                 "--relax", "none", "--image", "read.nrrd"});
    const Json said = report(words).value("warnings", Json::array());
    EXPECT_EQ(said.size(), warnings + 1) << said; // and that nothing moved
    return load("read.nrrd");
  }

  static void expect_clean(
      const Scan &scan, const std::function<double(double, int)> &rescaled = [](double value, int) {
        return value - 1024;
      }) {
    const Scan::SizeType size{{40, 32, slices}};
    ASSERT_EQ(scan.GetBufferedRegion().GetSize(), size);
    EXPECT_EQ(scan.GetOrigin(), point(1, 2, 3));
    EXPECT_EQ(scan.TransformIndexToPhysicalPoint<double>({{4, 6, 3}}), point(4, 5, 9));
    const auto expected = draw<Scan>(scan.GetBufferedRegion(), [&](auto at) {
      return rescaled(stored_value(int(at[0] + 40 * at[1]), int(at[2])), int(at[2]));
    });
    EXPECT_EQ(voxels_of(scan), voxels_of(*expected));
  }

  void refuses_to_read(const std::string &path, Words causes) const {
    causes.push_back(path);
    refuses({"threshold", path, "out.nrrd", "--lower", "0"}, 1, causes);
  }
};

TEST_F(DicomCommand, NamesAndStrayFilesDoNotMatter) {
  const std::string folder = "Müller, J 1";
  put_series(folder);
  put(name_of(folder, 1), dicom_file(ct_slice(1), true));
  put(name_of(folder, 2), encoded(ct_slice(2), true)); // with no preamble
  put(folder + "/README.TXT", "Not for diagnosis\r\n");
  put(folder + "/.DS_Store", std::string(5000, '\0'));
  put(folder + "/DICOMDIR", std::string(128, '\0') + "DICM");
  put(folder + "/empty", "");
  fs::create_directory(folder + "/viewer");
  expect_clean(*scan_of({folder}));

  Elements dose_report = ct_slice(0, 9);
  dose_report.erase(dose_report.find(0x00280002), dose_report.end());
  put(folder + "/SR1", dicom_file(dose_report));
  expect_clean(*scan_of({folder + '/'}, 1));
}

TEST_F(DicomCommand, ASeriesIsChosenByNumberOrUid) {
  const auto brighter = [](Elements &slice, int) { slice[rescale_intercept].second = "0"; };
  put_series("cd/DICOM/A");
  put_series("cd/DICOM/A", brighter, 12);
  for (const std::string folder : {"cd/DICOM/A", "cd"}) {
    refuses_to_read(folder, {"2 DICOM series", "--series", "1 (CT phase 1, 5 files of 40x32)",
                             "12 (CT phase 12, 5 files"});
  }
  expect_clean(*scan_of({"cd", "--series", "1"}));
  expect_clean(*scan_of({"cd", "--series", "1.2.3.12"}), [](double value, int) { return value; });
  refuses({"info", "cd", "--series", "2"}, 2, {"cd", "no series 2", "phase 12"});
  refuses({"info", "read.nrrd", "--series", "1"}, 2, {"read.nrrd", "--series"});
  refuses({"deform", "read.nrrd", "--press", "left:1", "--fix", "cd"}, 1, {"cd", "of its own"});

  put_series("cd/DICOM/B", [](Elements &slice, int) { slice[series_number].second = "1"; }, 3);
  refuses({"info", "cd", "--series", "1"}, 1, {"1.2.3.1 (", "1.2.3.3 ("});
}

TEST_F(DicomCommand, CompressedPixelsAreReadWholeOrRefused) {
  using Syntax = gdcm::TransferSyntax;
  for (const auto syntax : {Syntax::RLELossless, Syntax::JPEGLosslessProcess14_1,
                            Syntax::JPEGLSLossless, Syntax::JPEG2000Lossless}) {
    SCOPED_TRACE(Syntax::GetTSString(syntax));
    put_series("ct");
    for (int slice = 0; slice < slices; ++slice) {
      compress(name_of("ct", slice), syntax);
    }
    expect_clean(*scan_of({"ct"}));
    const std::string whole = text_of(name_of("ct", 4));
    put(name_of("ct", 4), whole.substr(0, whole.size() - 40));
    refuses_to_read("ct", {"IM3", "truncated"});
    const std::string rows = encoded({{row_count, ct_slice(0)[row_count]}});
    put("tall", std::string(whole).replace(whole.find(rows) + 8, 2, raw<uint16_t>({60000})));
    refuses_to_read("tall", {"fewer voxels"});
  }
}

TEST_F(DicomCommand, ADeflatedFileIsReadWholeOrRefused) {
  const Elements slice = ct_slice(0);
  const std::string file =
      dicom_start(slice, "1.2.840.10008.1.2.1.99") + deflated(encoded(slice), bare_stream);
  put("a.dcm", file);
  EXPECT_EQ(report({"info", "a.dcm"})["range"], Json({-1024, 999 - 1024}));
  put("a.dcm", file.substr(0, file.size() / 2));
  refuses_to_read("a.dcm", {"truncated"});
}

TEST_F(DicomCommand, AnObliqueSeriesKeepsEachSlicesPlace) {
  put_series("ct", [](Elements &slice, int number) {
    slice[orientation].second = R"(0\0.6\0.8\1\0\0)";
    slice[position].second =
        "1\\" + std::to_string(2 - 1.6 * number) + '\\' + std::to_string(3 + 1.2 * number);
  });
  const auto scan = scan_of({"ct"});
  for (int number = 0; number < slices; ++number) { // column 4 and row 6 of each
    const Point place = point(4, 3.8 - 1.6 * number, 5.4 + 1.2 * number);
    const auto index = scan->TransformPhysicalPointToIndex(place);
    ASSERT_TRUE(scan->GetBufferedRegion().IsInside(index));
    EXPECT_LT(scan->TransformIndexToPhysicalPoint<double>(index).EuclideanDistanceTo(place), 1e-6);
    EXPECT_EQ(scan->GetPixel(index), stored_value(4 + 40 * 6, number) - 1024);
  }
}

TEST_F(DicomCommand, ACopyOfASliceIsLeftOut) {
  put_series("ct");
  fs::copy("ct/IM2", "ct/IM2 (1)");
  expect_clean(*scan_of({"ct"}, 1));
}

TEST_F(DicomCommand, ASliceThatIsCutShortIsNamed) {
  put_series("ct");
  const std::string last = name_of("ct", slices - 1);
  const std::string whole = text_of(last);
  for (const size_t lost : {1, 1000, 2560, 2572}) { // the last two are all its pixels
    put(last, whole.substr(0, whole.size() - lost));
    refuses_to_read("ct", {"IM3", "truncated"});
    refuses_to_read(last, {"truncated"});
  }
  const std::string padded = whole + encoded({{0xfffcfffc, {"OW", std::string(100, '\0')}}});
  put(last, padded.substr(0, whole.size() + 5)); // what follows the pixels does not matter
  EXPECT_EQ(report({"info", "ct"})["size"][2], slices);
  for (const size_t kept : {132, 141, 200, 263, 300}) { // too little to tell its series
    put(last, whole.substr(0, kept));
    EXPECT_TRUE(has(report({"info", "ct"})["warnings"].dump(), "IM3 was left out")) << kept;
  }
}

} // namespace
