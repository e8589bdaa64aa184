#pragma once

#include <ranges>
#include <string>
#include <string_view>

namespace seda {

// The strings or string views in `texts` as one string, with `separator` between each two.
std::string joined(std::ranges::input_range auto&& texts, std::string_view separator) {
  return texts | std::views::join_with(separator) | std::ranges::to<std::string>();
}

}  // namespace seda
