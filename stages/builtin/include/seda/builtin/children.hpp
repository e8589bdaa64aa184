#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "seda/stages/options.hpp"

namespace seda::builtin {

class Child;
class OrphanReaper;
class PersistentChild;

// Starts and ends the child processes of one stage. Thread-safe. Make it with std::make_shared.
//
// A child's whole process group is killed when the call's stop token fires, when the child ends, or
// when this process ends. Each failure is a std::exception that says how the child ended.
class Children : public std::enable_shared_from_this<Children> {
 public:
  static constexpr std::size_t usual_max_output = std::size_t{16} << 20;

  using Warn = std::function<void(std::string_view)>;

  struct Options {
    std::string program;  // A path.
    std::optional<std::size_t> memory_limit{};
    std::size_t max_output = usual_max_output;

    // Lines go in on descriptor 3 and come out on 4, which leaves standard output to the program.
    bool side_channel = false;

    // For ask().
    std::vector<std::string> arguments{};
    std::string greeting{};  // Sent before a child's first line.
  };

  // The defaults for a stage whose workers each have a process.
  static StageOptions stage_options() { return {.workers = {1, 64}, .queue = {.capacity = 256}}; }

  explicit Children(Options options);
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  ~Children();

  // Runs a child to its end, and returns what it printed.
  std::string run(const std::vector<std::string>& arguments, std::string_view input,
                  const std::stop_token& stop);

  // Sends a line to a persistent child, and returns its answer. Each has one line feed, at its end.
  // There are as many children as concurrent calls, and they exit as the calling threads end.
  // `warn`, if given, gets a hint when a child delays the call in a way that its author can fix.
  // `timeout` says when `stop` will fire, so that optional waits can be kept shorter.
  //
  // Calls with the same `number` go to one child, which stays until dismiss().
  std::string ask(std::string_view line, const std::stop_token& stop, const Warn& warn = {},
                  std::optional<std::size_t> number = {}, Duration timeout = no_timeout);

  // Closes the input of the persistent children, and waits for them to exit. Throws if any child
  // has printed more lines than it was asked for.
  void dismiss(const std::stop_token& stop);

  // How many persistent children were lost after their first answer, and their state with them.
  [[nodiscard]] std::size_t losses();

 private:
  class Caller;

  struct Numbered {
    std::mutex call_mutex;                   // Held for the whole of a call.
    std::unique_ptr<PersistentChild> child;  // Null during a call. Guarded by `mutex_`.
  };

  std::unique_ptr<PersistentChild> borrow(Numbered* numbered, const std::stop_token& stop);
  void back_off(const std::stop_token& stop);
  void shut_down(std::vector<std::unique_ptr<PersistentChild>> leaving,
                 const std::stop_token& stop);

  const Options options_;
  const std::unique_ptr<OrphanReaper> reaper_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<PersistentChild>>
      idle_;  // A stack: the last child to return is reused first.
  std::map<std::size_t, Numbered> numbered_;
  std::size_t callers_ = 0;  // The living threads that have called ask().
  std::size_t losses_ = 0;
  unsigned failures_ = 0;  // Consecutive failed calls, for the back-off.
  bool out_of_step_ = false;
};

}  // namespace seda::builtin
