#include "destination.hpp"

#include <format>
#include <utility>

#include "seda/stages/errors.hpp"
#include "setup.hpp"

namespace seda::nats {
namespace {

constexpr Duration check_period = std::chrono::seconds{5};

}  // namespace

Destination::Destination(Link& link)
    : link_{link},
      jetstream_{link},
      stream_{open_stream(jetstream_)},
      max_payload_{link.max_payload()},
      next_check_{after(check_period)} {
  check_fit_for_publishing(jetstream_, stream_);
}

std::optional<std::string> Destination::begin_window() {
  const bool check_is_due = Clock::now() >= next_check_;
  if (std::exchange(missing_, false) || check_is_due || needs_budget()) {
    return refresh(check_is_due);
  }
  return std::nullopt;
}

std::optional<std::string> Destination::refresh(bool check) try {
  if (check) {
    next_check_ = after(check_period);
  }
  max_payload_ = link_.max_payload();
  const std::optional<StreamInfo> found = jetstream_.find_stream();
  was_gone_ = was_gone_ || !found;
  stream_ = found ? *found : open_stream(jetstream_);
  budget_.begin_window(stream_.max_bytes, stream_.bytes, stream_.last_sequence);
  if (check) {
    check_fit_for_publishing(jetstream_, stream_);
  }
  if (!found) {
    return std::format("the stream '{}' was gone, and has been made again", link_.edge().stream);
  }
  return std::nullopt;
} catch (const RequestError& error) {
  return error.what();
} catch (const std::runtime_error& error) {
  throw FatalError{error.what()};
}

std::optional<std::string> Destination::too_large(std::int64_t size) const {
  if (size > max_payload_) {
    return std::format("its {} bytes are more than the NATS server's max_payload of {}", size,
                       max_payload_);
  }
  if (stream_.max_bytes > 0 && stored_size(size) >= stream_.max_bytes) {
    return std::format("it would take {} bytes, and the stream '{}' has a max_bytes of {}",
                       stored_size(size), link_.edge().stream, stream_.max_bytes);
  }
  return std::nullopt;
}

bool Destination::reserve(std::int64_t size) {
  return !needs_budget() || budget_.take(stored_size(size));
}

bool Destination::needs_budget() const {
  return stream_.on_old_server && stream_.max_bytes > 0 && stream_.refuses_when_full;
}

// An interest stream says "stored" even when its last consumer has gone.
void Destination::check_nothing_was_lost() {
  if (stream_.retention == "interest" && link_.is_connected()) {
    refresh(true);
  }
  if (was_gone_) {
    throw std::runtime_error{stream_vanished(link_.edge())};
  }
}

// The server stores a subject, a sequence and a time with each payload. In a file, it adds two
// lengths and a checksum.
std::int64_t Destination::stored_size(std::int64_t size) const {
  return size + std::ssize(link_.edge().subject) + (stream_.in_memory ? 16 : 30);
}

}  // namespace seda::nats
