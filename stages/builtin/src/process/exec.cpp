#include "seda/builtin/exec.hpp"

#include <stdexcept>

#include "seda/builtin/encoding.hpp"
#include "seda/stages/errors.hpp"

namespace seda::builtin {

Command Exec::check(const Options& options) {
  Command command{options.command};
  if (options.mode == Mode::persistent && command.has_fields()) {
    throw std::invalid_argument{
        "a persistent child serves many events, so its arguments can hold no field"};
  }
  return command;
}

Exec::Exec(const Options& options)
    : command_{check(options)},
      mode_{options.mode},
      format_{options.format},
      keys_{options.keys},
      children_{std::make_shared<Children>(Children::Options{
          .program = command_.locate(),
          .memory_limit = options.memory_limit,
          .max_output = options.max_output,
          .arguments = mode_ == Mode::persistent ? command_.render({}) : options.command})} {}

std::string Exec::input_for(const Record& record) const {
  if (format_ == Format::json) {
    return record.to_json() + '\n';
  }
  const auto message = record.find("message");
  if (!message) {
    return mode_ == Mode::per_event ? "" : throw PermanentError{"the field 'message' is missing"};
  }
  if (mode_ == Mode::persistent && message->text().contains('\n')) {
    throw PermanentError{
        "the message has several lines; a persistent child needs `format: json` for it"};
  }
  return std::string{message->text()} + '\n';
}

std::string Exec::print(const Record& record, Emit<Record>& emit,
                        const std::stop_token& stop) const {
  if (mode_ == Mode::per_event) {
    return children_->run(command_.render(record), input_for(record), stop);
  }
  const auto warn = [this, &emit](std::string_view warning) {
    std::call_once(*warned_, [&] { emit.log(warning); });
  };
  return children_->ask(input_for(record), stop, warn,
                        keys_.transform([&](const ChildKeys& keys) { return keys(record); }),
                        emit.timeout());
}

Record Exec::operator()(const Record& record, Emit<Record>& emit,
                        const std::stop_token& stop) const {
  std::string output = print(record, emit, stop);
  if (output.ends_with('\n')) {
    output.pop_back();
  }
  if (!is_utf8(output)) {
    throw std::runtime_error{"the child's output is not UTF-8"};
  }
  if (format_ == Format::text) {
    Record result = record;
    result.set("message", Value{Value::Kind::string, output});
    return result;
  }
  try {
    return Record::from_json(output, record.origin());
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error{std::string{"the child's output is not a record: "} + error.what()};
  }
}

}  // namespace seda::builtin
