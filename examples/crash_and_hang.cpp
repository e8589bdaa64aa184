// A parser that cannot be trusted, run in child processes. A crash or a hang costs one event.

#include <cstdlib>
#include <iostream>
#include <seda/config/isolate.hpp>
#include <seda/seda.hpp>

namespace {

using namespace std::chrono_literals;
using seda::Record;
namespace config = seda::config;

Record parse_badly(const Record& document) {
  const std::string_view text = document.at("message").text();
  if (text == "crash") {
    std::cerr << "the heap is corrupt\n";
    std::abort();
  }
  for (volatile bool spinning = text == "hang"; spinning;) {
  }
  return document;
}

}  // namespace

int main(int argc, char** argv) {
  config::Registry registry;
  registry.add(config::stage_type("parser", "Parses a document.", config::Concurrency::parallel, {},
                                  [](const config::Settings&) { return parse_badly; }));
  seda::child_main(argc, argv, registry);

  seda::Graph graph;
  const auto documents = graph.input<Record>("documents");
  const auto parsed = graph.stage<Record>("parse", documents, seda::ordered,
                                          seda::Isolated{{.type = "parser"}}, {.timeout = 2s});
  graph.sink("print", seda::merge(parsed, parsed.failed()), seda::serial,
             [](const Record& record) { std::cout << record.to_json() << '\n'; });

  seda::Pipeline pipeline{std::move(graph)};
  for (const char* text : {"first", "crash", "hang", "last"}) {
    Record document;
    document.set("message", text);
    documents.send(std::move(document));
  }
  return pipeline.stop().ok() ? 0 : 1;
}
