// The whole `seda` command, with one more stage type.

#include <seda/cli/cli.hpp>

int main(int argc, char** argv) {
  namespace config = seda::config;

  config::Registry registry;
  registry.add(config::stage_type(
      "count_bytes", "Adds the length of the message.", config::Concurrency::parallel,
      {{"into", config::kind::text(), "length", "The field to set."}},
      [](const config::Settings& settings) {
        return [into = settings.get<std::string>("into")](seda::Record& record, auto& emit) {
          record.set(into, std::ssize(record.at("message").text()));
          emit(std::move(record));
        };
      }));
  return seda::cli::main(argc, argv, registry);
}
