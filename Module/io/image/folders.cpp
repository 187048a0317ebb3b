#include "folders.h"

#include "formats.h"
#include "image_io.h"
#include "io/names.h"
#include "io/paths.h"
#include "mask_set.h"
#include "stored_voxels.h"
#include "volumes.h"

#include "itkHauberkContext.h"

#include <cstring>
#include <set>

namespace io {
namespace {

namespace fs = std::filesystem;

std::string name_of(Path path) { return for_terminal(fs::path(path).filename().string()); }

// A file's name, with its numbers taken out.
struct Numbered {
  explicit Numbered(Path file) : path(file) {
    const std::string name = lower_case(fs::path(path).filename().string());
    for (size_t at = 0; at < name.size();) {
      const size_t end = std::min(name.find_first_not_of("0123456789", at), name.size());
      pattern += end > at ? '#' : name[at];
      if (end > at) {
        numbers.push_back(std::strtoull(name.substr(at, end - at).c_str(), nullptr, 10));
      }
      at = std::max(end, at + 1);
    }
  }

  bool operator<(const Numbered &other) const {
    return std::tie(pattern, numbers, path) < std::tie(other.pattern, other.numbers, other.path);
  }

  std::string path;
  std::string pattern;
  std::vector<uint64_t> numbers;
};

// Runs `work` on one of a folder's files, whose name then comes before any refusal or remark.
template <typename Work> auto within(const Opening &folder, Path path, Work work) {
  std::vector<std::string> remarks;
  try {
    auto result = work(Opening{folder.context, path, folder.wants_labels, remarks});
    for (const std::string &remark : remarks) {
      folder.remarks.push_back(name_of(path) + ": " + remark);
    }
    return result;
  } catch (...) {
    rethrow_for(path);
  }
}

// The largest set of names that differ only in their numbers. A few others are previews.
std::vector<Numbered> find_stack(const Opening &opening, const std::vector<std::string> &pictures) {
  std::map<std::string, std::vector<Numbered>> by_pattern;
  for (Path path : pictures) {
    const Numbered file(path);
    by_pattern[file.pattern].push_back(file);
  }
  const auto &stack = std::max_element(by_pattern.begin(), by_pattern.end(),
                                       [](const auto &one, const auto &other) {
                                         return one.second.size() < other.second.size();
                                       })
                          ->second;
  if (stack.size() < 2 || stack.front().numbers.empty()) {
    throw Refusal("holds no DICOM files, and its pictures are not numbered as slices are; name one "
                  "file, such as " +
                  name_of(pictures.front()));
  }
  for (const auto &[pattern, others] : by_pattern) {
    if (&others == &stack || others.size() < 2) {
      continue;
    }
    if (10 * others.size() > stack.size()) {
      throw Refusal("holds two sets of numbered pictures, from " + name_of(stack.front().path) +
                    " and from " + name_of(others.front().path) +
                    "; put one in a folder of its own");
    }
    opening.remarks.push_back(counted(static_cast<int64_t>(others.size()), "picture") +
                              " with other names, from " + name_of(others.front().path) +
                              ", are left out");
  }
  return stack;
}

// One number must count the slices, in equal steps.
void check_numbering(const std::vector<Numbered> &stack) {
  const auto &first = stack.front().numbers;
  const auto counter = static_cast<size_t>(
      std::min(std::mismatch(first.begin(), first.end(), stack.back().numbers.begin()).first,
               first.end() - 1) -
      first.begin());
  const auto step_to = [&](size_t slice) {
    return stack[slice].numbers[counter] - stack[slice - 1].numbers[counter];
  };
  const auto pair = [&](size_t slice) {
    return name_of(stack[slice - 1].path) + " and " + name_of(stack[slice].path);
  };
  uint64_t step = UINT64_MAX;
  for (size_t slice = 1; slice < stack.size(); ++slice) {
    std::vector<uint64_t> others = stack[slice].numbers;
    others[counter] = first[counter];
    if (others != first || step_to(slice) == 0) {
      throw Refusal("its pictures are not one numbered stack, as " + pair(slice) + " show");
    }
    step = std::min(step, step_to(slice));
  }
  for (size_t slice = 1; slice < stack.size(); ++slice) {
    if (step_to(slice) != step) {
      throw Refusal("slices are missing between " + pair(slice));
    }
  }
}

// Such as `liver` for liver.nii.gz and liver.seg.nrrd.
std::string stem_of(Path path) {
  std::string name = fs::path(path).filename().string();
  name.resize(name.size() - extension_of(path).size());
  return extension_of(name) == ".seg" ? name.substr(0, name.size() - 4) : name;
}

// Names such as `5_liver` and `7` give their own labels, if all do and no two are the same.
void number_segments(std::vector<Segment> &segments) {
  std::vector<Segment> numbered = segments;
  std::set<int64_t> taken;
  for (Segment &segment : numbered) {
    const size_t digits =
        std::min(segment.name.find_first_not_of("0123456789"), segment.name.size());
    const size_t rest =
        std::min(segment.name.find_first_not_of("_- ", digits), segment.name.size());
    if (digits > 0 && digits < 6 && (rest > digits || digits == segment.name.size())) {
      taken.insert(segment.label = std::stoll(segment.name));
      segment.name.erase(0, rest);
    }
  }
  if (taken.size() == segments.size() && taken.count(0) == 0) {
    segments = numbered;
    return;
  }
  std::vector<const char *> names(segments.size());
  std::transform(segments.begin(), segments.end(), names.begin(),
                 [](const Segment &segment) { return segment.name.c_str(); });
  std::vector<int64_t> labels(segments.size());
  hb_labels_for_names(names.data(), static_cast<int>(names.size()), labels.data());
  for (size_t number = 0; number < segments.size(); ++number) {
    segments[number].label = labels[number];
  }
}

struct Mask {
  Image image;
  hb_mask_form form = HB_FORM_GREY;
};

Mask read_mask(const Opening &asked) {
  const Opening opening{asked.context, asked.path, true, asked.remarks};
  const ImageFile file = open_image(opening);
  if (file.dimension < 3 || file.count > 1) {
    throw Refusal("is not one volume, as each mask in a folder must be");
  }
  Mask mask{read_volume(opening, file, 0)};
  mask.image.has_spacing = file.states_spacing == std::array{true, true, true};
  itk::HauberkCall call(&opening.context);
  int64_t label = 0;
  call.Check(hb_mask_form_of(call.Get(), &mask.image.volume, &mask.form, &label));
  if (mask.form == HB_FORM_LABELS || mask.form == HB_FORM_FRACTIONS) {
    throw Refusal(std::string(mask.form == HB_FORM_LABELS ? "holds several labels"
                                                          : "holds fractions from 0 to 1") +
                  ", and each file in a folder must be one mask; name one file, or move this one");
  }
  return mask;
}

} // namespace

Folder list_folder(Path path) {
  Folder folder;
  std::set<Numbered> files;
  for (const fs::directory_entry &entry : fs::directory_iterator(path)) {
    if (entry.path().filename().string()[0] != '.') {
      ++folder.entries;
      if (std::error_code ignored; !entry.is_directory(ignored)) {
        files.emplace(entry.path().string());
      }
    }
  }
  for (const Numbered &file : files) {
    if (names_a_picture(file.path) || names_a_volume(file.path)) {
      (names_a_picture(file.path) ? folder.pictures : folder.volumes).push_back(file.path);
    }
  }
  return folder;
}

ImageFile open_slices(const Opening &opening, const std::vector<std::string> &pictures) {
  const std::vector<Numbered> stack = find_stack(opening, pictures);
  check_numbering(stack);
  ImageFile file = within(opening, stack.front().path, open_image);
  for (const Numbered &slice : stack) {
    const ImageFile other = within(opening, slice.path, open_image);
    if (other.grid.size[2] != 1) {
      throw Refusal(name_of(slice.path) + " has several pages, and a slice has one; name one file");
    }
    if (other.pixel != file.pixel ||
        !std::equal(file.grid.size, file.grid.size + 2, other.grid.size)) {
      throw Refusal(name_of(slice.path) + " differs from " + name_of(stack.front().path) +
                    " in size or pixel type");
    }
  }
  const size_t bytes = static_cast<size_t>(hb_grid_voxels(&file.grid)) * hb_pixel_size(file.pixel);
  check_voxels_fit(opening.path, static_cast<double>(bytes) * static_cast<double>(stack.size()));
  file.grid.size[2] = static_cast<int64_t>(stack.size());
  file.dimension = 3;
  file.count = 1;
  file.read = [opening, stack, bytes, grid = file.grid, pixel = file.pixel](int64_t) {
    Image image = make_image(opening.context, grid, pixel);
    auto *to = static_cast<char *>(image.volume.data);
    for (const Numbered &numbered : stack) {
      const Image slice = within(opening, numbered.path, [](const Opening &own) {
        return read_volume(own, open_image(own), 0);
      });
      std::memcpy(to, slice.volume.data, bytes);
      to += bytes;
    }
    return image;
  };
  return file;
}

Image read_masks(const Opening &opening, const std::vector<std::string> &volumes) {
  MaskSet masks(opening.context, volumes.size());
  std::vector<Segment> listed;
  std::vector<bool> is_empty;
  std::vector<std::string> scans;
  Image first;
  for (Path path : volumes) {
    const auto [image, form] = within(opening, path, read_mask);
    if (form == HB_FORM_GREY) {
      scans.push_back(name_of(path));
      continue;
    }
    if (listed.empty()) {
      first.forms = image.forms;
      first.has_spacing = image.has_spacing;
    } else if (image.has_spacing != first.has_spacing) {
      throw Refusal("some of its masks state a spacing and some do not, as " + name_of(path) +
                    " shows");
    }
    listed.push_back(
        {0, stem_of(path), image.segments.size() == 1 ? image.segments[0].colour : std::nullopt});
    is_empty.push_back(form == HB_FORM_EMPTY);
    if (!is_empty.back()) {
      masks.add(image.volume);
    }
  }
  if (listed.empty()) {
    throw Refusal("holds no DICOM files and no masks; name one of its files, such as " + scans[0]);
  }
  for (const std::string &name : scans) {
    opening.remarks.push_back(name + " is no mask, and is left out");
  }
  number_segments(listed); // with the empty ones, so that labels do not depend on the patient
  std::vector<Segment> segments;
  for (size_t number = 0; number < listed.size(); ++number) {
    if (!is_empty[number]) {
      segments.push_back(listed[number]);
    }
  }
  if (segments.empty()) {
    throw Refusal("all of its masks are empty");
  }
  Image image = masks.join(std::move(segments));
  image.forms = first.forms;
  image.has_spacing = first.has_spacing;
  return image;
}

} // namespace io
