#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "seda/config/pipeline_file.hpp"
#include "seda/scheduler/fence.hpp"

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

// Makes this process's membarrier calls fail, as in a strict container.
bool forbid_membarrier() {
  std::array<sock_filter, 4> filter{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                     {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_membarrier},
                                     {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | ENOSYS},
                                     {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog program{filter.size(), filter.data()};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0 &&
         !seda::scheduler::fences_available();
}

}  // namespace

REGISTER_LISTENER("watchdog", 1, Watchdog);

int main(int argc, char** argv) {
  if (seda::config::process_environment("SEDA_TEST_NO_MEMBARRIER") && !forbid_membarrier()) {
    std::perror("cannot forbid membarrier");
    return 1;
  }
  return doctest::Context{argc, argv}.run();
}
