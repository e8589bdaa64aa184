#include "seda/scheduler/time/timing_wheel.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <tuple>
#include <utility>

namespace seda::scheduler {
namespace {

constexpr std::size_t tick_bits = 16;
constexpr std::size_t digit_bits = 6;
constexpr std::size_t base = std::size_t{1} << digit_bits;

std::uint64_t tick_before(TimePoint time) {
  return static_cast<std::uint64_t>(std::max(time, TimePoint{}).time_since_epoch().count()) >>
         tick_bits;
}

}  // namespace

TimingWheel::TimingWheel(TimePoint now) : tick_{tick_before(now)} {}

void TimingWheel::add(AlarmPtr alarm, TimePoint due) {
  buckets_.resize(levels * base);
  alarm->due_ = due;
  alarm->number_ = added_++;
  place(std::move(alarm));
  ++size_;
}

void TimingWheel::place(AlarmPtr alarm) {
  const std::uint64_t tick = std::max(tick_before(alarm->due_) + 1, tick_);
  const auto level = static_cast<std::size_t>(std::bit_width((tick ^ tick_) | 1) - 1) / digit_bits;
  const std::size_t digit = (tick >> (level * digit_bits)) % base;
  auto& bucket = buckets_[(level * base) + digit];
  Alarm& placed = *bucket.emplace_back(std::move(alarm));
  placed.bucket_ = (level * base) + digit;
  placed.place_ = bucket.size() - 1;
  occupied_.at(level) |= std::uint64_t{1} << digit;
}

AlarmPtr TimingWheel::remove(Alarm& alarm) {
  const std::size_t index = std::exchange(alarm.bucket_, Alarm::nowhere);
  if (index == Alarm::nowhere) {
    return nullptr;
  }
  auto& bucket = buckets_[index];
  bucket.back()->place_ = alarm.place_;
  std::swap(bucket[alarm.place_], bucket.back());
  AlarmPtr removed = std::move(bucket.back());
  bucket.pop_back();
  if (bucket.empty()) {
    empty_bucket(index);
  }
  --size_;
  return removed;
}

std::vector<AlarmPtr> TimingWheel::empty_bucket(std::size_t bucket) {
  occupied_.at(bucket / base) &= ~(std::uint64_t{1} << (bucket % base));
  return std::exchange(buckets_[bucket], {});
}

// The wheel must not be empty.
TimingWheel::Next TimingWheel::first_bucket() const {
  std::size_t level = 0;
  while (occupied_.at(level) == 0) {
    ++level;
  }
  const auto digit = static_cast<std::size_t>(std::countr_zero(occupied_.at(level)));
  const std::size_t shift = level * digit_bits;
  return {(level * base) + digit, (((tick_ >> shift) / base * base) + digit) << shift};
}

TimePoint TimingWheel::next() const {
  const std::uint64_t tick = size_ > 0 ? first_bucket().tick : tick_before(never);
  return tick >= tick_before(never) ? never : TimePoint{Duration{tick << tick_bits}};
}

std::vector<AlarmPtr> TimingWheel::take_due(TimePoint now) {
  std::vector<AlarmPtr> due;
  while (size_ > 0 && next() <= now) {
    const Next first = first_bucket();
    tick_ = first.tick;
    for (AlarmPtr& alarm : empty_bucket(first.bucket)) {
      if (first.bucket < base) {
        alarm->bucket_ = Alarm::nowhere;
        --size_;
        due.push_back(std::move(alarm));
      } else {
        place(std::move(alarm));
      }
    }
  }
  std::ranges::sort(due, {}, [](const AlarmPtr& a) { return std::tuple{a->due_, a->number_}; });
  return due;
}

std::vector<AlarmPtr> TimingWheel::take_all() {
  std::vector<AlarmPtr> all;
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    std::ranges::move(empty_bucket(bucket), std::back_inserter(all));
  }
  for (const AlarmPtr& alarm : all) {
    alarm->bucket_ = Alarm::nowhere;
  }
  size_ = 0;
  return all;
}

}  // namespace seda::scheduler
