#pragma once

#include <cstddef>
#include <cstdint>
#include <format>
#include <mutex>
#include <string>
#include <vector>

namespace seda::detail {

// Keeps the first messages of one stage for the report, and counts the rest. Thread-safe.
class BoundedList {
 public:
  static constexpr std::size_t limit = 100;

  explicit BoundedList(std::string stage) : stage_{std::move(stage)} {}

  // False if the message was only counted.
  bool add(std::string_view message) {
    const std::scoped_lock lock{mutex_};
    if (kept_.size() == limit) {
      ++omitted_;
      return false;
    }
    kept_.push_back(std::format("{}: {}", stage_, message));
    return true;
  }

  void append_to(std::vector<std::string>& list) {
    const std::scoped_lock lock{mutex_};
    list.append_range(kept_);
    if (omitted_ > 0) {
      list.push_back(std::format("{}: and {} more", stage_, omitted_));
    }
  }

 private:
  const std::string stage_;

  std::mutex mutex_;
  std::vector<std::string> kept_;
  std::uint64_t omitted_ = 0;
};

}  // namespace seda::detail
