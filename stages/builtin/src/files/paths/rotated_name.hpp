#pragma once

// What the names of two files in one folder say about how they are related.

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace seda::builtin {

inline constexpr std::array<std::string_view, 2> compressed_endings{".gz", ".zst"};

std::string_view without_compression(std::string_view path);

inline bool has_compressed_name(std::string_view path) { return without_compression(path) != path; }

// The log of which `path` looks like a rotation, by a number or a date after the whole name:
// "app.log" for "app.log.1", "app.log-20270105" and "app.log.2.gz".
std::optional<std::string> log_by_suffix(std::string_view path);

// As log_by_suffix(), by a number or a date before the extension, as in "app-2027-01-05.log.gz".
// This is weaker evidence, since "worker-2.log" is seldom a rotation of "worker.log".
std::optional<std::string> log_by_infix(std::string_view path);

// As log_by_suffix(), for a compression that seda cannot read, as in "app.log.1.xz".
std::optional<std::string> log_of_unreadable_rotation(std::string_view path);

// Whether `path` looks like a rotation of `log` one folder down, such as "old/app.log.1".
bool is_archived_from(std::string_view path, std::string_view log);

// Whether `path` is `original` and then a mark of punctuation, such as "app.log.old" or "app.log~".
bool is_named_after(std::string_view path, std::string_view original);

// Every `original` for which is_named_after() holds, the longest first.
std::vector<std::string> names_before(std::string_view path);

}  // namespace seda::builtin
