#include "child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <csignal>
#include <cstring>
#include <format>
#include <system_error>
#include <utility>

#include "seda/builtin/encoding.hpp"
#include "seda/scheduler/os/thread_probe.hpp"
#include "seda/scheduler/pool/linger.hpp"

namespace seda::builtin {
namespace {

using namespace std::chrono_literals;

constexpr Duration worth_a_sleep = 60us;
constexpr Duration worth_a_search = 250us;
constexpr std::size_t errors_kept = 2048;
constexpr std::size_t pipe_bytes = std::size_t{64} << 10;

// Bounds the reads that empty a pipe, since a process could keep it full for ever.
constexpr int most_reads = 32;

// Appends what one read gives, and closes the pipe at its end.
void read_into(std::string& text, std::optional<Descriptor>& pipe) {
  std::array<char, pipe_bytes> block;  // Clearing it would cost more than the read.
  const ssize_t count = pipe ? ::read(pipe->number(), block.data(), block.size()) : 0;
  if (count > 0) {
    text.append(block.data(), static_cast<std::size_t>(count));
  } else if (count == 0 || errno != EINTR) {
    pipe.reset();
  }
}

pollfd watch(const std::optional<Descriptor>& descriptor, short events, bool wanted = true) {
  return {.fd = descriptor && wanted ? descriptor->number() : -1, .events = events, .revents = 0};
}

Duration to_duration(timeval time) {
  return std::chrono::seconds{time.tv_sec} + std::chrono::microseconds{time.tv_usec};
}

std::string describe_status(int status) {
  if (WIFEXITED(status)) {
    return WEXITSTATUS(status) == 0 ? ""
                                    : std::format("exited with status {}", WEXITSTATUS(status));
  }
  const char* const name = ::sigabbrev_np(WTERMSIG(status));
  return name != nullptr ? std::format("was killed by SIG{}", name)
                         : std::format("was killed by signal {}", WTERMSIG(status));
}

}  // namespace

Child::Child(const Children::Options& options, std::span<const std::string> arguments,
             OrphanReaper& reaper)
    : options_{options}, entry_{reaper} {
  Pipe input = Pipe::open();
  Pipe output = Pipe::open();
  Pipe errors = Pipe::open();
  ::fcntl(input.write_end.number(), F_SETFL, O_NONBLOCK);
  std::vector descriptors{input.read_end.number(), output.write_end.number(),
                          errors.write_end.number()};
  std::optional<Descriptor> no_input;  // A pipe with no writer, since /dev/null may be missing.
  if (options.side_channel) {
    descriptors = {no_input.emplace(Pipe::open().read_end).number(), STDOUT_FILENO, descriptors[2],
                   descriptors[0], descriptors[1]};
  }
  const InputWatch::Pipes inodes{input.write_end.status().st_ino, output.read_end.status().st_ino,
                                 errors.read_end.status().st_ino};
  meter_.begin_wait(Clock::now());
  id_ = spawn({options.program, arguments, descriptors, options.memory_limit,
               [this](pid_t group) { entry_.set(group); }});
  meter_.end_wait(id_, Clock::now());
  input_watch_.emplace(id_, inodes);
  input_pipe_.emplace(std::move(input.write_end));
  output_pipe_.emplace(std::move(output.read_end));
  error_pipe_.emplace(std::move(errors.read_end));
  if (const auto signal = static_cast<int>(::syscall(SYS_pidfd_open, id_, 0)); signal >= 0) {
    pidfd_.emplace(signal, "a child");
  }
}

Child::~Child() {
  if (!ended()) {
    kill();
    entry_.clear();
    reap(id_);
  }
}

void Child::kill() const {
  ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);  // It may have left its group.
}

