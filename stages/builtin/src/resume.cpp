#include "resume.hpp"

#include <fcntl.h>

#include <filesystem>
#include <format>
#include <map>
#include <optional>
#include <stdexcept>

namespace seda::builtin {
namespace {

namespace fs = std::filesystem;

// The files of each folder by inode, listed when first asked for.
class Folders {
 public:
  // It also looks beside the target of a link. A file that was empty is known only by its name.
  std::optional<std::string> find_renamed(const Bookmark& bookmark) {
    std::error_code ignored;
    for (const fs::path& old :
         {fs::path{bookmark.path}, fs::weakly_canonical(bookmark.path, ignored)}) {
      const auto& files = list(old.parent_path());
      const auto found = files.find(bookmark.inode);
      if (found != files.end() &&
          (bookmark.head.bytes > 0 ||
           found->second.starts_with(fs::path{old}.replace_extension().string())) &&
          bookmark.is_in(Descriptor::open(found->second, O_RDONLY))) {
        return found->second;
      }
    }
    return std::nullopt;
  }

 private:
  const std::map<std::uint64_t, std::string>& list(const fs::path& folder) {
    const auto [place, added] = folders_.try_emplace(folder);
    std::error_code gone;
    for (const auto& entry :
         added ? fs::directory_iterator{folder / ".", gone} : fs::directory_iterator{}) {
      const std::string path = folder / entry.path().filename();
      if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
        place->second[status.st_ino] = path;
      }
    }
    return place->second;
  }

  std::map<fs::path, std::map<std::uint64_t, std::string>> folders_;
};

// A last line with no line feed is read again, whole, once more has come. Wide encodings have NULs.
Position before_half_line(const Descriptor& file, Position end) {
  const std::string around = end.line > 0 ? file.read_at(end.offset - 1, 2) : "";
  if (around.size() < 2 || around.front() == '\n' ||
      file.read_at(0, Fingerprint::most_bytes).contains('\0')) {
    return end;
  }
  return {file.start_of_line(end.offset), end.line - 1};
}

}  // namespace

Bookmark first_bookmark(const Descriptor& file) {
  if (!file.is_regular_file()) {
    throw std::runtime_error{std::format(
        "'{}' is not a regular file, so it can be neither followed nor resumed", file.name())};
  }
  return {.path = file.name(),
          .inode = file.status().st_ino,
          .head = Fingerprint::of(file.read_at(0, Fingerprint::most_bytes))};
}

std::vector<Bookmark> resume(const std::vector<std::string>& paths,
                             const std::vector<Bookmark>& saved,
                             const std::function<void(std::string_view)>& log) {
  std::multimap<std::uint64_t, const Bookmark*> unmatched;
  for (const Bookmark& bookmark : saved) {
    unmatched.emplace(bookmark.inode, &bookmark);
  }
  std::map<const Bookmark*, Bookmark> known;  // In the order in which they were being read.
  std::vector<Bookmark> fresh;
  for (const std::string& path : paths) {
    const Descriptor file = Descriptor::open(path, O_RDONLY | O_NONBLOCK);
    Bookmark start = first_bookmark(file);
    auto [match, end] = unmatched.equal_range(start.inode);
    for (; match != end && !match->second->is_in(file); ++match) {
    }
    if (match == end) {
      fresh.push_back(std::move(start));
    } else {
      start.position = before_half_line(file, match->second->position);
      known[unmatched.extract(match).mapped()] = std::move(start);
    }
  }
  Folders folders;
  for (const auto& [inode, bookmark] : unmatched) {
    if (const auto renamed = folders.find_renamed(*bookmark);
        renamed && *renamed != bookmark->path) {
      (known[bookmark] = *bookmark).path = *renamed;
      log(std::format(
          "'{}' is now '{}'; a file that was rotated after it is read only if `path` matches it",
          bookmark->path, *renamed));
    } else if (!renamed && bookmark->head.bytes > 0) {
      log(std::format(
          "what was '{}', acknowledged up to line {}, has been replaced, truncated or removed",
          bookmark->path, bookmark->position.line));
    }
  }
  std::vector<Bookmark> starts;
  starts.reserve(known.size() + fresh.size());
  for (auto& [place, start] : known) {
    starts.push_back(std::move(start));
  }
  starts.insert(starts.end(), fresh.begin(), fresh.end());
  return starts;
}

}  // namespace seda::builtin
