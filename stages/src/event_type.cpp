#include "seda/stages/detail/event_type.hpp"

namespace seda::detail {
namespace {

scheduler::Run run_of_one(const scheduler::EventLayout& layout,
                          decltype(EventType::move_to) construct, void* event) noexcept try {
  auto chunk = std::make_shared<scheduler::Chunk>(layout, 1);
  const std::int64_t bytes = construct(chunk->slot(0), event);
  if (scheduler::Extent* const extents = chunk->extents()) {
    extents[0] = {0, nullptr};
    extents[1] = {bytes, nullptr};
  }
  return {std::move(chunk), 0, 1};
} catch (...) {
  return {};
}

}  // namespace

scheduler::Run EventType::take(void* event) const noexcept {
  return run_of_one(layout, move_to, event);
}

scheduler::Run EventType::copy(void* event) const noexcept {
  return copy_to != nullptr ? run_of_one(layout, copy_to, event) : scheduler::Run{};
}

}  // namespace seda::detail
