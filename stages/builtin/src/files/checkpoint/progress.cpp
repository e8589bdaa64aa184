#include "progress.hpp"

#include <algorithm>
#include <utility>

namespace seda::builtin {
namespace {

// Sorted, with those that touch joined, and with nothing past `limit`.
std::vector<Gap> tidied(std::vector<Gap> gaps, std::uint64_t limit) {
  std::ranges::sort(gaps);
  std::vector<Gap> tidy;
  for (Gap gap : gaps) {
    gap.end = std::min(gap.end, limit);
    if (!tidy.empty() && gap.start.offset <= tidy.back().end) {
      tidy.back().end = std::max(tidy.back().end, gap.end);
    } else if (gap.start.offset < gap.end) {
      tidy.push_back(gap);
    }
  }
  return tidy;
}

}  // namespace

Progress::Block::Block(Progress& progress, std::string_view before, std::string_view bytes,
                       std::uint64_t offset)
    : progress_{progress}, before_{before}, bytes_{bytes}, offset_{offset} {
  const std::scoped_lock lock{progress_.mutex_};
  progress_.block_ = this;
}

Progress::Block::~Block() {
  const std::scoped_lock lock{progress_.mutex_};
  progress_.update_tail();
  progress_.block_ = nullptr;
}

Progress::Progress(Done done, ChangeFlag changed)
    : mark_{done.mark},
      unended_line_{done.unended_line},
      to_send_{std::from_range, done.gaps},
      changed_{std::move(changed)} {}

void Progress::update_tail() {
  if (!std::exchange(tail_is_stale_, false)) {
    return;
  }
  constexpr std::size_t most = Fingerprint::most_bytes;
  // The decoder may have held back the first bytes of a text, so a line can end before the block.
  const std::uint64_t first = block_->offset_ - block_->before_.size();
  const std::uint64_t end = std::max(mark_.position.offset, first) - first;
  const std::uint64_t start = end - std::min(end, most);
  const auto part = [&](std::string_view bytes, std::uint64_t at) {
    const auto inside = [&](std::uint64_t offset) {
      return std::clamp(offset, at, at + bytes.size()) - at;
    };
    return bytes.substr(inside(start), inside(end) - inside(start));
  };
  mark_.tail = Fingerprint::of(part(block_->before_, 0))
                   .extended(part(block_->bytes_, block_->before_.size()));
}

void Progress::note_change() {
  // Load first, since a store on every call would bounce the cache line between cores.
  if (!changed_->load(std::memory_order_relaxed)) {
    *changed_ = true;
  }
}

void Progress::advance(Line line) {
  while (!to_send_.empty() && to_send_.front().end <= line.end.offset) {
    to_send_.pop_front();
  }
  if (!to_send_.empty()) {
    to_send_.front().start = std::max(to_send_.front().start, line.end);
  }
  if (line.end.offset > mark_.position.offset) {
    mark_.position = line.end;
    unended_line_ = line.has_line_feed ? std::nullopt : std::optional{line.start.offset};
    tail_is_stale_ = true;
  }
  note_change();
}

void Progress::pass(Line line) {
  const std::scoped_lock lock{mutex_};
  advance(line);
}

Receipt Progress::send(Line line) {
  std::unique_lock lock{mutex_};
  advance(line);
  const auto gap = in_pipeline_.insert(in_pipeline_.end(), {line.start, line.end.offset});
  lock.unlock();
  return Receipt{[self = shared_from_this(), gap](Fate fate, std::string_view /*reason*/) {
    self->on_receipt(gap, fate);
  }};
}

void Progress::on_receipt(std::list<Gap>::iterator line, Fate fate) {
  const std::scoped_lock lock{mutex_};
  const std::uint64_t number = line->start.line + 1;
  if (fate == Fate::abandoned) {
    first_abandoned_ = std::min(first_abandoned_.value_or(number), number);
  } else if (fate == Fate::failed && !std::exchange(has_failed_, true)) {
    warnings_.first_failed_line = number;
  }
  if (fate != Fate::acknowledged) {
    leave_for_next_run(*line);
  }
  in_pipeline_.erase(line);
  note_change();
  if (in_pipeline_.empty()) {
    pipeline_empty_.notify_all();
  }
}

void Progress::leave_for_next_run(Gap gap) {
  if (const auto later = for_next_run_.upper_bound(gap.end); later != for_next_run_.begin()) {
    const auto earlier = std::prev(later);
    const bool touches = earlier->first >= gap.start.offset;
    if (touches || for_next_run_.size() >= most_gaps) {
      warnings_.too_many_gaps |= !touches && !std::exchange(has_overflowed_, true);
      gap.start = std::min(gap.start, earlier->second.start);
      for_next_run_.erase(earlier);
    }
  }
  if (const auto later = for_next_run_.upper_bound(gap.end);
      later != for_next_run_.end() && later->second.start.offset <= gap.end) {
    later->second.start = std::min(later->second.start, gap.start);
  } else {
    for_next_run_.emplace(gap.end, gap);
  }
}

void Progress::extend_head(std::string_view head) {
  const std::scoped_lock lock{mutex_};
  if (head.size() > mark_.head.bytes && mark_.head.starts(head)) {
    mark_.head = Fingerprint::of(head);
    note_change();
  }
}

void Progress::complete_mark(Fingerprint tail, std::optional<std::uint64_t> unended_line) {
  const std::scoped_lock lock{mutex_};
  mark_.tail = tail;
  unended_line_ = unended_line;
}

void Progress::cut_to(const TextMark& end) {
  const std::scoped_lock lock{mutex_};
  mark_ = {end.head, {end.position.offset, mark_.position.line}, end.tail};
  tail_is_stale_ = false;
  unended_line_.reset();
  to_send_.assign_range(tidied({std::from_range, to_send_}, end.position.offset));
  note_change();
}

TextMark Progress::mark() {
  const std::scoped_lock lock{mutex_};
  update_tail();
  return mark_;
}

Done Progress::sent() {
  const std::scoped_lock lock{mutex_};
  update_tail();
  return {mark_, {std::from_range, to_send_}, unended_line_};
}

Done Progress::acknowledged() {
  std::unique_lock lock{mutex_};
  update_tail();
  Done done{mark_, {std::from_range, to_send_}, unended_line_};
  done.gaps.append_range(in_pipeline_);
  for (const auto& [end, gap] : for_next_run_) {
    done.gaps.push_back(gap);
  }
  lock.unlock();
  done.gaps = tidied(std::move(done.gaps), done.mark.position.offset);
  return done;
}

bool Progress::has_gaps_to_send() {
  const std::scoped_lock lock{mutex_};
  return !to_send_.empty();
}

std::uint64_t Progress::unfinished_bytes() {
  const std::scoped_lock lock{mutex_};
  std::uint64_t bytes = 0;
  for (const Gap& gap : to_send_) {
    bytes += gap.end - gap.start.offset;
  }
  for (const auto& [end, gap] : for_next_run_) {
    bytes += end - gap.start.offset;
  }
  return bytes;
}

std::optional<std::uint64_t> Progress::first_line_left() {
  const std::scoped_lock lock{mutex_};
  if (first_abandoned_ || to_send_.empty()) {
    return first_abandoned_;
  }
  return to_send_.front().start.line + 1;
}

Progress::Warnings Progress::take_warnings() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(warnings_, {});
}

void Progress::await_receipts(const std::stop_token& time_up) {
  const std::stop_callback on_time_up{time_up, [this] {
                                        const std::scoped_lock lock{mutex_};
                                        pipeline_empty_.notify_all();
                                      }};
  std::unique_lock lock{mutex_};
  pipeline_empty_.wait(lock, [&] { return in_pipeline_.empty() || time_up.stop_requested(); });
  if (!in_pipeline_.empty()) {
    const std::uint64_t number = in_pipeline_.front().start.line + 1;
    first_abandoned_ = std::min(first_abandoned_.value_or(number), number);
  }
}

}  // namespace seda::builtin
