// The built-in type `write`.

#include "builtin_types.hpp"
#include "path_kind.hpp"
#include "seda/builtin/write.hpp"

namespace seda::config {
namespace {

using builtin::Write;

Write::Options write_options_of(const Settings& settings) {
  return {.path = settings.get<std::string>("path"),
          .format = settings.get<Write::Format>("format"),
          .if_exists = settings.get<Write::IfExists>("if_exists"),
          .resumes = settings.get<bool>("resumes")};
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
           "What to do with a regular file that is not empty. Behind `follow`, `checkpoint` or "
           "`nats_in`, the default is `append`."},
      },
      [](const Settings& settings) { return batched(Write{write_options_of(settings)}); });
  type.may_isolate = false;
  type.adapt = [](Settings& settings, Continuity continuity) {
    // The start of a record shows itself for what it is. A last line of text may be the user's own.
    const bool json = settings.get<Write::Format>("format") == Write::Format::json;
    settings.provide("resumes", continuity >= (json ? Continuity::ongoing : Continuity::resumed));
    if (continuity != Continuity::none) {
      settings.provide("if_exists", Write::IfExists::append);
    }
    if (continuity >= Continuity::resumable &&
        settings.get<Write::IfExists>("if_exists") == Write::IfExists::replace) {
      settings.reject(
          "if_exists",
          "behind a checkpoint or nats_in, `replace` would remove events that never come again");
    }
  };
  type.check = [](const Settings& settings) {
    for (const std::string option : {"timeout", "retry"}) {
      if (settings.given(option)) {
        settings.reject(option, "a write cannot be taken back, so it can have no " + option);
      }
    }
  };
  type.files = [](const Settings& settings) {
    const Write::Options options = write_options_of(settings);
    return std::vector<FileUse>{
        {options.path, true, settings.mark("path"), [options] { Write::check(options); }}};
  };
  return type;
}

}  // namespace seda::config
