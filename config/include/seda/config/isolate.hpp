#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "seda/builtin/child_keys.hpp"
#include "seda/builtin/children.hpp"
#include "seda/config/registry.hpp"

namespace seda {

// Call this first in `main` of a program that isolates stages. In a child that seda has started, it
// serves one of the registry's types and never returns. Otherwise it returns at once.
// seda::cli::main calls it.
void child_main(int argc, const char* const* argv, const config::Registry& registry);

// Runs a registered stage type in children of this same program, so that a crash, a leak or an
// endless loop costs only one event. For `graph.stage<Record>`. Copies share their children.
//
// Each busy worker has a child, with a handler of its own. A handler with a `flush` has only one
// child.
class Isolated {
 public:
  struct Options {
    std::string type;
    std::string settings = "{}";  // The type's options, as a YAML mapping.
    std::optional<std::size_t> memory_limit{};
    std::optional<builtin::ChildKeys> keys{};  // Keeps each key with one child.
  };

  // Each constructor starts a first child, and throws std::runtime_error if the child cannot make
  // the handler.
  explicit Isolated(const Options& options);
  Isolated(const std::string& type, const config::Node& settings,
           std::optional<std::size_t> memory_limit, std::optional<builtin::ChildKeys> keys = {});

  void operator()(const Record& record, Emit<Record>& emit, const std::stop_token& stop) const;
  void flush(Emit<Record>& emit, const std::stop_token& stop) const;

  [[nodiscard]] const std::vector<std::string>& outputs() const { return outputs_; }
  [[nodiscard]] bool has_flush() const { return call_mutex_ != nullptr; }

 private:
  [[nodiscard]] std::string ask(const std::string& request, const std::stop_token& stop,
                                std::optional<std::size_t> child = {}) const;

  std::optional<builtin::ChildKeys> keys_;
  std::shared_ptr<builtin::Children> children_;
  // Set only for a handler with a flush. One call at a time means that there is only one child.
  std::shared_ptr<std::mutex> call_mutex_;
  std::vector<std::string> outputs_;
};

}  // namespace seda
