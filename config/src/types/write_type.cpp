// The built-in type `write`.

#include <format>

#include "builtin_types.hpp"
#include "options/path_kind.hpp"
#include "seda/builtin/write.hpp"

namespace seda::config {
namespace {

using builtin::Write;

Write::Options write_options_of(const Settings& settings) {
  Write::Options options{.path = settings.get<std::string>("path"),
                         .format = settings.get<Write::Format>("format"),
                         .if_exists = settings.get<Write::IfExists>("if_exists"),
                         .endless = settings.get<bool>("endless")};
  if (options.if_exists == Write::IfExists::replace && options.endless) {
    options.if_exists = Write::IfExists::truncate;
  }
  return options;
}

void adapt_write(Settings& settings, const std::set<Continuity>& sources) {
  using enum Continuity;
  const bool resumes = sources.contains(resumable) || sources.contains(resumed);
  const bool repeats = sources.contains(ongoing) || (resumes && sources.contains(none));
  settings.provide("endless", sources.contains(endless) || sources.contains(ongoing));
  settings.provide("lacks_checkpoint", repeats && !settings.given("if_exists"));
  if (resumes && !repeats) {
    settings.provide("if_exists", Write::IfExists::append);
  }
  if (resumes && settings.get<Write::IfExists>("if_exists") == Write::IfExists::replace) {
    settings.reject(
        "if_exists",
        "behind a checkpoint or nats_in, `replace` would remove events that never come again");
  }
}

void check_output(const Write::Options& options, bool lacks_checkpoint) try {
  Write::check(options);
} catch (const Write::NotEmpty&) {
  if (!lacks_checkpoint) {
    throw;
  }
  throw std::runtime_error{
      std::format("'{}' exists and is not empty, and a source with no `checkpoint` starts from the "
                  "top, so its lines would be added again; give `read` a `checkpoint`, or set "
                  "`if_exists` here",
                  options.path)};
}

std::vector<FileUse> files_of_write(const Settings& settings) {
  const Write::Options options = write_options_of(settings);
  const bool lacks_checkpoint = settings.get<bool>("lacks_checkpoint");
  std::vector<FileUse> files{{options.path, true, settings.mark("path"),
                              [=] { check_output(options, lacks_checkpoint); }}};
  if (const auto partial = Write::partial_path(options)) {
    files.push_back({*partial, true, settings.mark("path")});
  }
  return files;
}

}  // namespace

StageType write_type() {
  StageType type = sink_type(
      "write", "Writes a line for each event. A write error ends the run.", Concurrency::serial,
      {
          {"path", path_kind(), Option::required, "A file, or `\"-\"` for standard output."},
          {"format", kind::choice_of<Write::Format>({"json", "text"}), "json",
           "The whole record, or its `message`."},
          {"if_exists", kind::choice_of<Write::IfExists>({"fail", "append", "replace"}), "fail",
           "What to do with a regular file that is not empty. `replace` waits until the run has "
           "succeeded. Behind `checkpoint` or `nats_in`, the default is `append`."},
      },
      [](const Settings& settings) { return batched(Write{write_options_of(settings)}); });
  type.may_isolate = false;
  type.adapt = adapt_write;
  type.check = [](const Settings& settings) {
    for (const std::string option : {"timeout", "retry"}) {
      if (settings.given(option)) {
        settings.reject(option, "a write cannot be taken back, so it can have no " + option);
      }
    }
  };
  type.files = files_of_write;
  return type;
}

}  // namespace seda::config
