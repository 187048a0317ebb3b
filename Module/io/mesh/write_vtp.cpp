// VTK's XML, with its arrays appended as they lie in memory, or in blocks that zlib inflates.
#include "io/deflate.h"
#include "io/paths.h"
#include "io/seal.h"
#include "mesh_labels.h"
#include "surface_files.h"

namespace io {
namespace {

// An array of a .vtp, whose blocks are all of `block_bytes` but the last.
struct Array {
  uint64_t bytes;
  Blocks blocks;
  size_t offset_at; // in the header
};

void put_array(NewFile &file, const Array &array, Deflater *deflater) {
  if (deflater == nullptr) {
    file.put(bytes_of(&array.bytes, 1));
    put_plain(file, array.blocks);
    return;
  }
  std::vector<uint64_t> table{array.blocks.count, block_bytes, array.bytes % block_bytes};
  table.resize(3 + array.blocks.count);
  const uint64_t table_at = file.size();
  file.put(bytes_of(table.data(), table.size()));
  deflater->each_alone(array.blocks, [&](size_t block, std::string_view, std::string_view packed) {
    table[3 + block] = packed.size();
    file.put(packed);
  });
  file.mend(table_at, bytes_of(table.data(), table.size()));
}

class VtpHeader {
public:
  void add(const std::string &attributes, uint64_t bytes, Blocks blocks) {
    const bool is_text = attributes.rfind("type=\"String\"", 0) == 0;
    text += (is_text ? "<Array " : "<DataArray ") + attributes + R"( format="appended" offset=")";
    arrays.push_back({bytes, std::move(blocks), text.size()});
    text += std::string(21, ' ') + "/>\n";
  }

  void add(const std::string &attributes, std::string_view bytes) {
    add(attributes, bytes.size(), blocks_of(bytes));
  }

  void add_field(const char *type, const char *name, size_t count, std::string_view bytes,
                 int components = 1) {
    add(format(R"(type="%s" Name="%s" NumberOfComponents="%d" NumberOfTuples="%zu")", type, name,
               components, count),
        bytes);
  }

  std::string text;
  std::vector<Array> arrays;
};

} // namespace

void write_surface_vtp(Path path, const Surface &surface, const MeshNotes &notes, int threads) {
  const hb_mesh &mesh = surface.mesh;
  VtpHeader header;
  header.text = format(R"(<VTKFile type="PolyData" version="1.0" byte_order="LittleEndian" )"
                       "header_type=\"UInt64\"%s>\n<PolyData>\n<FieldData>\n",
                       threads > 0 ? R"( compressor="vtkZLibDataCompressor")" : "");
  std::vector<uint32_t> labels;
  std::string names;
  std::vector<Colour> colours;
  for (const Segment &segment : surface.segments) {
    labels.push_back(static_cast<uint32_t>(segment.label));
    names += segment.name.substr(0, segment.name.find('\0')) + '\0';
    colours.push_back(segment.colour.value_or(no_colour));
  }
  if (const size_t count = labels.size(); count > 0) {
    header.add_field("UInt32", "LabelValues", count, bytes_of(labels.data(), count));
    header.add_field("String", "LabelNames", count, names);
    header.add_field("Float64", "LabelColours", count, bytes_of(colours.data(), count), 3);
  }
  header.add_field("String", "SPACE", 1, {"LPS", sizeof "LPS"});
  if (notes.maker == blank_seal) {
    header.add_field("String", blank_seal, 1, {seal_remark, sizeof seal_remark});
  }
  header.text += "</FieldData>\n<Piece NumberOfPoints=\"" + std::to_string(mesh.point_count) +
                 "\" NumberOfPolys=\"" + std::to_string(mesh.triangle_count) + "\">\n";
  const auto add_vectors = [&](const char *name, const float *vectors) {
    header.add(format(R"(type="Float32" Name="%s" NumberOfComponents="3")", name),
               bytes_of(vectors, 3 * mesh.point_count));
  };
  if (mesh.normals != nullptr) {
    header.text += "<PointData Normals=\"Normals\">\n";
    add_vectors("Normals", mesh.normals);
    header.text += "</PointData>\n";
  }
  if (surface.labels != nullptr) {
    header.text += "<CellData Scalars=\"Label\">\n";
    header.add(R"(type="UInt32" Name="Label")", bytes_of(surface.labels, mesh.triangle_count));
    header.text += "</CellData>\n";
  }
  header.text += "<Points>\n";
  add_vectors("Points", mesh.points);
  header.text += "</Points>\n<Polys>\n";
  const size_t index_bytes = hb_pixel_size(mesh.index_type);
  header.add(format(R"(type="Int%zu" Name="connectivity")", 8 * index_bytes),
             {static_cast<const char *>(mesh.triangles), 3 * index_bytes * mesh.triangle_count});
  const auto add_ends = [&](auto index) {
    header.add(format(R"(type="Int%zu" Name="offsets")", 8 * sizeof index),
               sizeof index * mesh.triangle_count,
               records(mesh.triangle_count, sizeof index, [](int64_t triangle, char *bytes) {
                 const auto end = static_cast<decltype(index)>(3 * (triangle + 1));
                 std::memcpy(bytes, &end, sizeof end);
               }));
  };
  // Wide ones deflate to less, as the bytes that repeat are then long enough for a match.
  mesh.index_type == HB_INT32 &&threads == 0 ? add_ends(int32_t{}) : add_ends(int64_t{});
  header.text += "</Polys>\n</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_";

  NewFile file(path);
  file.put(header.text);
  Deflater deflater(threads);
  for (const Array &array : header.arrays) {
    const std::string offset = std::to_string(file.size() - header.text.size()) + '"';
    header.text.replace(array.offset_at, offset.size(), offset);
    put_array(file, array, threads > 0 ? &deflater : nullptr);
  }
  file.put("\n</AppendedData>\n</VTKFile>\n");
  file.mend(0, header.text);
  file.close();
}

} // namespace io
