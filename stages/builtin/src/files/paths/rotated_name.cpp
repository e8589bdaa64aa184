#include "rotated_name.hpp"

#include <algorithm>

#include "folder.hpp"

namespace seda::builtin {
namespace {

bool is_stamp_separator(char c) { return c == '.' || c == '-' || c == '_'; }
bool is_stamp_digit(char c) { return c >= '0' && c <= '9'; }

// `path` without the number or date at its end, and the separator before that.
std::optional<std::string> without_stamp(std::string_view path) {
  if (path.empty() || !is_stamp_digit(path.back())) {
    return std::nullopt;
  }
  std::size_t at = path.find_last_not_of("0123456789.-_:T") + 1;
  for (at = std::max(at, folder_of(path).size() + 1); at + 1 < path.size(); ++at) {
    if (is_stamp_separator(path[at]) && is_stamp_digit(path[at + 1])) {
      const std::string_view stamp = path.substr(at + 1);
      const bool is_port_or_process =
          (stamp.size() == 4 || stamp.size() == 5) && std::ranges::all_of(stamp, is_stamp_digit);
      return is_port_or_process ? std::nullopt : std::optional{std::string{path.substr(0, at)}};
    }
  }
  return std::nullopt;
}

}  // namespace

std::string_view without_compression(std::string_view path) {
  for (const std::string_view ending : compressed_endings) {
    if (path.ends_with(ending)) {
      return path.substr(0, path.size() - ending.size());
    }
  }
  return path;
}

std::optional<std::string> log_by_suffix(std::string_view path) {
  return without_stamp(without_compression(path));
}

std::optional<std::string> log_by_infix(std::string_view path) {
  path = without_compression(path);
  const std::size_t dot = path.rfind('.');
  if (dot == std::string_view::npos || dot < folder_of(path).size()) {
    return std::nullopt;
  }
  return without_stamp(path.substr(0, dot)).transform([&](std::string stem) {
    return stem.append(path.substr(dot));
  });
}

std::optional<std::string> log_of_unreadable_rotation(std::string_view path) {
  for (const std::string_view ending : {".xz", ".bz2", ".lz4", ".zip"}) {
    if (path.ends_with(ending)) {
      return without_stamp(path.substr(0, path.size() - ending.size()));
    }
  }
  return std::nullopt;
}

bool is_archived_from(std::string_view path, std::string_view log) {
  const std::string_view folder = folder_of(path);
  return !folder.empty() && folder_of(folder.substr(0, folder.size() - 1)) == folder_of(log) &&
         log_by_suffix(name_in_folder(path)) == name_in_folder(log);
}

bool is_named_after(std::string_view path, std::string_view original) {
  return path.size() > original.size() && path.starts_with(original) &&
         std::string_view{".-_~"}.contains(path[original.size()]) &&
         folder_of(path) == folder_of(original);
}

std::vector<std::string> names_before(std::string_view path) {
  std::vector<std::string> names;
  for (std::size_t length = path.size(); length > folder_of(path).size(); --length) {
    if (is_named_after(path, path.substr(0, length))) {
      names.emplace_back(path.substr(0, length));
    }
  }
  return names;
}

}  // namespace seda::builtin
