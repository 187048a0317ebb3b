#include "dicom_directory.h"

#include "io/names.h"
#include "io/text.h"
#include "tags.h"

#include <set>

namespace io {
namespace {

// A disc's names may be mounted in lower case, or with its version numbers, as in `im1.;1`.
std::string plain_name(std::string name) {
  name.erase(std::min(name.rfind(";1"), name.size()));
  name.erase(name.find_last_not_of('.') + 1);
  std::replace(name.begin(), name.end(), '\\', '/');
  return lower_case(name);
}

} // namespace

// Its names are only compared with those in the folder, so none can lead out of it.
DicomDirectory read_directory(const std::string &folder, const DicomFile &index) {
  const Shelf everything = Shelf::of_folder(folder, true);
  std::map<std::string, std::string> present;
  for (const std::string &name : everything.names()) {
    present.emplace(plain_name(name), name);
  }
  std::set<std::string> listed;
  std::map<std::string, std::string> missing;
  std::set<std::string> found_series;
  std::string series; // whose record comes before those of its files
  for (const gdcm::DataSet &record : items_of(index.content.set, {0x0004, 0x1220})) {
    const std::string type = text_of(record, {0x0004, 0x1430});
    const std::string name = text_of(record, {0x0004, 0x1500});
    series = type == "SERIES" ? text_of(record, {0x0020, 0x000e}) : series;
    if (const auto found = present.find(plain_name(name)); found != present.end()) {
      listed.insert(found->second);
      found_series.insert(series);
    } else if (type == "IMAGE" && first_of(binaries_of<uint16_t>(record, {0x0004, 0x1410})) != 0) {
      missing.emplace(series, for_terminal(name));
    }
  }
  for (auto lack = missing.begin(); lack != missing.end();) { // a series may have been renamed
    lack = found_series.count(lack->first) > 0 ? std::next(lack) : missing.erase(lack);
  }
  return {Shelf::of_files(folder, {listed.begin(), listed.end()}), missing};
}

} // namespace io
