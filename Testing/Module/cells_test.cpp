// From VTK 9.6 on, cells of one size have implicit offsets, which not every writer expects.
#include "itkHauberkPoints.h"
#include "itkPolyDataObject.h"

#include <gtest/gtest.h>
#include <vtkIdList.h>
#include <vtkNew.h>
#include <vtkXMLPolyDataReader.h>
#include <vtkXMLPolyDataWriter.h>

namespace {

TEST(Cells, GoThroughEveryModeOfTheXmlWriter) {
  float points[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1};
  int32_t corners[] = {0, 2, 1, 0, 1, 3};
  vtkNew<vtkPolyData> mesh;
  itk::hauberk::ViewMesh({points, nullptr, corners, HB_INT32, HB_MEMORY_HOST, 4, 2}, *mesh);
  itk::hauberk::AddVertices(*mesh);
  for (const int mode : {vtkXMLWriter::Ascii, vtkXMLWriter::Binary, vtkXMLWriter::Appended}) {
    vtkNew<vtkXMLPolyDataWriter> writer;
    writer->SetDataMode(mode);
    writer->SetCompressorTypeToNone();
    writer->WriteToOutputStringOn();
    writer->SetInputData(mesh);
    ASSERT_EQ(writer->Write(), 1);
    vtkNew<vtkXMLPolyDataReader> reader;
    reader->ReadFromInputStringOn();
    reader->SetInputString(writer->GetOutputString());
    reader->Update();
    ASSERT_EQ(reader->GetOutput()->GetNumberOfCells(), 6) << mode;
    vtkNew<vtkIdList> last;
    reader->GetOutput()->GetCellPoints(5, last);
    EXPECT_EQ(std::vector<vtkIdType>(last->begin(), last->end()),
              (std::vector<vtkIdType>{0, 1, 3}));
  }
}

} // namespace
