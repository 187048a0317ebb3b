// The parts of the command that are loaded on first use. Their libraries, such as HDF5 and VTK's
// readers, take many times as long to load as the rest of the command takes to start.
//
// cli/CMakeLists.txt gives each part its sources, and cli/parts/ lists its entries. A part calls
// the core as usual, and the core calls an entry as IN_PART(zip, describe_archive)(path).
// Where the command is one program (see Module/CMakeLists.txt), that is a plain call.
#pragma once

#ifdef HAUBERK_IN_PARTS

#include <utility>

namespace io {

// Throws if the part or the entry is missing.
const void *find_in_part(const char *part, const char *entry);

template <typename Function> struct InPart;

template <typename Result, typename... Values> struct InPart<Result(Values...)> {
  const char *part;
  const char *entry;

  Result operator()(Values... values) const {
    const auto function = *static_cast<Result (*const *)(Values...)>(find_in_part(part, entry));
    return function(std::forward<Values>(values)...);
  }
};

} // namespace io

#define IN_PART(part, function) (io::InPart<decltype(function)>{#part, "hauberk_" #function})

// A pointer has a plain name for the loader, and leaves the function C++, with its exceptions.
#define PART_ENTRY(function)                                                                       \
  extern "C" decltype(function) *const hauberk_##function;                                         \
  decltype(function) *const hauberk_##function = function

#else

#define IN_PART(part, function) function

#endif
