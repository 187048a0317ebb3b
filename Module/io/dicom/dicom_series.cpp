#include "dicom_series.h"

#include "io/text.h"
#include "tags.h"

#include <map>
#include <set>

namespace io {
namespace {

using gdcm::Tag;
using Kind = DicomFile::Kind;
using Texts = std::vector<std::string>;

const Tag image_position(0x0020, 0x0032);

std::string text_in(const DicomFile &file, const Tag &tag) {
  return text_of(file.content.set, tag);
}

// Some anonymisers give each slice new UIDs. What only one such slice has tells nothing of its
// series.
class LoneSlices {
public:
  explicit LoneSlices(const std::vector<DicomFile> &files) {
    for (const DicomFile &file : files) {
      instances_[file.series].insert(text_in(file, {0x0008, 0x0018}) +
                                     text_in(file, image_position));
    }
    for (const DicomFile &file : files) {
      for (size_t which = 0; has(file) && which < std::size(owners_); ++which) {
        series_[{which, text_in(file, owners_[which])}].insert(file.series);
      }
    }
  }

  bool has(const DicomFile &file) const {
    return file.kind == Kind::image && file.frames == 1 && instances_.at(file.series).size() == 1 &&
           (!text_in(file, image_position).empty() ||
            file.content.set.FindDataElement(Tag(0x5200, 0x9230)));
  }

