#include "seda/stages/text.hpp"

#include <cxxabi.h>

#include <boost/core/demangle.hpp>
#include <format>

namespace seda {

std::string printable(std::string_view text, std::string_view allowed_controls) {
  const auto byte = [&](std::size_t index) {
    return index < text.size() ? static_cast<unsigned char>(text[index]) : 0U;
  };
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((byte(i) < 0x20 || byte(i) == 0x7f) && !allowed_controls.contains(text[i])) {
      result += std::format("\\x{:02x}", byte(i));
    } else if (byte(i) == 0xc2 && byte(i + 1) >= 0x80 && byte(i + 1) <= 0x9f) {
      result += std::format("\\x{:02x}", byte(++i));  // U+0080 to U+009F are controls too.
    } else {
      result += text[i];
    }
  }
  return result;
}

std::string describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception of type " +
           boost::core::demangle(abi::__cxa_current_exception_type()->name());
  }
}

std::string to_text(Duration duration) {
  const double seconds = to_seconds(duration);
  return seconds < 1 ? std::format("{:g}ms", 1000 * seconds) : std::format("{:g}s", seconds);
}

}  // namespace seda
