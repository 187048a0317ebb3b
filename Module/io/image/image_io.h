// What the readers and the writer of images share.
#pragma once

#include "images.h"

#include "itkImageIOBase.h"

#include <algorithm>
#include <string>

namespace io {

// Why a file cannot be read. read_image() puts the file's name in front.
using Refusal = std::runtime_error;

// Throws the exception that is being handled as a FileFailure of this file, unless it is one.
[[noreturn]] void rethrow_for(const std::string &path);

hb_pixel pixel_of(const itk::ImageIOBase &io);

// Of the first three axes.
hb_grid grid_of(const itk::ImageIOBase &io);

// How many the header claims, which may be more than an integer holds.
double values_of(const itk::ImageIOBase &io);

// In the order of hb_pixel.
inline constexpr itk::IOComponentEnum component_types[] = {
    itk::IOComponentEnum::UCHAR,     itk::IOComponentEnum::CHAR,     itk::IOComponentEnum::USHORT,
    itk::IOComponentEnum::SHORT,     itk::IOComponentEnum::UINT,     itk::IOComponentEnum::INT,
    itk::IOComponentEnum::ULONGLONG, itk::IOComponentEnum::LONGLONG, itk::IOComponentEnum::FLOAT,
    itk::IOComponentEnum::DOUBLE};

// The last line of one of ITK's reports, without the class or source file that it starts with.
inline std::string cause_of(std::string report) {
  report.erase(report.find_last_not_of(" \r\n") + 1);
  report.erase(0, report.rfind('\n') + 1);
  const size_t end = report.find("): ", report.find("(0x"));
  return end == std::string::npos ? report : report.substr(end + 3);
}

inline void select_everything(itk::ImageIOBase &io) {
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
    region.SetSize(axis, io.GetDimensions(axis));
  }
  io.SetIORegion(region);
}

} // namespace io
