// Writes images through ImageIOBase. Nothing is compressed unless its name asks for it, since
// deflating a scan takes a hundred times as long as the kernels do.
#include "image_io.h"
#include "images.h"
#include "io/failure.h"
#include "io/paths.h"
#include "io/text.h"
#include "label_table.h"

#include "itkDisplacementFieldTransform.h"
#include "itkHDF5TransformIO.h"
#include "itkHauberkVolume.h"
#include "itkMetaDataObject.h"
#include "itkMetaImageIO.h"
#include "itkNiftiImageIO.h"
#include "itkNrrdImageIO.h"
#include "itk_zlib.h"
#include "nifti1_io.h"

#include <filesystem>
#include <fstream>

namespace io {
namespace {

namespace fs = std::filesystem;

const char *const image_extensions = ".nrrd, .nhdr, .nii, .nii.gz, .mha or .mhd";

// Direction cosines are often rounded to four places.
constexpr double cosine_tolerance = 2e-4;

// Null for a format that would lose the geometry.
itk::ImageIOBase::Pointer writer_for(const std::string &path) {
  const std::string extension = extension_of(path);
  if (extension == ".nrrd" || extension == ".nhdr") {
    return itk::NrrdImageIO::New().GetPointer();
  }
  if (extension == ".nii" || extension == ".nii.gz") {
    return itk::NiftiImageIO::New().GetPointer();
  }
  if (extension == ".mha" || extension == ".mhd") {
    return itk::MetaImageIO::New().GetPointer();
  }
  return nullptr;
}

// At the fastest level, which ITK's NIfTI writer does not offer: five times as fast as its own.
void deflate_file(const std::string &from, const std::string &to) {
  std::ifstream plain(from, std::ios::binary);
  gzFile packed = gzopen(to.c_str(), "wb1");
  std::vector<char> block(1 << 20);
  bool written = packed != nullptr;
  while (written &&
         plain.read(block.data(), static_cast<std::streamsize>(block.size())).gcount() > 0) {
    written = gzwrite(packed, block.data(), static_cast<unsigned>(plain.gcount())) > 0;
  }
  if (gzclose(packed) != Z_OK || !written || !plain.eof()) {
    throw std::runtime_error("the disk may be full");
  }
}

// Puts an extension between a NIfTI file's header and its voxels, which ITK's writer cannot.
void extend_nifti(const std::string &path, std::string text) {
  const std::string extended = path + ".extended";
  std::ifstream from(path, std::ios::binary);
  nifti_1_header header{};
  from.read(reinterpret_cast<char *>(&header), sizeof header);
  from.seekg(static_cast<std::streamoff>(header.vox_offset));
  const nifti1_extender extender{{1, 0, 0, 0}};
  const int32_t opening[] = {static_cast<int32_t>(text.size() / 16 + 2) * 16, NIFTI_ECODE_CARET};
  text.resize(opening[0] - sizeof opening);
  header.vox_offset = static_cast<float>(sizeof header + sizeof extender + opening[0]);
  std::ofstream to(extended, std::ios::binary);
  to.write(reinterpret_cast<const char *>(&header), sizeof header);
  to.write(extender.extension, sizeof extender);
  to.write(reinterpret_cast<const char *>(opening), sizeof opening);
  to << text << from.rdbuf();
  to.close();
  if (!to || from.peek() != EOF) {
    throw std::runtime_error("the disk may be full");
  }
  from.close();
  fs::rename(extended, path);
}

void write_voxels(const std::string &path, const hb_volume &volume, unsigned dimension,
                  unsigned components, const itk::MetaDataDictionary &header = {},
                  const std::string &nifti_extension = {}) {
  const itk::ImageIOBase::Pointer io = writer_for(path);
  const hb_grid &grid = volume.grid;
  io->SetNumberOfDimensions(dimension);
  for (unsigned axis = 0; axis < dimension; ++axis) {
    io->SetDimensions(axis, static_cast<itk::SizeValueType>(grid.size[axis]));
    io->SetOrigin(axis, grid.origin[axis]);
    io->SetSpacing(axis, grid.spacing[axis]);
    std::vector<double> direction(dimension);
    for (unsigned row = 0; row < dimension; ++row) {
      direction[row] = grid.direction[3 * row + axis];
    }
    io->SetDirection(axis, direction);
  }
  io->SetComponentType(component_types[volume.pixel]);
  io->SetPixelType(components == 1   ? itk::IOPixelEnum::SCALAR
                   : components == 3 ? itk::IOPixelEnum::VECTOR
                                     : itk::IOPixelEnum::SYMMETRICSECONDRANKTENSOR);
  io->SetNumberOfComponents(components);
  io->SetUseCompression(false);
  io->SetMetaDataDictionary(header);
  select_everything(*io);

  // ITK's writers know their extensions in lower case only.
  const std::string extension = extension_of(path);
  const bool packed = extension == ".nii.gz";
  const std::string plain =
      path.substr(0, path.size() - extension.size()) + (packed ? ".nii" : extension);
  io->SetFileName(plain);
  itk::Object::GlobalWarningDisplayOff(); // of axes that check_grid_fits() has let pass
  io->Write(volume.data);

  // They do not all report a full disk.
  uintmax_t bytes = 0;
  for (const auto &file : fs::directory_iterator(fs::absolute(path).parent_path())) {
    bytes += file.file_size();
  }
  if (bytes <= static_cast<uintmax_t>(io->GetImageSizeInBytes())) {
    throw std::runtime_error("the disk may be full");
  }
  if (!nifti_extension.empty()) {
    extend_nifti(plain, nifti_extension);
  }
  if (packed) {
    check_room(plain);
    deflate_file(plain, path);
    fs::remove(plain);
  } else {
    fs::rename(plain, path);
  }
}

void write_transform(const std::string &path, const hb_grid &grid, float *vectors) {
  using Transform = itk::DisplacementFieldTransform<float, 3>;
  const auto field = Transform::DisplacementFieldType::New();
  itk::hauberk::PlaceOnGrid(*field, grid);
  field->GetPixelContainer()->SetImportPointer(reinterpret_cast<itk::Vector<float, 3> *>(vectors),
                                               hb_grid_voxels(&grid));
  const auto transform = Transform::New();
  transform->SetDisplacementField(field);

  const auto io = itk::HDF5TransformIOTemplate<float>::New();
  itk::TransformIOBaseTemplate<float>::ConstTransformListType list{transform.GetPointer()};
  io->SetTransformList(list);
  io->SetFileName(path);
  io->Write();
}

// NIfTI cannot tell the two kinds apart, so only a transform is marked. Its vectors are then RAS,
// which ITK's writer and reader see to.
itk::MetaDataDictionary marks_of(const std::string &extension, Field kind) {
  itk::MetaDataDictionary header;
  if (extension == ".nrrd" || extension == ".nhdr") {
    itk::EncapsulateMetaData<std::string>(header, "displacement field type",
                                          kind == Field::transform ? "resampling" : "modeling");
  } else if (kind == Field::transform && (extension == ".nii" || extension == ".nii.gz")) {
    itk::EncapsulateMetaData<std::string>(header, "intent_code", "1006"); // displacement vectors
  }
  return header;
}

// The fields of a .seg.nrrd of one layer.
itk::MetaDataDictionary segment_fields(const Image &named, const hb_grid &grid) {
  const std::vector<Segment> &segments = named.segments;
  const auto last = [&](int axis) { return std::to_string(grid.size[axis] - 1); };
  itk::MetaDataDictionary header;
  for (size_t number = 0; number < segments.size(); ++number) {
    const Segment &segment = segments[number];
    const auto set = [&](const char *key, const std::string &value) {
      itk::EncapsulateMetaData(header, "Segment" + std::to_string(number) + '_' + key, value);
    };
    set("ID", segment.id.empty() ? "Segment_" + std::to_string(segment.label) : segment.id);
    set("Name", segment.name);
    set("LabelValue", std::to_string(segment.label));
    set("Layer", "0");
    set("Extent", "0 " + last(0) + " 0 " + last(1) + " 0 " + last(2));
    if (const auto &colour = segment.colour) {
      set("Color", format("%g %g %g", (*colour)[0], (*colour)[1], (*colour)[2]));
    }
  }
  return header;
}

template <typename Write> void in_plain_words(Write write) {
  try {
    write();
  } catch (const itk::ExceptionObject &error) {
    throw std::runtime_error(cause_of(error.GetDescription()));
  }
}

} // namespace

void check_image_name(const std::string &path) {
  if (!writer_for(path)) {
    throw WrongRequest(path, std::string("an image's extension must be ") + image_extensions);
  }
}

void check_transform_name(const std::string &path) {
  if (extension_of(path) != ".h5" && !writer_for(path)) {
    throw WrongRequest(path,
                       std::string("a transform's extension must be .h5, ") + image_extensions);
  }
}

void check_grid_fits(const std::string &path, const hb_grid &grid) {
  const std::string extension = extension_of(path);
  const double *d = grid.direction;
  for (int pair = 0; pair < 9 && (extension == ".nii" || extension == ".nii.gz"); ++pair) {
    const int a = pair / 3;
    const int b = pair % 3;
    const double product = d[a] * d[b] + d[3 + a] * d[3 + b] + d[6 + a] * d[6 + b];
    if (std::fabs(product - (a == b ? 1 : 0)) > cosine_tolerance) {
      throw FileFailure(path, "the grid is sheared, which NIfTI would straighten; write .nrrd");
    }
  }
}

void write_image(const std::string &path, const hb_volume &volume, const Image &like) {
  in_plain_words([&] { write_voxels(path, volume, like.dimension, 1); });
}

void write_labels(const std::string &path, const hb_volume &volume, const Image &like) {
  const std::string extension = extension_of(path);
  const auto names = names_of(like);
  const bool is_nrrd = extension == ".nrrd" || extension == ".nhdr";
  const bool has_table = !names.empty() && (extension == ".nii" || extension == ".nii.gz");
  in_plain_words([&] {
    write_voxels(path, volume, like.dimension, 1,
                 is_nrrd ? segment_fields(like, volume.grid) : itk::MetaDataDictionary(),
                 has_table ? spell_label_table(names) : "");
  });
}

void write_field(const std::string &path, const hb_grid &grid, float *vectors, Field kind,
                 const Image & /*like*/) {
  in_plain_words([&] {
    if (extension_of(path) == ".h5") {
      write_transform(path, grid, vectors);
    } else {
      write_voxels(path, {vectors, HB_MEMORY_HOST, HB_FLOAT32, grid}, 3, 3,
                   marks_of(extension_of(path), kind));
    }
  });
}

void write_tensors(const std::string &path, const hb_volume &tensors, const Image & /*like*/) {
  in_plain_words([&] { write_voxels(path, tensors, 3, 6); });
}

} // namespace io
