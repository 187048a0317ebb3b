#pragma once

#include <charconv>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

namespace io {

// Spells millions of numbers several times as fast as a stream does, and hands them on in blocks.
class TextSink {
public:
  explicit TextSink(std::function<void(std::string_view)> take) : take_(std::move(take)) {}

  TextSink &operator<<(std::string_view text) {
    block_ += text;
    if (block_.size() >= block_size) {
      flush();
    }
    return *this;
  }

  TextSink &operator<<(char letter) {
    block_ += letter;
    return *this;
  }

  // A float gets the fewest digits that give it back, and a double ten.
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  TextSink &operator<<(T number) {
    char digits[32];
    if constexpr (std::is_same_v<T, double>) {
      return append(digits, std::to_chars(digits, std::end(digits), number + 0.0,
                                          std::chars_format::general, 10));
    } else {
      return append(digits, std::to_chars(digits, std::end(digits), number));
    }
  }

  void flush() {
    take_(block_);
    block_.clear();
  }

private:
  TextSink &append(const char *digits, std::to_chars_result spelled) {
    return *this << std::string_view(digits, spelled.ptr - digits);
  }

  static constexpr size_t block_size = 1 << 18;
  std::function<void(std::string_view)> take_;
  std::string block_;
};

} // namespace io
