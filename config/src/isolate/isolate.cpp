// The parent's side of an isolated stage.

#include "seda/config/isolate.hpp"

#include <cerrno>
#include <future>
#include <mutex>

#include "child_main.hpp"
#include "child_protocol.hpp"
#include "seda/scheduler/os/thread.hpp"
#include "yaml/yaml.hpp"

namespace seda {
namespace {

namespace protocol = config::protocol;

void raise(const protocol::Reply& reply) {
  switch (reply.status) {
    case protocol::Status::done: return;
    case protocol::Status::final_error: throw PermanentError{reply.reason};
    case protocol::Status::fatal_error: throw FatalError{reply.reason};
    case protocol::Status::output_closed: throw OutputClosed{};
    case protocol::Status::failed: break;
  }
  throw std::runtime_error{reply.reason};
}

void deliver(protocol::Reply reply, Emit<Record>& emit) {
  for (const std::string& line : reply.lines) {
    emit.log(line);
  }
  for (auto& [output, event] : reply.events) {
    emit.to(output, std::move(event));
  }
  raise(reply);
}

// Asks on a thread of seda's, where SIGPIPE is blocked, in case the child dies at once.
protocol::Reply describe_child(const std::shared_ptr<builtin::Children>& children) {
  std::packaged_task task{
      [&] { return children->ask(protocol::encode(protocol::Call::describe), {}); }};
  auto answer = task.get_future();
  scheduler::start_thread("seda-isolate", [&] { task(); }).join();
  return protocol::decode_reply(answer.get(), {});
}

}  // namespace

Isolated::Isolated(const Options& options)
    : Isolated{options.type, config::read_yaml(options.settings), options.memory_limit,
               options.keys} {}

Isolated::Isolated(const std::string& type, const config::Node& settings,
                   std::optional<std::size_t> memory_limit, std::optional<builtin::ChildKeys> keys)
    : keys_{std::move(keys)} {
  if (!config::child_main_was_called()) {
    throw std::runtime_error{
        "to isolate a stage, call seda::child_main(argc, argv, registry) first in main"};
  }
  children_ = std::make_shared<builtin::Children>(builtin::Children::Options{
      .program = "/proc/self/exe",
      .memory_limit = memory_limit,
      .max_output = protocol::longest_line,
      .side_channel = true,
      .arguments = {program_invocation_name, std::string{protocol::child_flag}},
      .greeting = protocol::encode({type, settings})});
  protocol::Reply description = describe_child(children_);
  raise(description);
  outputs_ = std::move(description.lines);
  if (description.has_flush) {
    call_mutex_ = std::make_shared<std::mutex>();
    keys_.reset();
  }
}

std::string Isolated::ask(const std::string& request, const std::stop_token& stop,
                          std::optional<std::size_t> child) const {
  const auto lock = call_mutex_ ? std::unique_lock{*call_mutex_} : std::unique_lock<std::mutex>{};
  return children_->ask(request, stop, {}, child);
}

void Isolated::operator()(const Record& record, Emit<Record>& emit,
                          const std::stop_token& stop) const {
  const auto child = keys_.transform([&](const builtin::ChildKeys& keys) { return keys(record); });
  const std::string reply = ask(protocol::encode(protocol::Call::handle, record), stop, child);
  deliver(protocol::decode_reply(reply, record.origin()), emit);
}

void Isolated::flush(Emit<Record>& emit, const std::stop_token& stop) const {
  if (has_flush()) {
    deliver(protocol::decode_reply(ask(protocol::encode(protocol::Call::flush), stop), {}), emit);
  }
  children_->dismiss(stop);
  if (has_flush() && children_->losses() > 0) {
    throw std::runtime_error{
        "its child had died, so the flush lacks what the events before that had added"};
  }
}

}  // namespace seda
