#include "three_mf.h"

#include "appearance.h"
#include "io/image/segments.h"
#include "io/names.h"
#include "io/seal.h"
#include "io/text.h"
#include "parts.h"
#include "text_sink.h"

#include "itk_zlib.h"

#include <archive.h>
#include <archive_entry.h>
#include <vtkCellData.h>
#include <vtkPointData.h>

#include <fstream>

namespace io {
namespace {

constexpr std::string_view declaration = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
constexpr std::string_view content_types =
    R"(<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
<Default Extension="bin" ContentType="application/octet-stream"/>
</Types>
)";
constexpr std::string_view relationships =
    R"(<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="model" Target="/3D/3dmodel.model"
 Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/>
</Relationships>
)";

// The resources' numbers.
constexpr int materials_id = 1;
constexpr int colours_id = 2;
constexpr size_t first_object_id = 3;

constexpr double longest_element = 120; // bytes for a point or a triangle, with its colour

class Zip {
public:
  // Some printers' programs cannot read Zip64, so only a file that may need it has it.
  Zip(const std::string &path, bool is_vast) {
    check(archive_write_set_format_zip(zip_.get()));
    check(archive_write_set_options(zip_.get(), is_vast ? "zip64" : "!zip64"));
    check(archive_write_set_options(zip_.get(), "compression-level=1"));
    check(archive_write_set_bytes_in_last_block(zip_.get(), 1));
    check(archive_write_open_filename(zip_.get(), path.c_str()));
  }

  void start(const char *name, bool packed) {
    check(packed ? archive_write_zip_set_compression_deflate(zip_.get())
                 : archive_write_zip_set_compression_store(zip_.get()));
    const std::unique_ptr<archive_entry, void (*)(archive_entry *)> entry(archive_entry_new(),
                                                                          archive_entry_free);
    archive_entry_set_pathname(entry.get(), name);
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    check(archive_write_header(zip_.get(), entry.get()));
  }

  void add(std::string_view bytes) {
    check(archive_write_data(zip_.get(), bytes.data(), bytes.size()));
  }

  void finish_entry() { check(archive_write_finish_entry(zip_.get())); }
  void close() { check(archive_write_close(zip_.get())); }

private:
  void check(la_ssize_t status) const {
    if (status < 0) {
      const char *cause = archive_error_string(zip_.get());
      throw std::runtime_error(cause == nullptr ? "the archive cannot be made" : cause);
    }
  }

  std::unique_ptr<archive, int (*)(archive *)> zip_{archive_write_new(), archive_write_free};
};

// Any bytes that end with their own CRC-32 have one and the same CRC-32. So the seal's digits can
// change without the archive's directory, which they cover.
std::string with_checksum(std::string bytes) {
  const uLong sum =
      crc32(0, reinterpret_cast<const Bytef *>(bytes.data()), static_cast<uInt>(bytes.size()));
  return bytes.append({char(sum), char(sum >> 8), char(sum >> 16), char(sum >> 24)});
}

// The colours of the mesh's points, or else of its cells, each once.
struct Palette {
  explicit Palette(vtkPolyData &mesh) {
    vtkUnsignedCharArray *given = colours_of(*mesh.GetPointData());
    of_points = given != nullptr;
    given = of_points ? given : colours_of(*mesh.GetCellData());
    std::map<Rgba, size_t> known;
    for (vtkIdType number = 0; given != nullptr && number < given->GetNumberOfTuples(); ++number) {
      const auto [found, is_new] = known.try_emplace(colour_at(*given, number), colours.size());
      if (is_new) {
        colours.push_back(found->first);
      }
      places.push_back(found->second);
    }
  }

  bool of_points;
  std::vector<Rgba> colours;
  std::vector<size_t> places; // in `colours`
};

void write_triangles(TextSink &xml, const ScenePart &part, const Palette &palette) {
  for (size_t triangle = 0; triangle < part.cells.size(); ++triangle) {
    const uint32_t *corners = &part.corners[3 * triangle];
    xml << "<triangle v1=\"" << corners[0] << "\" v2=\"" << corners[1] << "\" v3=\"" << corners[2];
    if (!palette.colours.empty()) {
      xml << "\" pid=\"" << colours_id;
      for (int corner = 0; corner < (palette.of_points ? 3 : 1); ++corner) {
        xml << "\" p" << corner + 1 << "=\""
            << palette
                   .places[palette.of_points ? part.points[corners[corner]] : part.cells[triangle]];
      }
    }
    xml << "\"/>\n";
  }
}

