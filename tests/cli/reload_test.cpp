#include <csignal>
#include <format>

#include "support/files.hpp"
#include "support/pipelines.hpp"

namespace test {

TEST_CASE("SIGHUP tunes a run under load, and a faulty or different file changes nothing") {
  const Sandbox sandbox;
  const auto write_file = [&](std::string_view options) {
    sandbox.write("p.yaml", std::format(R"(stages:
  numbers: {{type: generate, count: 20000}}
  work: {{type: simulate, inputs: [numbers], {}}}
  out: {{type: write, inputs: [work], path: out}}
)",
                                        options));
  };
  write_file("rate: 50/s");
  const Script run{"exec seda run --quiet --report report p.yaml"};
  wait_until([] { return !read_file("out").empty(); });
  const auto reload = [&](std::string_view options, std::string_view answer) {
    write_file(options);
    run.signal(SIGHUP);
    wait_until([&] { return contains(read_file("stderr"), answer); });
  };
  reload("rate: fast", "not reloaded, and the run goes on as it was:\np.yaml:3:51: rate");
  reload("sleep: 1ms", "p.yaml:3:45: stage 'work': 'sleep' has changed");
  CHECK(lines_in("out") < 10'000);
  reload("workers: 3, timeout: 1h", "reloaded; tuned work");

  CHECK(run.wait().status == 0);
  CHECK_CONTAINS(read_file("report"), R"("workers_peak":3)");
  std::string expected;
  for (const int number : range(1, 20'000)) {
    expected += std::format("{{\"seq\":{},\"message\":\"\"}}\n", number);
  }
  CHECK((read_file("out") == expected));
}

}  // namespace test
