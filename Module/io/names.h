// A user's text, made safe for the place where it goes. Bytes that are unsafe there become %XX, as
// in a URL, and the text is cut between letters if it would take more than `most` bytes.
#pragma once

#include <string>

namespace io {

// Leaves room for a number and an extension in the 255 bytes that a file's name may have.
inline constexpr size_t longest_name = 200;

// Part of a file's name, on any system. Letters of other alphabets stay.
std::string for_file_name(const std::string &text, size_t most);

// Printable ASCII that no reader of a mesh's header takes for a keyword.
std::string for_header(const std::string &text, size_t most);

// The text or an attribute's value of an XML element.
std::string for_xml(const std::string &text);

// The name of an array, which VTK's writers put into XML as it is.
std::string for_array_name(const std::string &text);

// One line with no control character.
std::string for_terminal(const std::string &text);

} // namespace io
