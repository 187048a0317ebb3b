// Points with their names, from a file of one kind to one of another. All are written in LPS.
#pragma once

#include "landmarks.h"

#include <vtkPolyData.h>
#include <vtkSmartPointer.h>

namespace io {

// The text of a .mrk.json, .fcsv, .csv, .tsv or .txt file. `points` are those of the placed rows.
std::string spell_listing(const std::string &path, const Listing &listing,
                          const std::vector<Point> &points);

// What a file of that name, which may be a mesh's, cannot hold.
std::vector<std::string> lost_of(const Listing &listing, const std::string &path);

// A row for each point, and a column for each of their arrays that has one value.
Listing listing_of(vtkPointSet &mesh);

// With an array of text for each column.
vtkSmartPointer<vtkPolyData> cloud_of(const std::vector<Point> &points,
                                      const Listing &listing = {});

} // namespace io
