#include "seda/scheduler/queue/run.hpp"

#include <algorithm>
#include <new>
#include <ranges>
#include <utility>

namespace seda::scheduler {
namespace {

bool try_to_defer(const EventContextPtr& event_context) {
  return event_context && event_context->defer();
}

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t largest_spare = 0;  // Reuse would hide a use after free.
#else
constexpr std::size_t largest_spare = std::size_t{128} << 10;
#endif

thread_local Chunk::Memory* spare_of_this_thread = nullptr;

Chunk::Memory obtain(std::size_t bytes, std::align_val_t alignment) {
  if (Chunk::Memory* const spare = spare_of_this_thread;
      spare != nullptr && *spare && spare->get_deleter().bytes == bytes &&
      spare->get_deleter().alignment == alignment) {
    return std::move(*spare);
  }
  return {static_cast<std::byte*>(::operator new(bytes, alignment)), {bytes, alignment}};
}

}  // namespace

Chunk::Recycler::Recycler() { spare_of_this_thread = &spare_; }

Chunk::Recycler::~Recycler() { spare_of_this_thread = nullptr; }

// One allocation holds the slots and, behind them, the extents.
Chunk::Chunk(const EventLayout& layout, std::int64_t capacity, bool traced)
    : layout_{layout}, event_contexts_(traced ? static_cast<std::size_t>(capacity) : 0) {
  constexpr std::size_t word = sizeof(std::int64_t);
  const auto count = static_cast<std::size_t>(capacity);
  const std::size_t slot_bytes = ((count * layout.size) + word - 1) / word * word;
  const std::size_t extent_bytes = layout.sized ? (count + 1) * sizeof(Extent) : 0;
  slots_ = obtain(slot_bytes + extent_bytes, std::align_val_t{std::max(layout.alignment, word)});
  if (layout.sized) {
    extents_ = ::new (slots_.get() + slot_bytes) Extent[count + 1];
  }
}

Chunk::~Chunk() {
  if (spare_of_this_thread != nullptr && slots_.get_deleter().bytes <= largest_spare) {
    *spare_of_this_thread = std::move(slots_);
  }
}

Run::Run(std::shared_ptr<Chunk> chunk, std::int64_t begin, std::int64_t end)
    : chunk_{std::move(chunk)}, begin_{begin}, end_{end} {}

Run::Run(Run&& other) noexcept { *this = std::move(other); }

Run& Run::operator=(Run&& other) noexcept {
  if (this != &other) {
    destroy_events();
    chunk_ = std::move(other.chunk_);
    begin_ = std::exchange(other.begin_, 0);
    end_ = std::exchange(other.end_, 0);
    accepted_ = other.accepted_;
    sequence_ = other.sequence_;
    attempts_ = other.attempts_;
    outcome_ = other.outcome_;
  }
  return *this;
}

Run::~Run() { destroy_events(); }

void Run::destroy_events() {
  if (empty()) {
    return;
  }
  layout().destroy(event(0), size());
  EventContextPtr* const event_contexts = chunk_->event_contexts();
  for (std::int64_t i = begin_; event_contexts != nullptr && i < end_; ++i) {
    if (const EventContextPtr event_context = std::move(event_contexts[i])) {
      event_context->lose(outcome_);
    }
  }
}

std::span<const EventContextPtr> Run::event_contexts() const {
  const EventContextPtr* const all = empty() ? nullptr : chunk_->event_contexts();
  return all == nullptr ? std::span<const EventContextPtr>{} : std::span{all + begin_, all + end_};
}

std::int64_t Run::defer() const { return std::ranges::count_if(event_contexts(), try_to_defer); }

std::int64_t Run::defer_front(std::int64_t most) const {
  const auto front = event_contexts() | std::views::take(most);
  return std::ranges::find_if_not(front, try_to_defer) - front.begin();
}

Amount Run::amount_of_first(std::int64_t count) const {
  const Extent* before = count > 0 ? extents() : nullptr;
  return {count, before != nullptr ? before[count].end - before->end : 0};
}

std::int64_t Run::count_fitting(Amount room) const {
  const std::int64_t count = std::clamp<std::int64_t>(room.events, 0, size());
  if (count == 0 || extents() == nullptr) {
    return count;
  }
  const Extent* first = extents() + 1;
  return std::ranges::upper_bound(first, first + count, extents()->end + room.bytes, {},
                                  &Extent::end) -
         first;
}

Run Run::take_front(std::int64_t count) {
  Run front{chunk_, begin_, begin_ + count};
  front.accepted_ = accepted_;
  front.sequence_ = sequence_;
  front.attempts_ = attempts_;
  disown_front(count);
  return front;
}

Amount Run::disown_front(std::int64_t count) {
  const Amount amount = amount_of_first(count);
  begin_ += count;
  sequence_ += count;
  return amount;
}

bool Run::absorb(Run& next) {
  if (chunk_ != next.chunk_ || end_ != next.begin_) {
    return false;
  }
  end_ = next.begin_ = next.end_;
  return true;
}

Amount total(const std::vector<Run>& runs) {
  Amount sum;
  for (const Run& run : runs) {
    sum += run.amount();
  }
  return sum;
}

}  // namespace seda::scheduler
