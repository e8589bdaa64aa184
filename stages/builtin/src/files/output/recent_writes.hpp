#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "seda/scheduler/time/clock.hpp"

namespace seda::builtin {

// The last lines that were appended to a file. Not thread-safe.
//
// logrotate's `copytruncate` copies a file and then empties it, which discards the lines that come
// in between. Keeping the last lines lets them be written again.
class RecentWrites {
 public:
  static constexpr std::size_t most_bytes = std::size_t{4} << 20;

  void add(std::uint64_t offset, std::string_view lines);
  void clear();

  // Where the last write ended, or 0. A file that is shorter has been truncated.
  [[nodiscard]] std::uint64_t end() const;

  // For a file that has been truncated. Returns the lines that came too late for its copy, and none
  // if there is no copy, since then the file was emptied on purpose. Forgets all the lines.
  [[nodiscard]] std::string take_missing_from_copy(const std::string& path);

 private:
  struct Piece {
    std::uint64_t offset;
    std::string lines;
    TimePoint time;
  };

  [[nodiscard]] std::optional<std::uint64_t> end_of_longest_copy(const std::string& path) const;
  [[nodiscard]] std::optional<std::uint64_t> end_of_copy(const std::string& candidate) const;

  std::deque<Piece> pieces_;
  std::size_t bytes_ = 0;
};

}  // namespace seda::builtin
