#include "file_conflicts.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <format>
#include <set>
#include <utility>

#include "seda/builtin/descriptor.hpp"
#include "seda/builtin/inputs.hpp"

namespace seda::config {
namespace {

namespace fs = std::filesystem;

// The files that a FileUse stands for. They are looked up once, since each footprint is compared
// with all the others.
class Footprint {
 public:
  explicit Footprint(const FileUse& use)
      : written_{use.written}, stream_{use.written && builtin::is_standard_stream(use.path)} {
    const char* const stream = written_ ? "/dev/stdout" : "/dev/stdin";
    std::error_code ignored;
    path_ =
        fs::weakly_canonical(fs::absolute(use.path == "-" ? stream : use.path, ignored), ignored);
    harmless_ = !written_ || path_.empty() || fs::is_other(path_, ignored);
    add(path_);
    if (!written_ && use.path != "-") {
      for (const std::string& match : builtin::find_inputs({use.path}).files) {
        add(match);
      }
    }
  }

  [[nodiscard]] bool disturbs(const Footprint& other) const {
    if (harmless_ || (stream_ && other.stream_)) {
      return false;
    }
    return path_ == other.path_ || (!files_.empty() && other.files_.contains(*files_.begin())) ||
           (!other.written_ && builtin::pattern_matches(other.path_, path_));
  }

 private:
  void add(const std::string& path) {
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0) {
      files_.emplace(status.st_dev, status.st_ino);
    }
  }

  bool written_;
  bool stream_;
  bool harmless_ = true;  // The use writes to no regular file.
  std::string path_;      // With links followed, even if the file does not exist yet.
  std::set<std::pair<dev_t, ino_t>> files_;
};

void check_standard_input(const std::vector<FileUse>& files, Problems& problems) {
  bool taken = false;
  for (const FileUse& use : files) {
    if (!use.written && use.path == "-" && std::exchange(taken, true)) {
      problems.add(use.mark, "standard input is read twice");
    }
  }
}

}  // namespace

bool would_disturb(const std::string& path, const FileUse& use) {
  return Footprint{{.path = path, .written = true}}.disturbs(Footprint{use});
}

void check_file_conflicts(const std::vector<FileUse>& files, Problems& problems) {
  check_standard_input(files, problems);
  const std::vector<Footprint> footprints{files.begin(), files.end()};
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (std::size_t j = 0; files[i].written && j < files.size(); ++j) {
      const FileUse& other = files[j];
      if ((!other.written || j < i) && footprints[i].disturbs(footprints[j])) {
        problems.add(
            files[i].mark,
            std::format("cannot write '{}': the same pipeline {} it, as '{}'", files[i].path,
                        other.written ? "already writes" : "reads", other.path));
        break;
      }
    }
  }
}

}  // namespace seda::config