  Texts key_of(const DicomFile &file) const {
    Texts key{"", file.series_number, file.description, text_in(file, {0x0010, 0x0020})};
    for (size_t which = 0; which < std::size(owners_); ++which) {
      const std::string owner = text_in(file, owners_[which]);
      key.push_back(series_.at({which, owner}).size() > 1 ? owner : "");
    }
    return key;
  }

private:
  const Tag owners_[3] = {
      {0x0020, 0x000d}, {0x0020, 0x0052}, {0x0008, 0x0031}}; // study, frame, time
  std::map<std::string, std::set<std::string>> instances_;
  std::map<std::pair<size_t, std::string>, std::set<std::string>> series_;
};

// Each by its number, or by its UID where the number does not tell it from the others.
std::string list(const std::vector<Series> &all) {
  std::string text;
  for (const Series &series : all) {
    const DicomFile &first = *series.front();
    const auto namesakes = std::count_if(all.begin(), all.end(), [&](const Series &other) {
      return other.front()->series_number == first.series_number;
    });
    const std::string size = first.kind != Kind::image
                                 ? first.name
                                 : counted(static_cast<int64_t>(series.size()), "file") +
                                       format(" of %dx%d", first.columns, first.rows) +
                                       (first.frames > 1 ? format("x%d", first.frames) : "");
    text += (text.empty() ? "" : "; ") +
            (namesakes > 1 || first.series_number.empty() ? first.series : first.series_number) +
            " (" + names_of({first.description, size}) + ')';
  }
  return text;
}

size_t hash_of_pixels(const DicomFile &file, const ByteSource &bytes) {
  const std::hash<std::string_view> hash;
  size_t sum = hash(floats_of(file));
  DicomStream stream(bytes);
  std::string block(1 << 16, '\0');
  for (uint64_t done = 0, more = 1; more > 0 && done < file.content.pixel_length; done += more) {
    more = stream.extract(file.content.pixel_start + done,
                          std::min<uint64_t>(block.size(), file.content.pixel_length - done),
                          block.data());
    sum = 31 * sum + hash(std::string_view(block).substr(0, more));
  }
  return sum;
}

} // namespace

std::vector<Series> image_series(const std::vector<DicomFile> &files) {
  const LoneSlices lone(files);
  std::map<std::pair<long, Texts>, Series> found;
  for (const DicomFile &file : files) {
    if (file.kind == Kind::image) {
      const Texts key = lone.has(file) ? lone.key_of(file)
                        : file.series.empty()
                            ? Texts{"", file.description, text_in(file, {0x20, 0x0d})}
                            : Texts{file.series};
      found[{std::strtol(file.series_number.c_str(), nullptr, 10), key}].push_back(&file);
    }
  }
  std::vector<Series> all;
  all.reserve(found.size());
  for (auto &[key, series] : found) {
    for (const DicomFile &file : files) {
      if (file.kind == Kind::unreadable && !file.series.empty() &&
          file.series == series[0]->series) {
        series.push_back(&file);
      }
    }
    all.push_back(std::move(series));
  }
  return all;
}

std::vector<Series> segment_series(const std::vector<DicomFile> &files) {
  std::vector<Series> all;
  for (const DicomFile &file : files) {
    if (file.kind == Kind::segments) {
      all.push_back({&file});
    }
  }
  return all;
}

std::vector<Series> series_called(const std::vector<Series> &all, const std::string &wanted) {
  double number = 0;
  const bool is_number = read_number(wanted, number);
  const auto is_wanted = [&](const DicomFile *file) {
    double own = 0;
    return wanted.empty() || wanted == file->series ||
           (is_number && read_number(file->series_number, own) && own == number);
  };
  std::vector<Series> called;
  std::copy_if(all.begin(), all.end(), std::back_inserter(called), [&](const Series &series) {
    return std::any_of(series.begin(), series.end(), is_wanted);
  });
  return called;
}

Series choose_series(const std::string &path, const std::vector<Series> &all,
                     const std::string &wanted) {
  const std::vector<Series> called = series_called(all, wanted);
  if (called.empty()) {
    throw WrongRequest(path, "has no series " + wanted + ", but " + list(all));
  }
  if (called.size() > 1) {
    throw SeveralSeries(path, called.size(), list(called));
  }
  return called.front();
}

int64_t drop_copies(int threads, const Shelf &shelf, Series &series) {
  // A copy may have a new UID. Two phases may have equal slices of air, but not at one time.
  std::map<Texts, Series> twins;
  for (const DicomFile *file : series) {
    Texts key;
    for (const Tag &tag :
         {image_position, Tag(0x20, 0x37), Tag(0x20, 0x12), Tag(0x20, 0x13), Tag(0x20, 0x100),
          Tag(0x08, 0x08), Tag(0x08, 0x32), Tag(0x18, 0x81), Tag(0x18, 0x86), Tag(0x18, 0x1060),
          Tag(0x28, 0x1053), Tag(0x54, 0x1300)}) {
      key.push_back(text_in(*file, tag));
    }
    for (const Tag &tag : {Tag(0x08, 0x2a), Tag(0x08, 0x33), Tag(0x18, 0x60), Tag(0x18, 0x82),
                           Tag(0x18, 0x1210), Tag(0x18, 0x1314), Tag(0x18, 0x9087),
                           Tag(0x20, 0x9056), Tag(0x20, 0x9241), Tag(0x20, 0x9245)}) {
      key.emplace_back(bytes_of(file->content.set, tag));
    }
    const bool tells_all = !key[0].empty() && !key[3].empty() && file->frames == 1;
    key.push_back(tells_all ? "" : text_in(*file, {0x0008, 0x0018}));
    twins[key].push_back(file);
  }
  Series suspects;
  std::vector<size_t> indices;
  std::vector<const Texts *> keys;
  for (const auto &[key, files] : twins) {
    for (size_t which = 0; files.size() > 1 && which < files.size(); ++which) {
      suspects.push_back(files[which]);
      indices.push_back(files[which]->index);
      keys.push_back(&key);
    }
  }
  std::vector<size_t> hashes(suspects.size());
  shelf.visit(threads, indices, [&](size_t which, const Shelf::Open &open) {
    hashes[which] = hash_of_pixels(*suspects[which], open());
  });
  std::set<std::pair<const Texts *, size_t>> seen;
  std::set<const DicomFile *> copies;
  for (size_t which = 0; which < suspects.size(); ++which) {
    if (!seen.emplace(keys[which], hashes[which]).second) {
      copies.insert(suspects[which]);
    }
  }
  series.erase(std::remove_if(series.begin(), series.end(),
                              [&](const DicomFile *file) { return copies.count(file) > 0; }),
               series.end());
  return static_cast<int64_t>(copies.size());
}

} // namespace io
