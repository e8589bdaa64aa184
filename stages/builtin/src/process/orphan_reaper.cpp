#include "orphan_reaper.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <stdexcept>

namespace seda::builtin {
namespace {

// The kernel's process numbers have at most seven digits, so one fits into a word with its sign.
using Word = std::array<char, sizeof(std::uint64_t)>;

constexpr std::size_t words_per_place = 2;  // A group, and the space or line feed after it.
constexpr std::size_t most_places = 1 << 16;
constexpr std::size_t list_bytes = most_places * words_per_place * sizeof(Word);

constexpr const char* shell = "/bin/sh";
constexpr const char* script =
    "trap '' HUP INT TERM; read -r _; read -r groups <&3; kill -s KILL -- $groups";

// Does what the script does. It runs in the fork of a process that may have threads, so it takes no
// lock and allocates nothing.
[[noreturn]] void reap_without_shell(int lifeline, const std::uint64_t* words) {
  ::setpgid(0, 0);
  ::dup2(lifeline, STDIN_FILENO);
  ::closefrom(STDIN_FILENO + 1);
  for (char byte = 0; ::read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR;) {
  }
  for (const std::uint64_t stored : std::span{words, most_places * words_per_place}) {
    const auto word = std::bit_cast<Word>(stored);
    if (word.front() == '\n') {
      break;
    }
    pid_t group = 0;
    if (std::from_chars(word.begin(), word.end(), group); group < -1) {
      ::kill(group, SIGKILL);
    }
  }
  ::_exit(0);
}

}  // namespace

OrphanReaper::OrphanReaper() {
  const Descriptor list{::memfd_create("seda-children", MFD_CLOEXEC), "the list of children"};
  void* const memory =
      ::ftruncate(list.number(), list_bytes) == 0
          ? ::mmap(nullptr, list_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, list.number(), 0)
          : MAP_FAILED;
  if (memory == MAP_FAILED) {
    throw_errno("make", list.name());
  }
  words_.reset(static_cast<std::uint64_t*>(memory),
               [](void* words) { ::munmap(words, list_bytes); });
  store(0, "\n");
  id_ = ::access(shell, X_OK) == 0 ? start_shell(list) : start_fork();
}

pid_t OrphanReaper::start_shell(const Descriptor& list) const {
  const std::array<std::string, 4> arguments{shell, "-c", script, "seda-reaper"};
  const int lifeline = lifeline_.read_end.number();
  return spawn(
      {arguments.front(), arguments, std::array{lifeline, lifeline, lifeline, list.number()}});
}

pid_t OrphanReaper::start_fork() const {
  const AllSignalsBlocked blocked;  // They stay blocked in the fork.
  const pid_t id = ::_Fork();
  if (id == 0) {
    reap_without_shell(lifeline_.read_end.number(), words_.get());
  }
  if (id < 0) {
    throw_errno("start", "the reaper of orphaned children");
  }
  return id;
}

OrphanReaper::~OrphanReaper() {
  ::kill(id_, SIGKILL);
  reap(id_);
}

void OrphanReaper::store(std::size_t word, std::string_view text) {
  Word padded{};
  padded.fill(' ');
  std::ranges::copy(text, padded.begin());
  std::atomic_ref{words_.get()[word]}.store(std::bit_cast<std::uint64_t>(padded));
}

OrphanReaper::Entry::Entry(OrphanReaper& reaper) : reaper_{reaper} {
  const std::scoped_lock lock{reaper_.mutex_};
  if (!reaper_.free_places_.empty()) {
    place_ = reaper_.free_places_.back();
    reaper_.free_places_.pop_back();
    return;
  }
  if (reaper_.places_ == most_places) {
    throw std::length_error{"the stage has too many children"};
  }
  place_ = reaper_.places_++;
  reaper_.store((place_ * words_per_place) + 1, "\n");
  clear();
  if (place_ > 0) {
    reaper_.store((place_ * words_per_place) - 1, "");
  }
}

OrphanReaper::Entry::~Entry() {
  clear();
  const std::scoped_lock lock{reaper_.mutex_};
  reaper_.free_places_.push_back(place_);
}

void OrphanReaper::Entry::set(pid_t group) const {
  Word text{};
  char* const end = std::to_chars(text.data(), text.data() + text.size(), -group).ptr;
  reaper_.store(place_ * words_per_place, {text.data(), end});
}

void OrphanReaper::Entry::clear() const { reaper_.store(place_ * words_per_place, ""); }

}  // namespace seda::builtin
