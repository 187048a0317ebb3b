#pragma once

#include <vtkCellArray.h>
#include <vtkNew.h>
#include <vtkVersionMacros.h>

#include <new>

namespace itk::hauberk {

// Fills `cells` with those of `size` corners each, and shares the array of corners.
//
// Given only the size, VTK 9.6 makes implicit offsets, on which its XML writers crash in ASCII
// mode. Earlier versions store the offsets, and later ones can write them.
template <typename TArray> void SetEqualCells(vtkCellArray &cells, int size, TArray *corners) {
  if (VTK_MAJOR_VERSION != 9 || VTK_MINOR_VERSION != 6) {
    cells.SetData(size, corners);
    return;
  }
  vtkNew<TArray> offsets;
  if (!offsets->SetNumberOfValues(corners->GetNumberOfValues() / size + 1)) {
    throw std::bad_alloc();
  }
  for (vtkIdType cell = 0; cell < offsets->GetNumberOfValues(); ++cell) {
    offsets->SetValue(cell, static_cast<typename TArray::ValueType>(size * cell));
  }
  cells.SetData(offsets.Get(), corners);
}

} // namespace itk::hauberk
