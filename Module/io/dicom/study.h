// What a DICOM output needs of the scan that it was made from. It holds no path, since the files
// may have been an archive's.
#pragma once

#include <gdcmDataSet.h>

#include <array>
#include <string>
#include <vector>

namespace io {

struct DicomStudy {
  // A file of one picture, or one frame of a file of many.
  struct Slice {
    std::string sop_class; // UIDs, without padding
    std::string sop_instance;
    std::string series;               // which some scanners make anew for each slice
    int frame = 0;                    // from 1; 0 in a file of one picture
    std::array<double, 3> position{}; // of its first pixel as the file states it, in LPS
  };

  gdcm::DataSet header;      // of the first slice's file, with every element up to its pixels
  std::vector<Slice> slices; // those that were used, in the order of the volume's third axis
};

} // namespace io
