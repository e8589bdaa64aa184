#include "restore.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "files/paths/rotated_name.hpp"
#include "seda/builtin/inputs.hpp"

namespace seda::builtin {
namespace {

std::string spelled_out(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored).lexically_normal().string();
}

bool is_asked_for(const std::string& path, const std::vector<std::string>& patterns) {
  return !path.empty() && std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return pattern == path || pattern_matches(pattern, path) ||
           spelled_out(pattern) == spelled_out(path) ||
           pattern_matches(spelled_out(pattern), spelled_out(path));
  });
}

}  // namespace

std::vector<TrackedPtr> restore_files(SavedBookmarks saved,
                                      const std::vector<std::string>& patterns,
                                      const ChangeFlag& changed) {
  const bool lacks_log_paths = saved.rotations_unknown_since.has_value();  // True for version 1.
  std::vector<TrackedPtr> files;
  for (Bookmark& bookmark : saved.bookmarks) {
    TrackedFile& file =
        *files.emplace_back(std::make_shared<TrackedFile>(std::move(bookmark), changed));
    file.order = files.size();
    Location& location = file.location;
    if (const auto log = lacks_log_paths ? log_by_suffix(location.path) : std::nullopt;
        log && is_asked_for(*log, patterns)) {
      location.log_path = *log;
    }
    file.is_wanted = !file.is_input() || is_asked_for(location.log_path, patterns) ||
                     is_asked_for(location.link, patterns) || is_asked_for(location.path, patterns);
    if (!file.is_wanted) {  // The text may still turn up under a path that matches.
      file.misses = TrackedFile::misses_until_gone;
    }
  }
  return files;
}

}  // namespace seda::builtin
