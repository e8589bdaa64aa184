// The parent's side of an isolated stage.

#include "seda/config/isolate.hpp"

#include <cerrno>
#include <future>
#include <mutex>

#include "child_main.hpp"
#include "child_protocol.hpp"
#include "seda/scheduler/thread.hpp"
#include "yaml.hpp"

namespace seda {
namespace {

namespace protocol = config::protocol;

config::Node read_settings(const std::string& yaml) {
  config::Problems problems;
  config::Node node = config::read_yaml(yaml, problems);
  problems.raise();
  return node;
}

void raise(const protocol::Reply& reply) {
  switch (reply.status) {
    case protocol::Status::done: return;
    case protocol::Status::final_error: throw FinalError{reply.reason};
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

// On a thread of seda's, so that a child which dies at once raises no SIGPIPE in the host.
protocol::Reply describe_child(const std::shared_ptr<builtin::Children>& children) {
  std::packaged_task task{[&] {
    return builtin::Resident{children}.ask(protocol::encode(protocol::Call::describe), {});
  }};
  auto answer = task.get_future();
  scheduler::start_thread("seda-isolate", [&] { task(); }).join();
  return protocol::decode_reply(answer.get(), {});
}

}  // namespace

struct Isolated::SoleChild {
  explicit SoleChild(std::shared_ptr<builtin::Children> children) : resident{std::move(children)} {}

  std::mutex mutex;
  builtin::Resident resident;
};

Isolated::Isolated(const Options& options)
    : Isolated{options.type, read_settings(options.settings), options.memory_limit} {}

Isolated::Isolated(const std::string& type, const config::Node& settings,
                   std::optional<std::size_t> memory_limit) {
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
    sole_child_ = std::make_shared<SoleChild>(children_);
  }
}

std::string Isolated::ask(const std::string& request, const std::stop_token& stop) const {
  if (!sole_child_) {
    return children_->resident().ask(request, stop);
  }
  const std::lock_guard lock{sole_child_->mutex};
  return sole_child_->resident.ask(request, stop);
}

void Isolated::operator()(const Record& record, Emit<Record>& emit,
                          const std::stop_token& stop) const {
  const std::string reply = ask(protocol::encode(protocol::Call::handle, record), stop);
  deliver(protocol::decode_reply(reply, record.origin()), emit);
}

void Isolated::flush(Emit<Record>& emit, const std::stop_token& stop) const {
  if (has_flush()) {
    deliver(protocol::decode_reply(ask(protocol::encode(protocol::Call::flush), stop), {}), emit);
  }
}

}  // namespace seda
