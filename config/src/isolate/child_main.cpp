// The child's side of an isolated stage.

#include "child_main.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <iostream>

#include "child_protocol.hpp"
#include "seda/builtin/descriptor.hpp"
#include "seda/builtin/line_splitter.hpp"
#include "seda/config/isolate.hpp"
#include "seda/config/suggest.hpp"
#include "seda/stages/detail/inline_stage.hpp"
#include "seda/stages/text.hpp"

namespace seda::config {
namespace {

using protocol::Reply;
using protocol::Status;
using seda::detail::InlineStage;

std::atomic<bool> was_called{false};

Graph make_stage(const protocol::Greeting& greeting, const Registry& registry) {
  const auto type = registry.find(greeting.type);
  if (!type || !type->has_inputs || !type->may_isolate) {
    throw std::invalid_argument{
        std::format("child_main was given no type '{}' that can be isolated{}", greeting.type,
                    type ? "" : suggest(greeting.type, registry.names()))};
  }
  const Settings settings =
      Settings::read(greeting.settings, type->options, std::format("the type '{}'", type->name));
  Graph graph;
  const auto input = graph.input<Record>("requests");
  type->build(settings, {graph, "isolated", input, {}, {}});
  return graph;
}

Status status_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    // Exit, because whatever has used up the memory would fail each later event too.
    std::fputs("out of memory (std::bad_alloc)\n", stderr);
    std::_Exit(EXIT_FAILURE);
  } catch (const PermanentError&) {
    return Status::final_error;
  } catch (const FatalError&) {
    return Status::fatal_error;
  } catch (const OutputClosed&) {
    return Status::output_closed;
  } catch (...) {
    return Status::failed;
  }
}

Reply answer(InlineStage& stage, protocol::Request request) {
  if (request.call == protocol::Call::describe) {
    return {.has_flush = stage.has_flush(), .lines = stage.output_names()};
  }
  Reply reply;
  const auto receive = [&reply](std::size_t output, const void* event) {
    reply.events.emplace_back(output, *static_cast<const Record*>(event));
  };
  auto [error, log] = request.call == protocol::Call::flush
                          ? stage.flush(receive)
                          : stage.call(std::move(request.event), receive);
  reply.lines = std::move(log);
  if (error) {
    reply.status = error->error ? status_of(error->error) : Status::failed;
    reply.reason = error->error ? describe(error->error) : error->reason;
  }
  return reply;
}

class Server {
 public:
  explicit Server(const Registry& registry) : registry_{registry} {
    for (const int descriptor : {protocol::request_descriptor, protocol::reply_descriptor}) {
      ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
  }

  void run() {
    const auto greeting = protocol::decode_greeting(read_line().value_or(""));
    ::pthread_setname_np(::pthread_self(), greeting.type.substr(0, 15).c_str());
    while (const auto line = read_line()) {
      const std::string reply = protocol::encode(serve(greeting, *line));
      std::cout.flush();  // A crash in a later event must not lose what the handler printed.
      std::fflush(stdout);
      std::string_view unwritten = reply;
      replies_.write(unwritten);
    }
  }

 private:
  Reply serve(const protocol::Greeting& greeting, std::string_view request) try {
    if (!stage_) {
      stage_.emplace(make_stage(greeting, registry_));
    }
    return answer(*stage_, protocol::decode_request(request));
  } catch (...) {
    return {status_of(std::current_exception()), describe(std::current_exception())};
  }

  std::optional<std::string_view> read_line() {
    while (true) {
      if (const auto line = requests_.next("\n")) {
        return line->bytes;
      }
      const std::span<char> space = requests_.space();
      const ssize_t count = ::read(protocol::request_descriptor, space.data(), space.size());
      if (count > 0) {
        requests_.add(static_cast<std::size_t>(count));
      } else if (count == 0 || errno != EINTR) {
        return std::nullopt;
      }
    }
  }

  const Registry& registry_;
  builtin::LineSplitter requests_{protocol::longest_line};
  builtin::Descriptor replies_{protocol::reply_descriptor, "the pipe to the parent"};
  std::optional<InlineStage> stage_;
};

}  // namespace

bool child_main_was_called() { return was_called; }

}  // namespace seda::config

void seda::child_main(int argc, const char* const* argv, const config::Registry& registry) {
  config::was_called = true;
  if (argc != 2 || argv[1] != config::protocol::child_flag) {
    return;
  }
  int status = EXIT_SUCCESS;
  try {
    config::Server{registry}.run();
  } catch (const std::exception& error) {
    std::cerr << "the child of an isolated stage cannot go on: " << error.what() << '\n';
    status = EXIT_FAILURE;
  }
  std::exit(status);  // NOLINT(concurrency-mt-unsafe): it is as if `main` had returned.
}
