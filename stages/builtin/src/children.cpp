#include "seda/builtin/children.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "child.hpp"
#include "seda/scheduler/sleep.hpp"

namespace seda::builtin {
namespace {

using namespace std::chrono_literals;

constexpr Duration patience_with_the_system = 10s;
constexpr Duration patience_with_a_first_answer = 3s;
constexpr Duration time_to_leave = 1s;
constexpr Duration first_backoff = 10ms;
constexpr int most_doublings = 5;

constexpr std::string_view buffering_hint =
    "the child has not answered its first line; it probably buffers its output, so make it flush "
    "after each line, as with `stdbuf -oL`, `sed -u` or `python3 -u`";

bool is_shortage(const std::system_error& error) {
  return error.code() == std::errc::resource_unavailable_try_again ||
         error.code() == std::errc::too_many_files_open ||
         error.code() == std::errc::too_many_files_open_in_system;
}

}  // namespace

Children::Children(Options options)
    : options_{std::move(options)}, keeper_{std::make_unique<Keeper>()} {}

Children::~Children() = default;

// Other children will end, so a shortage of processes or descriptors is no fault of the event.
std::unique_ptr<Child> Children::start(const std::vector<std::string>& arguments,
                                       const std::stop_token& stop) {
  for (const TimePoint deadline = after(patience_with_the_system);;) {
    try {
      return std::make_unique<Child>(options_, arguments, *keeper_);
    } catch (const std::system_error& error) {
      if (!is_shortage(error) || Clock::now() > deadline ||
          !scheduler::sleep_until(after(first_backoff), stop)) {
        throw;
      }
    }
  }
}

std::string Children::run(const std::vector<std::string>& arguments, std::string_view input,
                          const std::stop_token& stop) {
  const auto child = start(arguments, stop);
  child->serve(input, {.stop = stop});
  if (!child->succeeded()) {
    throw std::runtime_error{child->obituary()};
  }
  return std::move(child->output());
}

Resident& Children::resident() {
  thread_local std::map<const Children*, Resident> residents;
  const auto found = residents.find(this);
  return (found != residents.end() ? found : residents.emplace(this, shared_from_this()).first)
      ->second;
}

Resident::Resident(std::shared_ptr<Children> children) : children_{std::move(children)} {}

Resident::~Resident() {
  try {
    if (std::string_view nothing; child_ && !child_->ended()) {
      child_->serve(nothing, {.until = after(time_to_leave)});
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is killed instead.
  }
}

std::string Resident::ask(std::string_view line, const std::stop_token& stop,
                          const std::function<void(std::string_view)>& warn) {
  try {
    std::string answer = exchange(line, stop, warn);
    has_answered_ = true;
    failures_ = 0;
    return answer;
  } catch (...) {
    child_.reset();
    back_off(stop);
    throw;
  }
}

// The event that failed takes the wait, so that it counts against no other's timeout.
void Resident::back_off(const std::stop_token& stop) {
  if (failures_ > 0) {
    scheduler::sleep_until(after(first_backoff * (1 << (failures_ - 1))), stop);
  }
  failures_ = std::min(failures_ + 1, most_doublings + 1);
}

std::string Resident::exchange(std::string_view line, const std::stop_token& stop,
                               const std::function<void(std::string_view)>& warn) {
  if (child_ && !child_->ended()) {
    child_->catch_up();
  }
  if (child_ && !child_->output().empty()) {
    throw std::runtime_error{"the child answered the line before this one with more than one line"};
  }
  std::string greeted;
  if (!child_ || child_->ended()) {
    child_ = children_->start(children_->options_.arguments, stop);
    has_answered_ = false;
    line = greeted = children_->options_.greeting + std::string{line};
  }
  child_->forget_errors();
  const bool suspect = warn && !has_answered_;
  if (!child_->serve(line, {true, stop, suspect ? after(patience_with_a_first_answer) : never})) {
    warn(buffering_hint);
    child_->serve(line, {true, stop});
  }
  std::string answer = std::exchange(child_->output(), {});
  const std::size_t end = answer.find('\n');
  if (end == std::string::npos) {
    throw std::runtime_error{suspect && stop.stop_requested()
                                 ? std::string{buffering_hint} + child_->last_words()
                                 : child_->obituary()};
  }
  if (end + 1 != answer.size()) {
    throw std::runtime_error{"the child answered with more than one line"};
  }
  if (stop.stop_requested()) {
    child_.reset();  // It has been killed, just after its answer.
  }
  return answer;
}

}  // namespace seda::builtin
