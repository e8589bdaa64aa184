#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "scarcity.hpp"
#include "seda/config/pipeline_file.hpp"

namespace {

// Turns a hang into a failure. doctest answers the abort by naming the test.
class Watchdog : public doctest::IReporter {
 public:
  explicit Watchdog(const doctest::ContextOptions&) {
    std::signal(SIGALRM, [](int) { std::abort(); });
  }

  void test_case_start(const doctest::TestCaseData&) override { ::alarm(120); }
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_end(const doctest::CurrentTestCaseStats&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}
  void report_query(const doctest::QueryData&) override {}
};

}  // namespace

REGISTER_LISTENER("watchdog", 1, Watchdog);

int main(int argc, char** argv) {
  if (seda::config::process_environment("SEDA_TEST_NO_MEMBARRIER") && !test::forbid_membarrier()) {
    std::perror("cannot forbid membarrier");
    return 1;
  }
  return doctest::Context{argc, argv}.run();
}
