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

// One child process, with pipes to it. Its process group ends with it. Not thread-safe.
//
// All the pipes are served at once, so no amount of input or output can deadlock.
class Child {
 public:
  struct Wait {
    bool for_line = false;   // Else its input is closed, and the wait is for its end.
    std::stop_token stop{};  // Kills it.
    TimePoint until = never;
  };

  // Throws std::system_error.
  Child(const Children::Options& options, std::span<const std::string> arguments,
        OrphanReaper& reaper);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Shortens `input` as the child takes it, and adds what it prints to output(). False if the time
  // ran out. Throws if the output is beyond its limit.
  bool serve(std::string_view& input, const Wait& wait);

  // Serves its output until it waits for input. `busy` if it ends or `patience` runs out first.
  InputWatch::Sight await_reading(InputWatch::Others others, Duration patience,
                                  const std::stop_token& stop);

  // For a child that cannot be seen to wait. Serves its output until it has neither printed nor
  // computed for a while, or has ended, or `patience` runs out.
  void await_calm(Duration patience, const std::stop_token& stop);

  // Takes in what it has done since, without waiting.
  void catch_up();

  std::string& output() { return output_; }
  void end_input();

  // What it has said and read so far belongs to earlier events.
  void begin_event();

  // Whether it has read any input since begin_event().
  [[nodiscard]] bool took_input() const { return taken_ > unread(); }

  [[nodiscard]] bool ended() const { return ending_.has_value(); }
  [[nodiscard]] bool succeeded() const { return ending_ && ending_->empty(); }

  // How it ended, with the end of its standard error.
  [[nodiscard]] std::string obituary() const;
  [[nodiscard]] std::string last_words() const;

 private:
  struct Activity {
    bool printed;
    bool exited;
  };

  // Serves each pipe that is ready, once.
  Activity poll(std::string_view& input, Duration patience);
  void write(std::string_view& input);
  void read_output();
  void read_errors();
  [[nodiscard]] int unread() const;
  [[nodiscard]] bool has_exited() const;
  void kill() const;
  void await_helpers(const std::stop_token& stop);
  void bury();

  const Children::Options& options_;
  const OrphanReaper::Entry entry_;
  ChildMeter meter_;
  pid_t id_ = 0;
  std::optional<InputWatch> input_watch_;

  // Each is closed once it is of no more use.
  std::optional<Descriptor> input_pipe_;
  std::optional<Descriptor> output_pipe_;
  std::optional<Descriptor> error_pipe_;
  std::optional<Descriptor> exit_signal_;

  std::string output_;
  bool has_line_ = false;
  bool quick_ = false;                 // Its last answer came sooner than a sleep is worth.
  std::int64_t taken_ = 0;             // Bytes of input.
  std::string errors_;                 // Only the end is kept.
  std::optional<std::string> ending_;  // Empty for success.
};

}  // namespace seda::builtin
