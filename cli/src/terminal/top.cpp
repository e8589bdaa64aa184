#include "top.hpp"

#include <unistd.h>

#include <charconv>
#include <format>
#include <thread>

#include "console.hpp"
#include "screen.hpp"
#include "seda/builtin/record.hpp"
#include "seda/monitor/client.hpp"
#include "seda/stages/text.hpp"
#include "table.hpp"

namespace seda::cli {
namespace {

std::string page(const monitor::Address& address, std::string_view path) {
  monitor::Response response = monitor::fetch(address, path);
  if (response.status != 200) {
    throw std::runtime_error{
        std::format("{} answered {} with status {}", address.text(), path, response.status)};
  }
  return std::move(response.body);
}

Record object(const Record& parent, std::string_view key) {
  return Record::from_json(parent.at(key).text());
}

std::string text(const Record& parent, std::string_view key) {
  return printable(parent.at(key).text());
}

double number(const Record& parent, std::string_view key) {
  const std::string_view spelling = parent.at(key).text();
  double value = 0;
  std::from_chars(spelling.begin(), spelling.end(), value);
  return value;
}

std::string milliseconds(double seconds) {
  return seconds > 0 ? std::format("{:.{}f}", 1000 * seconds, seconds < 0.01 ? 2 : 0) : "-";
}

Row row_for(std::string name, const Record& stage) {
  const Record recent = object(stage, "recent");
  const Record time = object(recent, "time_s");
  const auto workers_in = [&](std::string_view state) {
    return std::format("{:.1f}", number(time, state) / std::max(number(recent, "seconds"), 1e-3));
  };
  return {
      std::move(name),
      std::format("{:.0f}", number(recent, "completed_per_s")),
      text(stage, "failed"),
      text(stage, "dropped"),
      number(stage, "capacity") > 0 ? text(stage, "queued") + '/' + text(stage, "capacity") : "-",
      text(stage, "workers"),
      workers_in("on_cpu"),
      workers_in("awaiting_cpu"),
      workers_in("blocked"),
      workers_in("downstream"),
      milliseconds(number(recent, "wait_p99_s")),
      text(stage, "verdict")};
}

// The diagnosis comes first, since a small screen shows only the top.
std::string status_table(const Record& status) {
  std::vector<Row> rows{{"stage", "done/s", "failed", "dropped", "queue", "workers", "on_cpu",
                         "awaiting_cpu", "blocked", "downstream", "wait_p99_ms", "verdict"}};
  std::string diagnosis = "No stage holds the others back.\n";
  const Record stages = object(status, "stages");
  for (const auto& [name, json] : stages) {
    const Record stage = Record::from_json(json.text());
    const bool bottleneck = status.at("bottleneck") == Value::string(name);
    rows.push_back(row_for(printable(name), stage));
    if (bottleneck) {
      rows.back().back() += " <- bottleneck";
      diagnosis = std::format("The bottleneck is {}.\n{}\n{}\n", printable(name),
                              text(stage, "finding"), text(stage, "advice"));
    }
  }
  return std::format("Up {:.0f} s, and {}. {}\n{}", number(status, "elapsed_s"),
                     text(status, "state"), diagnosis, align(rows));
}

std::string current_table(const monitor::Address& address) try {
  return status_table(Record::from_json(page(address, "/status")));
} catch (const std::logic_error& error) {
  throw std::runtime_error{
      std::format("{} is not a seda pipeline: {}", address.text(), error.what())};
}

}  // namespace

void top(const monitor::Address& address) {
  Screen screen{STDOUT_FILENO};
  if (!screen.is_interactive()) {
    print(current_table(address));
    return;
  }
  screen.show_table(current_table(address));
  try {
    while (true) {
      std::this_thread::sleep_for(std::chrono::seconds{1});
      screen.show_table(current_table(address));
    }
  } catch (const std::runtime_error& error) {
    print(std::format("The pipeline has gone: {}\n", printable(error.what())));
  }
}

void stacks(const monitor::Address& address) { print(printable(page(address, "/stacks"), "\n")); }

}  // namespace seda::cli
