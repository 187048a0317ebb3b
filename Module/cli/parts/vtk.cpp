// What needs VTK's readers, writers, filters or XML parser.
#include "io/image/label_table.h"
#include "io/mesh/ply.h"
#include "io/mesh/vtk_files.h"
#include "io/mesh/vtk_filters.h"
#include "io/parts.h"

namespace io {

PART_ENTRY(read_label_table);
PART_ENTRY(spell_label_table);
PART_ENTRY(read_ply);
PART_ENTRY(write_ply);
PART_ENTRY(rewrite_ply);
PART_ENTRY(read_vtp);
PART_ENTRY(read_vtu);
PART_ENTRY(read_vtk);
PART_ENTRY(read_stl);
PART_ENTRY(write_xml);
PART_ENTRY(write_vtk);
PART_ENTRY(triangulated);
PART_ENTRY(as_grid);

} // namespace io
