#include "seda/builtin/read.hpp"

#include <fcntl.h>

#include <algorithm>
#include <format>
#include <memory>
#include <stdexcept>

#include "checkpoint.hpp"
#include "chore.hpp"
#include "follower.hpp"
#include "resume.hpp"
#include "seda/builtin/inputs.hpp"
#include "seda/stages/detail/joined.hpp"

namespace seda::builtin {
namespace {

void read_each(const ReadContext& context, const std::vector<Reading>& readings) {
  for (auto next = readings.begin(); next != readings.end() && !context.stop.stop_requested();
       ++next) {
    // Without O_NONBLOCK, a FIFO could block the open.
    Descriptor file = Descriptor::open(next->start.path, O_RDONLY | O_NONBLOCK);
    if (next->entry && !next->start.is_in(file)) {
      throw std::runtime_error{std::format("'{}' has been replaced during the run", file.name())};
    }
    FileReader reader{context, std::move(file), *next};
    while (reader.read_block()) {
    }
    reader.finish();
  }
}

void follow(const ReadContext& context, const std::vector<Reading>& first,
            const std::stop_source& failure) {
  if (first.empty()) {
    context.emit.log(std::format("waiting for '{}'", joined(context.options.paths, "' or '")));
  }
  Follower follower{context, first};
  Chore scanner{"seda-follow", Follower::scan_period, [&] { follower.scan(); }, failure};
  follower.run();
  scanner.end();
}

// Runs `read` while the checkpoint is kept up to date, and then waits for its lines.
void with_checkpoint(const Checkpoint& checkpoint, const ReadContext& context,
                     const std::stop_source& failure, const std::function<void()>& read) {
  constexpr Duration period = std::chrono::milliseconds{100};
  std::optional<std::vector<Bookmark>> saved;
  const auto save = [&] {
    for (const Bookmark& failed : context.progress.take_setbacks()) {
      context.emit.log(
          std::format("the checkpoint stays before {}:{}, since nothing read that line's failure",
                      failed.path, failed.position.line + 1));
    }
    if (std::vector<Bookmark> now = context.progress.bookmarks(); now != saved) {
      checkpoint.save(now);
      saved = std::move(now);
    }
  };
  save();
  Chore saver{"seda-checkpoint", period, save, failure};
  read();
  context.emit.close();
  context.progress.await_receipts();
  saver.end();
  save();
}

}  // namespace

std::vector<std::string> Read::files_beside(const std::string& checkpoint) {
  return {Checkpoint::draft_of(checkpoint), Checkpoint::lock_of(checkpoint)};
}

void Read::check_checkpoint(const std::string& path) { Checkpoint::check(path); }

Read::Read(Options options) : options_{std::move(options)} {
  const Decoder known{options_.encoding};
  if ((options_.follow || options_.checkpoint) && std::ranges::count(options_.paths, "-") > 0) {
    throw std::invalid_argument{"standard input can be neither followed nor resumed"};
  }
  if (options_.checkpoint) {
    check_checkpoint(*options_.checkpoint);
  }
  if (!options_.follow) {
    files_ = find_inputs(options_.paths);
  }
}

void Read::operator()(SourceEmit<Record>& emit, const std::stop_token& stop) const {
  const std::stop_source end;  // At a stop, or if a chore fails.
  const std::stop_callback on_stop{stop, [&] { end.request_stop(); }};
  const auto progress = std::make_shared<Progress>();
  const ReadContext context{options_, emit, end.get_token(), *progress};
  const std::optional<Checkpoint> checkpoint{options_.checkpoint};

  std::vector<Reading> readings;
  if (!options_.follow && !checkpoint) {
    std::ranges::transform(files_, std::back_inserter(readings),
                           [](const std::string& path) { return Reading{{path}}; });
  } else {
    for (const Bookmark& start :
         resume(options_.follow ? find_present_inputs(options_.paths) : files_,
                checkpoint ? checkpoint->load() : std::vector<Bookmark>{},
                [&](std::string_view line) { emit.log(line); })) {
      readings.push_back({start, checkpoint ? std::optional{progress->add(start)} : std::nullopt});
    }
  }
  const auto read = [&] {
    options_.follow ? follow(context, readings, end) : read_each(context, readings);
  };
  checkpoint ? with_checkpoint(*checkpoint, context, end, read) : read();
}

}  // namespace seda::builtin
