#include "seda/stages/detail/event_type.hpp"

namespace seda::detail {
namespace {

scheduler::Run run_of_one(const scheduler::EventLayout& layout,
                          decltype(EventType::move_to) construct, void* event,
                          scheduler::EventContextPtr event_context = nullptr) {
  auto chunk = std::make_shared<scheduler::Chunk>(layout, 1, event_context != nullptr);
  const std::int64_t bytes = construct(chunk->slot(0), event);
  if (scheduler::Extent* const extents = chunk->extents()) {
    extents[0] = {0, nullptr};
    extents[1] = {bytes, nullptr};
  }
  if (event_context) {
    *chunk->event_contexts() = std::move(event_context);
  }
  return {std::move(chunk), 0, 1};
}

}  // namespace

scheduler::Run EventType::take(void* event, scheduler::EventContextPtr event_context) const noexcept
    try {
  return run_of_one(layout, move_to, event, std::move(event_context));
} catch (...) {
  return {};
}

scheduler::Run EventType::copy(void* event) const noexcept try {
  return copy_to != nullptr ? copy_or_throw(event) : scheduler::Run{};
} catch (...) {
  return {};
}

scheduler::Run EventType::copy_or_throw(void* event) const {
  return run_of_one(layout, copy_to, event);
}

}  // namespace seda::detail
