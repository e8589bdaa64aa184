#pragma once

#include <functional>
#include <future>
#include <system_error>
#include <thread>
#include <vector>

#include "seda/scheduler/clock.hpp"
#include "seda/scheduler/thread.hpp"

namespace seda::detail {

// Runs the user's callbacks for the supervisor, which must keep its deadlines even if they block.
// Not thread-safe.
class Errands {
 public:
  // Waits for the errand, but no longer than `patience`.
  void run(const std::function<void()>& errand, Duration patience = {}) {
    const auto done = std::make_shared<std::promise<void>>();
    try {
      std::thread& thread = threads_.emplace_back();
      thread = scheduler::start_thread("seda-errand", [errand, done] {
        errand();
        done->set_value();
      });
      done->get_future().wait_for(patience);
    } catch (const std::system_error&) {
      errand();
    }
  }

  void join() {
    for (std::thread& thread : threads_) {
      if (thread.joinable()) {
        thread.join();
      }
    }
  }

 private:
  std::vector<std::thread> threads_;
};

}  // namespace seda::detail
