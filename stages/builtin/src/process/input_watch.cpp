#include "input_watch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "thread_snapshot.hpp"

namespace seda::builtin {

InputWatch::Status InputWatch::search(Others others) {
  using enum ThreadSnapshot::State;
  readers_.clear();
  std::vector<ThreadSnapshot> threads = look_at_threads_under(child_);
  const auto any = [&](ThreadSnapshot::State state) {
    return std::ranges::contains(threads, state, &ThreadSnapshot::state);
  };
  if (others == Others::must_sleep && any(running)) {
    return Status::busy;
  }
  std::vector<Reader> chain;
  for (ino_t pipe = pipes_.input; pipe != 0 && pipe != pipes_.output && pipe != pipes_.errors;) {
    const auto reader = std::ranges::find_if(threads, [&](const ThreadSnapshot& thread) {
      return std::ranges::contains(thread.pipes, pipe);
    });
    if (reader == threads.end()) {
      const bool in_view = any(asleep) && !any(hidden);
      return in_view || any(running) ? Status::busy : Status::unknown;
    }
    const int file = ::open((reader->folder + "/syscall").c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) {
      return errno == ENOENT || errno == ESRCH ? Status::busy : Status::unknown;
    }
    chain.push_back({pipe, reader->folder, {file, reader->folder}, reader->signature});
    pipe = pipe_at(reader->folder, STDOUT_FILENO);
    threads.erase(reader);
  }
  readers_ = std::move(chain);
  return waits_again() ? Status::waiting : Status::busy;
}

bool InputWatch::waits_again() const {
  return !readers_.empty() && std::ranges::all_of(readers_, [](const Reader& reader) {
    if (reader.signature.empty()) {
      return std::ranges::contains(look_at_thread(reader.folder).pipes, reader.pipe);
    }
    std::array<char, 32> start{};
    return ::pread(reader.syscall_file.number(), start.data(), start.size(), 0) > 0 &&
           std::string_view{start}.starts_with(reader.signature);
  });
}

}  // namespace seda::builtin
