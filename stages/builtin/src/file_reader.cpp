#include "file_reader.hpp"

#include <algorithm>
#include <format>
#include <stdexcept>

#include "seda/builtin/message.hpp"

namespace seda::builtin {
namespace {

using Fault = LineDecoder::Fault;

constexpr std::size_t tail_bytes = 256;

}  // namespace

FileReader::FileReader(const ReadContext& context, Descriptor file, const Reading& reading)
    : context_{context},
      file_{std::move(file)},
      regular_{file_.is_regular_file()},
      entry_{reading.entry},
      lines_{context.options.encoding, context.options.max_line},
      bytes_read_{reading.start.position.offset},
      line_number_{reading.start.position.line} {
  if (bytes_read_ > 0) {
    head_ = file_.read_at(0, std::min(bytes_read_, Fingerprint::most_bytes));
    const std::uint64_t length = std::min(bytes_read_, tail_bytes);
    tail_ = file_.read_at(bytes_read_ - length, length);
    lines_.resume(head_);
    file_.seek(bytes_read_);
  }
}

bool FileReader::read_block() {
  const std::span<char> space = lines_.space();
  const std::string_view block{space.data(), file_.read(space, context_.stop)};
  // The look comes second, so that a block from after a truncation is never taken for the old
  // file's.
  if (context_.options.follow && !context_.stop.stop_requested() &&
      !(still_holds(tail_, bytes_read_) && still_holds(head_, head_.size()))) {
    start_again();
    return true;
  }
  if (block.empty()) {
    return false;
  }
  lines_.add(block.size());
  remember(block);
  // What has been taken from a pipe cannot be read again, so it is sent on even after a stop.
  while (!(regular_ && context_.stop.stop_requested())) {
    const auto line = lines_.next();
    if (!line) {
      break;
    }
    send(*line);
  }
  if (context_.options.follow && line_number_ == 0) {
    warn_of_carriage_returns(block);
  }
  return true;
}

void FileReader::remember(std::string_view block) {
  bytes_read_ += block.size();
  tail_ += block.substr(block.size() - std::min(block.size(), tail_bytes));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), tail_bytes));
  if (head_.size() < Fingerprint::most_bytes) {
    head_ += block.substr(0, Fingerprint::most_bytes - head_.size());
    if (entry_) {
      context_.progress.set_head(*entry_, Fingerprint::of(head_));
    }
  }
}

// A followed file has no end at which its one line could fail. The first CR may be half of a CRLF.
void FileReader::warn_of_carriage_returns(std::string_view block) {
  const bool warned = carriage_returns_ > 1;
  carriage_returns_ += std::ranges::count(block, '\r');
  if (!warned && carriage_returns_ > 1 && !context_.stop.stop_requested()) {
    context_.emit.log(std::format("'{}' has no line feed yet; it seems that {}", file_.name(),
                                  lines_.explain(Fault::carriage_returns)));
  }
}

bool FileReader::still_holds(std::string_view last_read, std::uint64_t end) const {
  return file_.read_at(end - last_read.size(), last_read.size()) == last_read;
}

void FileReader::start_again() {
  finish();
  context_.emit.log(
      std::format("'{}' was truncated, and is read again from the top", file_.name()));
  file_.seek(0);
  bytes_read_ = line_number_ = 0;
  carriage_returns_ = 0;
  head_.clear();
  tail_.clear();
  lines_ = {context_.options.encoding, context_.options.max_line};
  if (entry_) {
    context_.progress.remove(*entry_, true);
    entry_ = context_.progress.add({.path = file_.name(), .inode = file_.status().st_ino});
  }
}

void FileReader::finish() {
  while (!context_.stop.stop_requested()) {
    const auto line = lines_.next_at_end();
    if (!line) {
      return;
    }
    send(*line);
  }
}

void FileReader::forget() {
  if (entry_) {
    context_.progress.remove(*entry_, false);
  }
}

void FileReader::send(LineDecoder::Line line) {
  const Origin origin{file_.name(), ++line_number_};
  if (line.fault != Fault::none) {
    fail(line, origin);
  } else if (context_.options.keep_blank || !line.is_blank()) {
    Record record = text_message(line.text, origin);
    entry_ ? context_.emit(std::move(record), receipt()) : context_.emit(std::move(record));
  } else if (entry_) {
    context_.progress.skip_line(*entry_, position());
  }
}

void FileReader::fail(LineDecoder::Line line, Origin origin) {
  std::string reason = lines_.explain(line.fault);
  if (line.fault == Fault::unmarked_wide) {
    if (!context_.options.follow) {
      throw std::runtime_error{std::format("cannot read '{}': {}", file_.name(), reason)};
    }
    // With no receipt, a checkpoint stays at the top for a run that knows the encoding.
    context_.emit.fail(Record{origin}, std::move(reason));
    return;
  }
  Record record{origin};
  if (line.fault != Fault::too_long) {
    record = (line.fault == Fault::undecodable ? binary_message : text_message)(line.text, origin);
  }
  context_.emit.fail(std::move(record), std::move(reason), receipt());
}

Position FileReader::position() const { return {bytes_read_ - lines_.unread(), line_number_}; }

Receipt FileReader::receipt() const {
  return entry_ ? context_.progress.receipt_for_line(*entry_, position()) : Receipt{};
}

}  // namespace seda::builtin
