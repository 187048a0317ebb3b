#include "write_headed.h"

#include "io/deflate.h"
#include "io/paths.h"

namespace io {
namespace {

// In the order of hb_pixel.
constexpr const char *nrrd_types[] = {
    "unsigned char",          "signed char",   "unsigned short", "short", "unsigned int", "int",
    "unsigned long long int", "long long int", "float",          "double"};
constexpr const char *meta_types[] = {"UCHAR", "CHAR",       "USHORT",    "SHORT", "UINT",
                                      "INT",   "ULONG_LONG", "LONG_LONG", "FLOAT", "DOUBLE"};

template <typename Spell> std::string list(unsigned count, const char *between, Spell spell) {
  std::string text;
  for (unsigned number = 0; number < count; ++number) {
    text += (number > 0 ? between : "") + spell(number);
  }
  return text;
}

std::string exactly(double value) { return format("%.17g", value + 0.0); }

std::string sizes_of(const Output &output) {
  return list(output.dimension, " ",
              [&](unsigned axis) { return std::to_string(output.volume.grid.size[axis]); });
}

std::string escaped(const std::string &text) {
  std::string line;
  for (const char letter : text) {
    line += letter == '\n'   ? "\\n"
            : letter == '\\' ? "\\\\"
                             : std::string(1, letter == '\r' ? ' ' : letter);
  }
  return line;
}

// Writes the voxels beside a header, and gives their file's name. At its start, readers skip blanks
// and separators, and take LIST for a keyword.
std::string write_raw(Path header, const Output &output) {
  const auto path = std::filesystem::path(header).replace_extension(".raw");
  NewFile file(path.string());
  file.put(voxels_of(output));
  file.close();
  const std::string name = path.filename().string();
  return name.find_first_of(" \t=:") == 0 || name.rfind("LIST", 0) == 0 ? "./" + name : name;
}

std::string nrrd_space(const Output &output) {
  const hb_grid &grid = output.volume.grid;
  const unsigned axes = output.dimension;
  const auto step = [&](unsigned axis) {
    const auto part = [&](unsigned row) {
      return exactly(grid.direction[3 * row + axis] * grid.spacing[axis]);
    };
    return '(' + list(axes, ",", part) + ')';
  };
  return (axes == 3 ? "space: left-posterior-superior" : format("space dimension: %u", axes)) +
         "\nspace directions: " + (output.voxel == Voxel::value ? "" : "none ") +
         list(axes, " ", step) + "\nspace origin: (" +
         list(axes, ",", [&](unsigned row) { return exactly(grid.origin[row]); }) + ")\n";
}

// The side that an axis starts from.
char side_of(const hb_grid &grid, unsigned axis) {
  const double *way = grid.direction + axis;
  const double sizes[] = {way[0], -way[0], way[3], -way[3], way[6], -way[6]};
  return "RLAPIS"[std::max_element(sizes, sizes + 6) - sizes];
}

} // namespace

void write_nrrd(Path path, const Output &output, const std::map<std::string, std::string> &fields) {
  const bool is_detached = extension_of(path) == ".nhdr";
  const bool deflates = output.deflates && !is_detached;
  const bool has_parts = output.voxel != Voxel::value;
  std::string header =
      format("NRRD0004\ntype: %s\ndimension: %u\nsizes: ", nrrd_types[output.volume.pixel],
             output.dimension + has_parts) +
      (has_parts ? format("%u ", output.components) : "") + sizes_of(output) + '\n' +
      (output.has_spacing ? nrrd_space(output) : "") + "kinds: " +
      (output.voxel == Voxel::layers   ? "list "
       : output.voxel == Voxel::vector ? "vector "
       : has_parts                     ? "3D-symmetric-matrix "
                                       : "") +
      list(output.dimension, " ", [](unsigned) { return std::string("domain"); }) +
      "\nendian: little\nencoding: " + (deflates ? "gzip\n" : "raw\n");
  for (const auto &[key, value] : fields) {
    header += key + ":=" + escaped(value) + '\n';
  }
  NewFile file(path);
  if (is_detached) {
    file.put(header + "data file: " + write_raw(path, output) + '\n');
  } else {
    file.put(header + '\n');
    deflates ? Deflater(output.threads).put_gzip(file, blocks_of(voxels_of(output)))
             : file.put(voxels_of(output));
  }
  file.close();
}

void write_meta(Path path, const Output &output) {
  if (!output.has_spacing) {
    throw std::runtime_error("MetaImage needs a spacing, and the input states none; give "
                             "--spacing, or write .nrrd");
  }
  const hb_grid &grid = output.volume.grid;
  const unsigned axes = output.dimension;
  const auto numbers = [&](const double *values, size_t step = 1) {
    return list(axes, " ", [&](unsigned axis) { return exactly(values[step * axis]); });
  };
  const bool is_detached = extension_of(path) == ".mhd";
  const bool deflates = output.deflates && !is_detached;
  NewFile file(path);
  file.put(format("ObjectType = Image\nNDims = %u\nBinaryData = True\n"
                  "BinaryDataByteOrderMSB = False\nCompressedData = %s",
                  axes, deflates ? "True\nCompressedDataSize = " : "False"));
  const uint64_t count_at = file.size();
  file.put(std::string(deflates ? 20 : 0, ' ') + "\nTransformMatrix = " +
           list(axes, " ", [&](unsigned axis) { return numbers(grid.direction + axis, 3); }) +
           "\nOffset = " + numbers(grid.origin) + "\nAnatomicalOrientation = " +
           list(axes, "", [&](unsigned axis) { return std::string(1, side_of(grid, axis)); }) +
           "\nElementSpacing = " + numbers(grid.spacing) + "\nDimSize = " + sizes_of(output) +
           format("\nElementNumberOfChannels = %u\nElementType = MET_%s\nElementDataFile = ",
                  output.components, meta_types[output.volume.pixel]) +
           (is_detached ? write_raw(path, output) : "LOCAL") + '\n');
  if (deflates) {
    const uint64_t start = file.size();
    Deflater(output.threads).put_zlib(file, blocks_of(voxels_of(output)));
    file.mend(count_at, std::to_string(file.size() - start));
  } else if (!is_detached) {
    file.put(voxels_of(output));
  }
  file.close();
}

} // namespace io
