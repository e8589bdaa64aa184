#include "yaml.hpp"

#include <format>

#include "files.hpp"
#include "pipelines.hpp"
#include "seda/config/pipeline_file.hpp"

namespace test {

Conversion convert(const std::string& input, const std::vector<std::string>& stages,
                   const std::string& read_options) {
  const Sandbox sandbox;
  sandbox.write("in", input);
  std::string yaml = std::format("stages:\n  s0: {{type: read, path: in, {}}}\n", read_options);
  std::string failed = "s0.failed";
  for (std::size_t i = 0; i < stages.size(); ++i) {
    yaml += std::format("  s{}: {{inputs: [s{}], {}}}\n", i + 1, i, stages[i]);
    failed += std::format(", s{}.failed", i + 1);
  }
  yaml += std::format("  out: {{type: write, inputs: [s{}], path: out}}\n", stages.size());
  yaml += std::format("  failed: {{type: write, inputs: [{}], path: failed}}\n", failed);
  seda::Report report = run(seda::config::PipelineFile::parse(yaml, "test.yaml").build());
  return {read_file("out"), read_file("failed"), std::move(report)};
}

}  // namespace test
