#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "child_meter.hpp"
#include "input_watch.hpp"
#include "orphan_reaper.hpp"
#include "seda/builtin/children.hpp"

namespace seda::builtin {

// One child process, with pipes to it. Its process group is killed when it ends. Not thread-safe.
//
// All the pipes are served at once, so no amount of input or output can deadlock.
class Child {
 public:
  struct Wait {
    // Wait for a line of output. If false, close the input once it is written, and wait for the
    // exit.
    bool for_line = false;
    std::stop_token stop{};  // Kills the child.
    TimePoint until = never;
  };

  // Throws std::system_error.
  Child(const Children::Options& options, std::span<const std::string> arguments,
        OrphanReaper& reaper);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Writes `input` and collects output() until the wait is over. Shortens `input` as it is written.
  // Returns false if the time ran out. Throws if the output exceeds its limit.
  bool serve(std::string_view& input, const Wait& wait);

  // Collects output until the child blocks on its input. Returns `busy` if the child ends or
  // `max_wait` passes first.
  InputWatch::Status await_reading(InputWatch::Others others, Duration max_wait,
                                   const std::stop_token& stop);

  // The fallback for await_reading() where /proc cannot tell. Collects output until the child has
  // neither printed nor used CPU for a while, or has ended, or `max_wait` has passed.
  void await_quiet(Duration max_wait, const std::stop_token& stop);

  // Collects pending output and notices an exit, without waiting.
  void catch_up();

  std::string& output() { return output_; }
  void end_input();

  // Forgets the standard error and the count of input so far, which belong to earlier events.
  void begin_event();

  // Whether the child has read any input since begin_event().
  [[nodiscard]] bool took_input() const { return written_ > unread(); }

  [[nodiscard]] bool ended() const { return ending_.has_value(); }
  [[nodiscard]] bool succeeded() const { return ending_ && ending_->empty(); }

  // For messages: how the child ended, and the end of its standard error.
  [[nodiscard]] std::string describe_exit() const;
  [[nodiscard]] std::string stderr_tail() const;

 private:
  struct Activity {
    bool printed;
    bool exited;
  };

  // Serves each pipe that is ready, once.
  Activity poll(std::string_view& input, Duration max_wait);
  void write(std::string_view& input);
  void read_output();
  void read_errors();
  [[nodiscard]] int unread() const;
  [[nodiscard]] bool has_exited() const;
  void kill() const;
  void await_helpers(const std::stop_token& stop);
  void collect_exit();

  const Children::Options& options_;
  const OrphanReaper::Entry entry_;
  ChildMeter meter_;
  pid_t id_ = 0;
  std::optional<InputWatch> input_watch_;

  // Each is closed once it is of no more use.
  std::optional<Descriptor> input_pipe_;
  std::optional<Descriptor> output_pipe_;
  std::optional<Descriptor> error_pipe_;
  std::optional<Descriptor> pidfd_;

  std::string output_;
  bool has_line_ = false;
  bool quick_ = false;                 // The last wait was shorter than a sleep is worth.
  std::int64_t written_ = 0;           // Bytes of input written since begin_event().
  std::string errors_;                 // Only the end is kept.
  std::optional<std::string> ending_;  // How the child ended. Empty for success.
};

}  // namespace seda::builtin