bool Child::serve(std::string_view& input, const Wait& wait) {
  const TimePoint began = Clock::now();
  TimePoint now = began;
  meter_.begin_wait(now);
  has_line_ = output_.contains('\n');
  const auto answered = [&] { return wait.for_line && has_line_ && input.empty(); };
  bool exited = false;
  {
    const std::stop_callback on_stop{wait.stop, [this] { kill(); }};
    for (write(input); !exited && !answered() && now < wait.until; now = Clock::now()) {
      if (wait.for_line ? !output_pipe_ : input.empty()) {
        end_input();
      }
      if (quick_ && now - began < worth_a_sleep && scheduler::try_yield()) {
        exited = poll(input, {}).exited;
      } else {
        exited = poll(input, std::min(meter_.sample_if_due(id_, now), wait.until - now)).exited;
      }
    }
    if (exited && !wait.for_line) {
      await_helpers(wait.stop);
    }
  }
  quick_ = now - began < worth_a_sleep;
  meter_.end_wait(id_, now);
  if (exited) {
    collect_exit();
  }
  return exited || answered();
}

InputWatch::Status Child::await_reading(InputWatch::Others others, Duration max_wait,
                                        const std::stop_token& stop) {
  using Status = InputWatch::Status;
  const TimePoint began = Clock::now();
  const auto look = [&](Duration waited) {
    if (input_watch_->waits_again()) {
      return Status::waiting;
    }
    return waited < worth_a_search ? Status::busy : input_watch_->search(others);
  };
  Status status = look({});
  meter_.begin_wait(began);
  std::string_view nothing;
  bool exited = false;
  for (Duration waited{};
       status == Status::busy && !exited && waited < max_wait && !stop.stop_requested();) {
    if (waited > worth_a_sleep || !scheduler::try_yield()) {
      const Duration pause = std::clamp<Duration>(waited / 4, 10us, 10ms);
      exited = poll(nothing, std::min(meter_.sample_if_due(id_, began + waited), pause)).exited;
    }
    waited = Clock::now() - began;
    status = look(waited);
  }
  meter_.end_wait(id_, Clock::now());
  catch_up();
  return status;
}

void Child::await_quiet(Duration max_wait, const std::stop_token& stop) {
  constexpr Duration quiet = 100ms;
  const auto activity = [this] {
    return std::pair{output_.size(), scheduler::probe_process_tree(id_).cpu};
  };
  const TimePoint limit = after(max_wait);
  std::string_view nothing;
  auto last = activity();
  bool exited = ended();
  for (TimePoint until = after(quiet);
       !exited && !stop.stop_requested() && Clock::now() < std::min(until, limit);) {
    exited = poll(nothing, quiet / 10).exited;
    if (const auto now = activity(); std::exchange(last, now) != now) {
      until = after(quiet);
    }
  }
  if (!ended()) {
    catch_up();
  }
}

// A process that the child has started, as with `> >(tee log)`, may still have output to pass on.
// One that has gone quiet is taken for a background job that merely inherited the pipe.
void Child::await_helpers(const std::stop_token& stop) {
  constexpr Duration longest_silence = 500ms;
  constexpr auto longest_wait = 30s;
  pidfd_.reset();
  std::string_view nothing;
  const TimePoint limit = after(longest_wait);
  for (TimePoint until = after(longest_silence);
       output_pipe_ && !stop.stop_requested() && Clock::now() < until;) {
    const std::size_t before = output_.size();
    poll(nothing, longest_silence);
    if (output_.size() > before) {
      until = after(longest_silence);
    }
    if (Clock::now() > limit) {
      throw std::runtime_error{std::format(
          "a process that the child started was still printing {} after the child ended; have "
          "the child wait for it, or send its output elsewhere",
          longest_wait)};
    }
  }
}

void Child::begin_event() {
  errors_.clear();
  written_ = 0;
}

int Child::unread() const {
  int bytes = 0;
  return input_pipe_ && ::ioctl(input_pipe_->number(), FIONREAD, &bytes) == 0 ? bytes : 0;
}

void Child::end_input() {
  written_ -= unread();
  input_pipe_.reset();
}

