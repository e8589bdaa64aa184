#include "held_files.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <system_error>

namespace seda::builtin {
namespace {

std::size_t descriptors_to_spare() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return std::min<std::size_t>(limit.rlim_cur / 8, 1024);
}

}  // namespace

HeldFiles::HeldFiles() : most_{descriptors_to_spare()} {}

bool HeldFiles::make_room() {
  if (files_.size() < most_) {
    return true;
  }
  const auto idle = std::ranges::find_if(files_, [](const TrackedPtr& file) {
    return !file->is_only_held && !file->is_being_read && !file->has_unread();
  });
  if (idle == files_.end()) {
    return false;
  }
  (*idle)->held.reset();
  files_.erase(idle);
  return true;
}

void HeldFiles::hold(const TrackedPtr& file) {
  std::erase_if(files_, [&](const TrackedPtr& other) { return other == file || !other->held; });
  if (!make_room()) {
    return;
  }
  try {
    std::shared_ptr<Descriptor> descriptor = file->open();
    if (status_of(*descriptor).id == file->location.id) {
      file->held = std::move(descriptor);
      files_.push_back(file);
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the reader reports it.
  }
}

}  // namespace seda::builtin
