#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace seda::builtin {

// A PCRE2 pattern, compiled to machine code where the system allows. Thread-safe and cheap to copy.
class Regex {
 public:
  struct Group {
    std::string name;
    std::size_t number;
  };

  // Valid until the thread's next search.
  class Match {
   public:
    Match(std::string_view subject, const std::size_t* offsets)
        : subject_{subject}, offsets_{offsets} {}

    // Nothing if the group took no part in the match.
    std::optional<std::string_view> operator[](const Group& group) const {
      const std::size_t begin = offsets_[2 * group.number];
      if (begin > subject_.size()) {
        return std::nullopt;
      }
      return subject_.substr(begin, offsets_[(2 * group.number) + 1] - begin);
    }

   private:
    std::string_view subject_;
    const std::size_t* offsets_;
  };

  // Throws std::invalid_argument, with the place in the pattern.
  explicit Regex(std::string_view pattern);

  // `subject` must be valid UTF-8. Throws std::runtime_error if the search runs past its limits.
  [[nodiscard]] std::optional<Match> search(std::string_view subject) const;

  // In the order in which they open. Several may have one name.
  [[nodiscard]] const std::vector<Group>& named_groups() const;
  [[nodiscard]] bool repeats_names() const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace seda::builtin
