#include "seda/builtin/children.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "persistent_child.hpp"
#include "seda/scheduler/time/sleep.hpp"
#include "seda/stages/detail/backoff.hpp"
#include "seda/stages/errors.hpp"

namespace seda::builtin {
namespace {

using namespace std::chrono_literals;

constexpr Duration max_shortage_wait = 10s;
constexpr Duration max_exit_wait = 10s;
constexpr Duration between_tries = 10ms;
constexpr Retry after_failures{.backoff = 10ms, .max_backoff = 160ms};

bool is_shortage(const std::system_error& error) {
  return error.code() == std::errc::resource_unavailable_try_again ||
         error.code() == std::errc::too_many_files_open ||
         error.code() == std::errc::too_many_files_open_in_system;
}

// Retries `start` while processes or descriptors are short. Other children will end or become idle,
// so a shortage is no fault of the event.
template <class Start>
auto despite_shortage(Start start, const std::stop_token& stop) {
  for (const TimePoint deadline = after(max_shortage_wait);;) {
    try {
      return start();
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::argument_list_too_long) {
        throw PermanentError{error.what()};
      }
      if (!is_shortage(error)) {
        throw;
      }
      if (Clock::now() > deadline || !scheduler::sleep_until(after(between_tries), stop)) {
        throw std::runtime_error{std::string{error.what()} + "; see `ulimit -n` and `ulimit -u`"};
      }
    }
  }
}

}  // namespace

// One for each thread that has called ask(). When the thread ends, a surplus idle child is shut
// down, so that children retire with workers.
class Children::Caller {
 public:
  explicit Caller(Children& children) : children_{children.weak_from_this()} {
    const std::scoped_lock lock{children.mutex_};
    ++children.callers_;
  }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;

  ~Caller() {
    const auto children = children_.lock();
    if (!children) {
      return;
    }
    std::vector<std::unique_ptr<PersistentChild>> leaving;
    std::unique_lock lock{children->mutex_};
    if (auto& idle = children->idle_;
        idle.size() > std::max<std::size_t>(--children->callers_, 1)) {
      leaving.push_back(std::move(idle.front()));
      idle.erase(idle.begin());
    }
    lock.unlock();
    children->shut_down(std::move(leaving), {});
  }

 private:
  std::weak_ptr<Children> children_;
};

Children::Children(Options options)
    : options_{std::move(options)}, reaper_{std::make_unique<OrphanReaper>()} {}

Children::~Children() = default;

std::string Children::run(const std::vector<std::string>& arguments, std::string_view input,
                          const std::stop_token& stop) {
  const auto child = despite_shortage(
      [&] { return std::make_unique<Child>(options_, arguments, *reaper_); }, stop);
  child->serve(input, {.stop = stop});
  if (!child->succeeded()) {
    throw std::runtime_error{child->describe_exit()};
  }
  return std::move(child->output());
}

std::unique_ptr<PersistentChild> Children::borrow(Numbered* numbered, const std::stop_token& stop) {
  thread_local std::map<const Children*, Caller> callers;
  callers.try_emplace(this, *this);
  const auto find_or_start = [this, numbered] {
    std::unique_lock lock{mutex_};
    if (numbered != nullptr && numbered->child) {
      return std::move(numbered->child);
    }
    if (!idle_.empty()) {
      auto persistent = std::move(idle_.back());
      idle_.pop_back();
      return persistent;
    }
    lock.unlock();
    return std::make_unique<PersistentChild>(options_, *reaper_);
  };
  return despite_shortage(find_or_start, stop);
}

std::string Children::ask(std::string_view line, const std::stop_token& stop, const Warn& warn,
                          std::optional<std::size_t> number, Duration timeout) {
  Numbered* numbered = nullptr;
  if (number) {
    const std::scoped_lock lock{mutex_};
    numbered = &numbered_[*number];
  }
  const auto call_lock =
      numbered != nullptr ? std::unique_lock{numbered->call_mutex} : std::unique_lock<std::mutex>{};
  while (true) {
    auto persistent = borrow(numbered, stop);
    std::optional<std::string> answer;
    try {
      answer = persistent->ask(line, {stop, warn, timeout});
    } catch (...) {
      std::unique_lock lock{mutex_};
      losses_ += persistent->has_answered() ? 1U : 0U;
      lock.unlock();
      persistent.reset();
      back_off(stop);
      throw;
    }
    const std::scoped_lock lock{mutex_};
    out_of_step_ = out_of_step_ || persistent->out_of_step();
    if (answer && !stop.stop_requested()) {
      failures_ = 0;
      (numbered != nullptr ? numbered->child : idle_.emplace_back()) = std::move(persistent);
    } else {
      ++losses_;
    }
    if (answer) {
      return std::move(*answer);
    }
  }
}

// The event that failed does the waiting, so that the wait counts against no other event's timeout.
void Children::back_off(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  const unsigned before = failures_++;
  lock.unlock();
  if (before > 0) {
    scheduler::sleep_until(after(detail::backoff(after_failures, before)), stop);
  }
}

void Children::shut_down(std::vector<std::unique_ptr<PersistentChild>> leaving,
                         const std::stop_token& stop) {
  std::ranges::for_each(leaving, &PersistentChild::end_input);
  const TimePoint until = after(max_exit_wait);
  for (const auto& persistent : leaving) {
    persistent->await_exit(stop, until);
    const std::scoped_lock lock{mutex_};
    out_of_step_ = out_of_step_ || persistent->out_of_step();
  }
}

void Children::dismiss(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  auto leaving = std::exchange(idle_, {});
  for (auto& [number, numbered] : numbered_) {
    if (numbered.child) {
      leaving.push_back(std::move(numbered.child));
    }
  }
  lock.unlock();
  shut_down(std::move(leaving), stop);
  lock.lock();
  if (out_of_step_) {
    throw std::runtime_error{
        "a child printed more lines than it was given, so results may belong to other events"};
  }
}

std::size_t Children::losses() {
  const std::scoped_lock lock{mutex_};
  return losses_;
}

}  // namespace seda::builtin