void write_model(TextSink &xml, vtkPolyData &mesh) {
  const std::vector<ScenePart> parts = parts_of(mesh);
  const Palette palette(mesh);
  xml << declaration << R"(<model unit="millimeter" xml:lang="en-US")"
      << R"( xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02")"
      << R"( xmlns:m="http://schemas.microsoft.com/3dmanufacturing/material/2015/02">)"
      << "\n<metadata name=\"Application\">Hauberk</metadata>\n<metadata name=\"Description\">"
      << lps_mark << "</metadata>\n<resources>\n";
  if (!parts.empty()) {
    xml << "<basematerials id=\"" << materials_id << "\">\n";
    for (const ScenePart &part : parts) {
      xml << "<base name=\"" << for_xml(part.name) << "\" displaycolor=\""
          << spell_colour(part.colour) << "\"/>\n";
    }
    xml << "</basematerials>\n";
  }
  if (!palette.colours.empty()) {
    xml << "<m:colorgroup id=\"" << colours_id << "\">\n";
    for (const auto &[red, green, blue, alpha] : palette.colours) {
      xml << format("<m:color color=\"#%02X%02X%02X%02X\"/>\n", red, green, blue, alpha);
    }
    xml << "</m:colorgroup>\n";
  }
  for (size_t number = 0; number < parts.size(); ++number) {
    const ScenePart &part = parts[number];
    xml << "<object id=\"" << first_object_id + number << R"(" type="model" name=")"
        << for_xml(part.name) << "\" pid=\"" << materials_id << "\" pindex=\"" << number
        << "\">\n<mesh>\n<vertices>\n";
    for (const vtkIdType point : part.points) {
      const double *at = mesh.GetPoint(point);
      xml << "<vertex x=\"" << static_cast<float>(at[0]) << "\" y=\"" << static_cast<float>(at[1])
          << "\" z=\"" << static_cast<float>(at[2]) << "\"/>\n";
    }
    xml << "</vertices>\n<triangles>\n";
    write_triangles(xml, part, palette);
    xml << "</triangles>\n</mesh>\n</object>\n";
  }
  xml << "</resources>\n<build>\n";
  for (size_t number = 0; number < parts.size(); ++number) {
    xml << "<item objectid=\"" << first_object_id + number << "\"/>\n";
  }
  xml << "</build>\n</model>\n";
}

} // namespace

void write_3mf(const std::string &path, vtkPolyData &mesh, const MeshNotes &notes) {
  const auto triangles = triangles_of(mesh);
  const auto elements = triangles->GetNumberOfPoints() + triangles->GetNumberOfPolys();
  Zip zip(path, longest_element * static_cast<double>(elements) > UINT32_MAX);
  const auto add = [&](const char *name, bool packed, const std::function<void(TextSink &)> &fill) {
    zip.start(name, packed);
    TextSink sink([&](std::string_view block) { zip.add(block); });
    fill(sink);
    sink.flush();
    zip.finish_entry();
  };
  add("[Content_Types].xml", true, [](TextSink &xml) { xml << declaration << content_types; });
  add("_rels/.rels", true, [](TextSink &xml) { xml << declaration << relationships; });
  if (notes.maker == blank_seal) {
    add("Metadata/seal.bin", false, [](TextSink &bytes) { bytes << with_checksum(blank_seal); });
  }
  add("3D/3dmodel.model", true, [&](TextSink &xml) { write_model(xml, *triangles); });
  zip.close();
}

void mend_sealed_3mf(const std::string &path) {
  const std::string_view blank = blank_seal;
  const std::string start = read_text(path, 4096);
  const size_t at = start.find(blank.substr(0, blank.find('0')));
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(static_cast<std::streamoff>(at)) << with_checksum(start.substr(at, blank.size()));
  if (!file.flush()) {
    throw std::runtime_error(std::strerror(errno));
  }
}

} // namespace io
