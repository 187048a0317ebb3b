#include "ply_table.h"

#include "io/failure.h"
#include "io/machine.h"
#include "io/text.h"
#include "io/typed_text.h"
#include "mesh_checks.h"

#include <vtkPLY.h>

#include <cstddef>
#include <fstream>

namespace io {
namespace {

using File = std::unique_ptr<PlyFile, void (*)(PlyFile *)>;

// Where the library puts one property of a record, or takes it from.
struct Slot {
  double room; // for one value of any type
  void *list;
  int count;
};

// The library gives wrong values where it is asked to turn whole numbers of a text into doubles.
int type_in_memory(const PlyColumn &column) {
  return column.type >= PLY_FLOAT ? PLY_DOUBLE : column.type >= PLY_UCHAR ? PLY_UINT : PLY_INT;
}

// Calls act(value) with a value of the column's type in memory.
template <typename Act> void with_type(const PlyColumn &column, Act act) {
  const int type = type_in_memory(column);
  type == PLY_DOUBLE ? act(double{}) : type == PLY_UINT ? act(uint32_t{}) : act(int32_t{});
}

void take(Slot &slot, PlyColumn &column) {
  const bool is_list = column.count_type != 0;
  const char *bytes = static_cast<const char *>(is_list ? slot.list : &slot.room);
  with_type(column, [&](auto value) {
    for (int place = 0; place < (is_list ? slot.count : 1); ++place) {
      std::memcpy(&value, bytes + place * sizeof value, sizeof value);
      column.values.push_back(value);
    }
  });
  if (is_list) {
    column.starts.push_back(column.values.size());
    std::free(slot.list);
  }
  slot = {};
}

// `room` is for a list.
void give(const PlyColumn &column, size_t record, std::vector<double> &room, Slot &slot) {
  const bool is_list = column.count_type != 0;
  const size_t first = is_list ? column.starts[record] : record;
  room.resize(is_list ? column.starts[record + 1] - first : 1);
  slot = {0, room.data(), static_cast<int>(room.size())};
  char *bytes = static_cast<char *>(is_list ? slot.list : &slot.room);
  with_type(column, [&](auto value) {
    for (size_t place = 0; place < room.size(); ++place) {
      value = static_cast<decltype(value)>(column.values[first + place]);
      std::memcpy(bytes + place * sizeof value, &value, sizeof value);
    }
  });
}

PlyProperty property_of(const PlyColumn &column, size_t slot) {
  const auto at = [&](size_t offset) { return static_cast<int>(slot * sizeof(Slot) + offset); };
  const bool is_list = column.count_type != 0;
  return {column.name.c_str(),
          column.type,
          type_in_memory(column),
          at(is_list ? offsetof(Slot, list) : offsetof(Slot, room)),
          is_list ? PLY_LIST : PLY_SCALAR,
          column.count_type,
          PLY_INT,
          at(offsetof(Slot, count))};
}

std::vector<std::string> lines_of(char **lines, int count) {
  std::vector<std::string> trimmed;
  trimmed.reserve(count);
  for (int number = 0; number < count; ++number) {
    trimmed.emplace_back(without_spaces(lines[number]));
  }
  return trimmed;
}

PlyRecords read_records(const std::string &path, PlyFile &file, const PlyElement &element) {
  PlyRecords records{element.name, static_cast<size_t>(std::max(element.num, 0)), {}, {}};
  check_memory(path, "its points and cells",
               static_cast<double>(records.count) * element.nprops * sizeof(double));
  for (int number = 0; number < element.nprops; ++number) {
    const PlyProperty &given = *element.props[number];
    if (given.external_type == 0 || (given.is_list != 0 && given.count_external == 0)) {
      throw FileFailure(path, "its property " + std::string(given.name) + " is of no type of PLY");
    }
    records.columns.push_back(
        {given.name, given.external_type, given.is_list != 0 ? given.count_external : 0, {}});
    PlyProperty wanted = property_of(records.columns.back(), number);
    vtkPLY::ply_get_property(&file, element.name, &wanted);
  }
  std::vector<Slot> slots(records.columns.size());
  for (size_t record = 0; record < records.count && !slots.empty(); ++record) {
    vtkPLY::ply_get_element(&file, slots.data());
    for (size_t number = 0; number < slots.size(); ++number) {
      take(slots[number], records.columns[number]);
    }
  }
  return records;
}

void write_records(PlyFile &file, const PlyRecords &records) {
  vtkPLY::ply_put_element_setup(&file, records.name.c_str());
  std::vector<Slot> slots(records.columns.size());
  std::vector<std::vector<double>> lists(slots.size());
  for (size_t record = 0; record < records.count && !slots.empty(); ++record) {
    for (size_t number = 0; number < slots.size(); ++number) {
      give(records.columns[number], record, lists[number], slots[number]);
    }
    if (records.dropped.empty() || records.dropped[record] == 0) {
      vtkPLY::ply_put_element(&file, slots.data());
    }
  }
}

} // namespace

PlyTable read_ply_table(const std::string &path) {
  check_ply(path); // the library fills a text that ends too soon, in silence
  int count = 0;
  char **names = nullptr;
  const File file(vtkPLY::ply_open_for_reading(path.c_str(), &count, &names), vtkPLY::ply_close);
  if (!file) {
    throw FileFailure(path, "is truncated, or no PLY file");
  }
  std::for_each(names, names + count, std::free);
  std::free(names);
  PlyTable table{lines_of(file->comments, file->num_comments),
                 lines_of(file->obj_info, file->num_obj_info),
                 {}};
  for (int number = 0; number < count; ++number) {
    table.elements.push_back(read_records(path, *file, *file->elems[number]));
  }
  return table;
}

void write_ply_table(const std::string &path, const PlyTable &table) {
  std::vector<const char *> names;
  names.reserve(table.elements.size());
  for (const PlyRecords &records : table.elements) {
    names.push_back(records.name.c_str());
  }
  std::ofstream stream(path, std::ios::binary);
  const File file(
      vtkPLY::ply_write(&stream, static_cast<int>(names.size()), names.data(), PLY_BINARY_LE),
      [](PlyFile *written) {
        written->os = nullptr; // or the library deletes it
        vtkPLY::ply_close(written);
      });
  for (int number = 0; number < file->nelems; ++number) { // which it frees, though it set neither
    file->elems[number]->props = nullptr;
    file->elems[number]->store_prop = nullptr;
  }
  for (const std::string &comment : table.comments) {
    vtkPLY::ply_put_comment(file.get(), comment.c_str());
  }
  for (const std::string &line : table.information) {
    vtkPLY::ply_put_obj_info(file.get(), line.c_str());
  }
  for (const PlyRecords &records : table.elements) {
    const auto dropped = std::count(records.dropped.begin(), records.dropped.end(), 1);
    vtkPLY::ply_element_count(file.get(), records.name.c_str(),
                              static_cast<int>(records.count - dropped));
    for (size_t number = 0; number < records.columns.size(); ++number) {
      PlyProperty property = property_of(records.columns[number], number);
      vtkPLY::ply_describe_property(file.get(), records.name.c_str(), &property);
    }
  }
  vtkPLY::ply_header_complete(file.get());
  for (const PlyRecords &records : table.elements) {
    write_records(*file, records);
  }
  if (!stream.flush()) {
    throw std::runtime_error(std::strerror(errno));
  }
}

} // namespace io
