// The built-in type `read`.

#include <algorithm>
#include <filesystem>

#include "builtin_types.hpp"
#include "options/path_kind.hpp"
#include "options/schema_parts.hpp"
#include "seda/builtin/encoding.hpp"
#include "seda/builtin/inputs.hpp"
#include "seda/builtin/read.hpp"

namespace seda::config {
namespace {

using builtin::Read;
using Paths = std::vector<std::string>;

std::string parse_encoding(const Node& node) {
  return builtin::Decoder{parse_text(node)}.encoding();
}

Read make_read(const Settings& settings) {
  return Read{{.paths = settings.get<Paths>("path"),
               .encoding = settings.get<std::string>("encoding"),
               .keep_blank = settings.get<bool>("keep_blank"),
               .max_line = static_cast<std::size_t>(settings.get<std::int64_t>("max_line")),
               .follow = settings.get<bool>("follow"),
               .checkpoint = settings.find<std::string>("checkpoint"),
               .invalid = settings.get<builtin::Invalid>("invalid")}};
}

std::vector<FileUse> files_of_read(const Settings& settings) {
  std::vector<FileUse> files;
  const auto& patterns = settings.get<Paths>("path");
  files.reserve(patterns.size());
  for (const std::string& path : patterns) {
    files.push_back({path, false, settings.mark("path")});
  }
  if (!settings.get<bool>("follow") && !files.empty()) {
    files.front().check = [patterns] { builtin::check_inputs(patterns); };
  }
  if (const auto path = settings.find<std::string>("checkpoint")) {
    const Mark mark = settings.mark("checkpoint");
    files.push_back({*path, true, mark, [path] { Read::check_checkpoint(*path); }});
    for (const std::string& other : Read::files_beside(*path)) {
      files.push_back({other, true, mark});
    }
  }
  return files;
}

void check_read(const Settings& settings) {
  const bool from_standard_input = std::ranges::count(settings.get<Paths>("path"), "-") > 0;
  if (from_standard_input && (settings.get<bool>("follow") || settings.given("checkpoint"))) {
    settings.reject("path", "standard input can be neither followed nor resumed");
  }
  try {
    for (const std::string& path : settings.get<Paths>("path")) {
      builtin::pattern_matches(path, "");
    }
  } catch (const std::invalid_argument& error) {
    settings.reject("path", error.what());
  }
  if (settings.find<std::string>("checkpoint") == "-") {
    settings.reject("checkpoint", "a checkpoint is a file");
  }
}

}  // namespace

StageType read_type() {
  const Kind paths{"path or list", schema::one_or_list_of(schema::scalar),
                   [](const Node& node) { return parse_list(node, parse_path); }};
  StageType type = source_type(
      "read", "Emits `{message: LINE}` for each line of some files, plain, gzip or zstd.",
      {
          {"path", paths, Option::required, "A file, a glob, or `\"-\"` for standard input."},
          {"encoding",
           {"text", schema::scalar, parse_encoding},
           "utf-8",
           "Any name that `iconv` knows. A byte-order mark overrides it."},
          {"invalid", kind::choice_of<builtin::Invalid>({"fail", "replace"}), "fail",
           "Whether bytes that are not in the encoding fail their line, or become U+FFFD."},
          {"keep_blank", kind::boolean(), "false",
           "Whether lines with nothing but spaces and tabs become events."},
          {"max_line", kind::size(std::int64_t{1} << 30), "16MiB", "A longer line fails."},
          {"follow", kind::boolean(), "false",
           "Whether to wait for more lines and more files, through rotations."},
          {"checkpoint", path_kind(), Option::none,
           "A file that notes which lines are done, so that the next run does only the rest."},
      },
      make_read);
  type.files = files_of_read;
  type.check = check_read;
  type.continuity = [](const Settings& settings) {
    const auto checkpoint = settings.find<std::string>("checkpoint");
    if (std::error_code ignored; checkpoint && std::filesystem::exists(*checkpoint, ignored)) {
      return Continuity::resumed;
    }
    if (checkpoint) {
      return Continuity::resumable;
    }
    return settings.get<bool>("follow") ? Continuity::ongoing : Continuity::none;
  };
  type.may_restart = false;  // A restart would repeat the lines already read.
  return needing_a_reader(std::move(type));
}

}  // namespace seda::config
