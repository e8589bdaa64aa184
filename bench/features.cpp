#include "features.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <format>
#include <fstream>
#include <print>
#include <seda/seda.hpp>
#include <sstream>

#include "harness.hpp"
#include "seda/builtin/field_path.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;

// Works in a folder of its own for as long as it lives.
class Scratch {
 public:
  Scratch() {
    verify(::mkdtemp(path_.data()) != nullptr, "there is a temporary folder");
    fs::current_path(path_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::current_path(before_, ignored);
    fs::remove_all(path_, ignored);
  }

 private:
  const fs::path before_ = fs::current_path();
  std::string path_ = fs::temp_directory_path() / "seda-bench-XXXXXX";
};

std::string contents_of(const fs::path& file) {
  return (std::ostringstream{} << std::ifstream{file}.rdbuf()).str();
}

void write_input(const Load& load) {
  std::ofstream file{"input"};
  for (std::uint64_t id = 0; id < load.events; ++id) {
    file << std::format(R"({{"id":{},"status":{},"user":{{"name":"u{}"}},"note":"{}"}})", id,
                        200 + (id * 7919 % 300), id % 997, load.note)
         << '\n';
  }
}

void write_pipeline_file(const Feature& feature, const Load& load) {
  std::string yaml = "stages:\n" + feature.yaml;
  boost::replace_all(yaml, "${COUNT}", std::to_string(load.events));
  boost::replace_all(yaml, "${NOTE}", load.note);
  std::ofstream{"pipeline.yaml"} << yaml;
}

// Each of these two returns how many events the last stage completed.
std::uint64_t run_in_process(const Feature& feature, const Load& load) {
  seda::Graph graph;
  feature.build(graph, load);
  return seda::Pipeline{std::move(graph), quiet()}.wait().stage("last").completed;
}

std::uint64_t run_command() {
  std::array<std::string, 5> words{SEDA_COMMAND, "run", "--quiet", "--report=report",
                                   "pipeline.yaml"};
  std::array<char*, words.size() + 1> arguments{};
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  int status = 0;
  verify(::posix_spawn(&child, SEDA_COMMAND, nullptr, nullptr, arguments.data(), environ) == 0 &&
             ::waitpid(child, &status, 0) == child && status == 0,
         "the command succeeds");
  const auto report = seda::Record::from_json(contents_of("report"));
  seda::Record scratch;
  return std::stoull(
      std::string{seda::builtin::FieldPath{"stages.last.completed"}.at(report, scratch).text()});
}

// In milliseconds: from C++, and through the command.
std::vector<double> time_both_ways(const Feature& feature, const Load& load) {
  write_input(load);
  write_pipeline_file(feature, load);
  std::optional<std::string> first_output;
  const auto timed = [&](const std::function<std::uint64_t()>& run) {
    std::uint64_t completed = 0;
    const double seconds = seconds_of([&] { completed = run(); });
    verify(completed == load.events, feature.name + " completes every event");
    const std::string output = contents_of("output");
    verify(output == (first_output ? *first_output : first_output.emplace(output)),
           feature.name + " always writes the same");
    for (const char* leftover : {"output", "report", "checkpoint"}) {
      fs::remove(leftover);
    }
    return seconds * 1e3;
  };
  return race({{"C++", [&] { return timed([&] { return run_in_process(feature, load); }); }},
               {"YAML", [&] { return timed(run_command); }}});
}

}  // namespace

void time_features(const std::vector<Feature>& features) {
  const Scratch scratch;
  const std::array loads{Load{1000, std::string(40, 'n')}, Load{500'000, std::string(40, 'n')},
                         Load{2500, std::string(20'000, 'n')}};
  std::println("  {:<42}{:>18}{:>18}{:>18}", "milliseconds, C++ and YAML", "1,000 x 100 B",
               "500,000 x 100 B", "2,500 x 20 KB");
  for (const Feature& feature : features) {
    std::print("  {:<42}", feature.thinning == 1
                               ? feature.name
                               : std::format("{} (1/{} of them)", feature.name, feature.thinning));
    for (Load load : loads) {
      load.events /= feature.thinning;
      for (const double time : time_both_ways(feature, load)) {
        std::print("{:>9.1f}", time);
      }
    }
    std::println("");
    std::fflush(stdout);
  }
}

}  // namespace bench
