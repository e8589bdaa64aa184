#include "seda/builtin/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <format>
#include <optional>
#include <system_error>
#include <utility>

#include "seda/stages/text.hpp"

namespace seda::builtin {
namespace {

bool worth_retrying() { return errno == EINTR || errno == EAGAIN; }

int open_path(const std::string& path, int flags) {
  return ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666);
}

// The notice goes to standard error, since no pipeline is running yet and so there is no log.
int open_fifo_for_writing(const std::string& path, int flags) {
  if (const int number = open_path(path, flags | O_NONBLOCK); number >= 0 || errno != ENXIO) {
    return number;
  }
  std::fputs(std::format("seda: waiting for a reader of the FIFO '{}'\n", printable(path)).c_str(),
             stderr);
  return open_path(path, flags);
}

}  // namespace

void throw_errno(std::string_view action, std::string_view name) {
  const int code = errno;
  throw std::system_error{code, std::generic_category(),
                          std::format("cannot {} '{}'", action, name)};
}

bool is_standard_output(std::string_view path) { return path == "-" || path == "/dev/stdout"; }

bool is_standard_stream(std::string_view path) {
  return is_standard_output(path) || path == "/dev/stderr";
}

Descriptor Descriptor::open(const std::string& path, int flags) {
  const bool reading = (flags & O_ACCMODE) == O_RDONLY;
  if (reading ? path != "-" : !is_standard_stream(path)) {
    std::error_code ignored;
    const bool may_wait =
        !reading && (flags & O_NONBLOCK) == 0 && std::filesystem::is_fifo(path, ignored);
    return {may_wait ? open_fifo_for_writing(path, flags) : open_path(path, flags), path};
  }
  const int output = is_standard_output(path) ? STDOUT_FILENO : STDERR_FILENO;
  return {::fcntl(reading ? STDIN_FILENO : output, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), path};
}

Descriptor::Descriptor(int number, std::string name) : number_{number}, name_{std::move(name)} {
  if (number_ < 0) {
    throw_errno("open", name_);
  }
}

Descriptor::Descriptor(Descriptor&& other) noexcept
    : number_{std::exchange(other.number_, -1)}, name_{std::move(other.name_)} {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  std::swap(name_, other.name_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    ::close(number_);
  }
}

void Descriptor::close() {
  if (::close(std::exchange(number_, -1)) != 0 && errno != EINTR) {
    throw_errno("write", name_);
  }
}

bool Descriptor::is_regular_file() const { return S_ISREG(status().st_mode); }

struct stat Descriptor::status() const {
  struct stat found{};
  if (::fstat(number_, &found) != 0) {
    throw_errno("look at", name_);
  }
  return found;
}

std::string Descriptor::read_at(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  const ssize_t got = ::pread(number_, bytes.data(), count, static_cast<off_t>(offset));
  if (got < 0) {
    throw_errno("read", name_);
  }
  bytes.resize(static_cast<std::size_t>(got));
  return bytes;
}

void Descriptor::seek(std::uint64_t offset) {
  if (::lseek(number_, static_cast<off_t>(offset), SEEK_SET) < 0) {
    throw_errno("read", name_);
  }
}

void Descriptor::truncate(std::uint64_t size) {
  if (!is_standard_stream(name_) && is_regular_file() &&
      ::ftruncate(number_, static_cast<off_t>(size)) != 0) {
    throw_errno("write", name_);
  }
}

std::uint64_t Descriptor::start_of_line(std::uint64_t end) const {
  while (end > 0) {
    const std::uint64_t count = std::min<std::uint64_t>(end, 65'536);
    end -= count;
    if (const std::size_t newline = read_at(end, count).rfind('\n'); newline != std::string::npos) {
      return end + newline + 1;
    }
  }
  return 0;
}

// Some file systems have nothing to sync, and say so.
void Descriptor::sync() {
  if (::fdatasync(number_) != 0 && errno != EINVAL) {
    throw_errno("write", name_);
  }
}

void Descriptor::await(short events, const std::stop_token& stop) const {
  std::array<pollfd, 2> watched{{{.fd = number_, .events = events, .revents = 0}}};
  if (::poll(watched.data(), 1, 0) > 0) {
    return;
  }
  // Children may have taken every descriptor. Without an eventfd, a stop is noticed by polling.
  std::optional<Descriptor> stop_event;
  const int number = ::eventfd(0, EFD_CLOEXEC);
  if (number >= 0) {
    stop_event.emplace(number, "eventfd");
  }
  const std::stop_callback on_stop{stop, [number] { ::eventfd_write(number, 1); }};
  watched[1] = {.fd = number, .events = POLLIN, .revents = 0};
  for (int ready = 0; ready <= 0 && !stop.stop_requested();) {
    ready = ::poll(watched.data(), watched.size(), stop_event ? -1 : 50);
    if (ready < 0 && !worth_retrying()) {
      throw_errno("wait for", name_);
    }
  }
}

std::size_t Descriptor::read(std::span<char> buffer, const std::stop_token& stop) {
  while (true) {
    await(POLLIN, stop);
    const ssize_t count = stop.stop_requested() ? 0 : ::read(number_, buffer.data(), buffer.size());
    if (count >= 0) {
      return static_cast<std::size_t>(count);
    }
    if (!worth_retrying()) {
      throw_errno("read", name_);
    }
  }
}

void Descriptor::write(std::string_view& bytes) {
  while (!bytes.empty()) {
    if (const ssize_t count = ::write(number_, bytes.data(), bytes.size()); count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (worth_retrying()) {
      await(POLLOUT, {});
    } else {
      throw_errno("write", name_);
    }
  }
}

}  // namespace seda::builtin
