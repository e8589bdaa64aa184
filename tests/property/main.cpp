// Draws random graphs, faults, resizes and stops, runs them, and checks what seda promises.
//
// Each runs in a process of its own, so that a crash, a hang or a sanitizer's finding is also
// reported with its seed. A seed fixes the plan, but not how the threads interleave.

#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <map>
#include <system_error>

#include "checks.hpp"
#include "expect.hpp"
#include "support/scarcity.hpp"

namespace property {
namespace {

constexpr unsigned seconds_until_hung = 40;

void run_and_check(const Plan& plan) {
  expect(plan.has_membarrier || test::forbid_membarrier(), "the test", "cannot forbid membarrier");
  Ledger ledger{plan};
  const Trial trial = run_trial(ledger);
  expect(ledger.events_alive() == 0, "the pipeline", "it leaked {} events", ledger.events_alive());
  const std::vector<const Entry*> entries = ledger.entries();
  for (const Node& node : plan.nodes) {
    const Evidence evidence{
        plan, trial, entries, node, trial.report.stages[node.index], ledger.calls(node)};
    check_accounts(evidence);
    check_receipts(evidence);
    check_ending(evidence);
    if (node.role == Role::stage) {
      check_bounds(evidence);
      check_order(evidence);
    }
  }
}

class Children {
 public:
  // True in the child.
  bool start(std::uint64_t seed) {
    const pid_t child = ::fork();
    if (child < 0) {
      throw std::system_error{errno, std::system_category(), "fork"};
    }
    seeds_[child] = seed;
    return child == 0;
  }

  void wait_until_at_most(std::size_t count) {
    while (seeds_.size() > count) {
      int status = 0;
      const std::uint64_t seed = seeds_.extract(::wait(&status)).mapped();
      if (status != 0) {
        ++failures_;
        const bool hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
        std::println(stderr, "Seed {} {} (wait status {}):\n{}", seed, hung ? "hung" : "failed",
                     status, describe(draw_plan(seed)));
      }
    }
  }

  [[nodiscard]] std::size_t failures() const { return failures_; }

 private:
  std::map<pid_t, std::uint64_t> seeds_;
  std::size_t failures_ = 0;
};

int run_seeds(std::uint64_t first, std::uint64_t last, std::size_t repeats) {
  constexpr std::size_t at_once = 12;  // They mostly sleep.
  constexpr std::size_t enough_failures = 10;
  Children children;
  std::size_t runs = 0;
  for (; runs < (last - first + 1) * repeats && children.failures() < enough_failures; ++runs) {
    if (const std::uint64_t seed = first + (runs / repeats); children.start(seed)) {
      ::alarm(seconds_until_hung);
      run_and_check(draw_plan(seed));
      return EXIT_SUCCESS;
    }
    children.wait_until_at_most(at_once - 1);
  }
  children.wait_until_at_most(0);
  std::println("{} of {} runs failed", children.failures(), runs);
  return children.failures() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace property

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 2 || words.size() > 3 || std::stoull(words[0]) > std::stoull(words[1])) {
    throw std::invalid_argument{"usage: test_property FIRST_SEED LAST_SEED [RUNS_OF_EACH]"};
  }
  return property::run_seeds(std::stoull(words[0]), std::stoull(words[1]),
                             words.size() > 2 ? std::stoull(words[2]) : 1);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