void Child::catch_up() {
  std::string_view nothing;
  Activity activity{.printed = true, .exited = false};
  for (int reads = 0; reads < most_reads && activity.printed && !activity.exited; ++reads) {
    activity = poll(nothing, {});
  }
  if (activity.exited) {
    collect_exit();
  }
}

Child::Activity Child::poll(std::string_view& input, Duration max_wait) {
  std::array watched{watch(input_pipe_, POLLOUT, !input.empty()), watch(output_pipe_, POLLIN),
                     watch(error_pipe_, POLLIN), watch(pidfd_, POLLIN)};
  // Before Linux 5.3, nothing signals the exit.
  const Duration between_checks = output_pipe_ ? 20ms : 1ms;
  const Duration longest = pidfd_ ? 1s : between_checks;
  const Duration wait = std::clamp(max_wait, Duration{}, longest);
  const timespec timeout{.tv_sec = wait / 1s, .tv_nsec = (wait % 1s) / 1ns};
  ::ppoll(watched.data(), watched.size(), &timeout, nullptr);
  if (watched[0].revents != 0) {
    write(input);
  }
  if (watched[1].revents != 0) {
    read_output();
  }
  if (watched[2].revents != 0) {
    read_errors();
  }
  return {.printed = watched[1].revents != 0 || watched[2].revents != 0,
          .exited = pidfd_ ? watched[3].revents != 0 : has_exited()};
}

// A child need not read its input. The SIGPIPE that this then raises is blocked in every worker.
void Child::write(std::string_view& input) {
  if (input.empty()) {
    return;
  }
  const ssize_t count =
      input_pipe_ ? ::write(input_pipe_->number(), input.data(), input.size()) : 0;
  if (count > 0) {
    written_ += count;
    input.remove_prefix(static_cast<std::size_t>(count));
  } else if (count == 0 || errno == EPIPE) {
    input = {};
  }
}

void Child::read_output() {
  const std::size_t before = output_.size();
  read_into(output_, output_pipe_);
  has_line_ = has_line_ || output_.find('\n', before) != std::string::npos;
  if (output_.size() > options_.max_output) {
    throw std::length_error{
        std::format("the child printed more than max_output, {} bytes", options_.max_output)};
  }
}

void Child::read_errors() {
  read_into(errors_, error_pipe_);
  errors_.erase(0, errors_.size() - std::min(errors_.size(), errors_kept));
}

bool Child::has_exited() const {
  siginfo_t info{};
  return ::waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

// For a child that has exited: kills the rest of its group, empties the pipes, and reaps the child.
void Child::collect_exit() {
  kill();
  end_input();
  std::string_view nothing;
  for (int reads = 0;
       reads < most_reads && (output_pipe_ || error_pipe_) && poll(nothing, {}).printed;) {
    ++reads;
  }
  siginfo_t info{};
  rusage usage{};
  ::syscall(SYS_waitid, P_PID, id_, &info, WEXITED | WNOWAIT, &usage);
  meter_.report_total(id_, to_duration(usage.ru_utime) + to_duration(usage.ru_stime));
  entry_.clear();
  int status = 0;
  ending_ =
      ::waitpid(id_, &status, 0) == id_
          ? describe_status(status)
          : "ended, and its status is lost because this process ignores or reaps its children";
}

std::string Child::describe_exit() const {
  const std::string ending = ending_.value_or("");
  const std::string limit = options_.memory_limit
                                ? std::format(" (memory_limit is {} bytes)", *options_.memory_limit)
                                : "";
  return std::format("the child {}{}{}", ending.empty() ? "exited without an answer" : ending,
                     limit, stderr_tail());
}

std::string Child::stderr_tail() const {
  const std::string words = boost::trim_copy(errors_, std::locale::classic());
  return words.empty() ? "" : "; its stderr ends: " + repair_utf8(words);
}

}  // namespace seda::builtin
