#pragma once

#include <cstdio>
#include <cstdlib>
#include <format>
#include <print>
#include <string_view>

namespace property {

// Ends the process, which runs only one plan, if a promise is broken. Any thread may call it.
template <class... Figures>
void expect(bool kept, std::string_view subject, std::format_string<const Figures&...> otherwise,
            const Figures&... figures) {
  if (!kept) {
    std::println(stderr, "{}: {}", subject, std::format(otherwise, figures...));
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace property
