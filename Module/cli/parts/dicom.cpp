// What needs GDCM's codecs or its dictionary.
#include "io/dicom/dicom_codecs.h"
#include "io/dicom/objects/objects.h"
#include "io/dicom/objects/writers.h"
#include "io/parts.h"

namespace io {

PART_ENTRY(packed_frames);
PART_ENTRY(decode);
PART_ENTRY(read_dicom_object);
PART_ENTRY(series_of_image);
PART_ENTRY(check_dicom_grid);
PART_ENTRY(check_series_source);
PART_ENTRY(check_series_folder);
PART_ENTRY(check_segmentation_source);
PART_ENTRY(write_series);
PART_ENTRY(write_segmentation);

} // namespace io
