// The built-in types for NATS JetStream. A build without the library knows them, and refuses them.

#include "builtin_types.hpp"
#include "options/text_kinds.hpp"

#ifdef SEDA_WITH_NATS
#include "seda/nats/in.hpp"
#include "seda/nats/out.hpp"
#endif

namespace seda::config {
namespace {

Options with_edge_options(const Options& own) {
  Options options{
      {"url", literal_kind(), "nats://127.0.0.1:4222", "The server, or several with commas."},
      {"stream", literal_kind(), Option::none,
       "It is made if it is missing. By default it is named after the subject."},
      {"subject", literal_kind(), Option::none,
       "By default, `nats_out` uses the name of the stream, and `nats_in` takes all that it has."},
      {"max_messages", kind::integer(1), "1000000", "A stream that seda makes is full at so many."},
      {"allow_discard", kind::boolean(), "false",
       "Whether to accept a stream that lets unread messages go, as one with `max_age` does."},
  };
  options.insert(options.end(), own.begin(), own.end());
  options.insert(
      options.end(),
      {
          {"user", line_kind(), Option::none, "For a server that wants a user and a password."},
          {"password", line_kind(), Option::none, "Give it as `${VARIABLE}`."},
          {"token", line_kind(), Option::none, "For a server that wants a token."},
          {"credentials", literal_kind(), Option::none, "A `.creds` file."},
          {"tls", kind::boolean(), "false",
           "Whether to insist on TLS. A `tls://` URL, `ca` or `certificate` implies it."},
          {"ca", literal_kind(), Option::none, "A PEM file of the authorities to trust."},
          {"certificate", literal_kind(), Option::none,
           "A PEM file, for a server that checks its clients."},
          {"private_key", literal_kind(), Option::none, "The PEM file of its key."},
      });
  return options;
}

#ifdef SEDA_WITH_NATS

nats::Edge edge_of(const Settings& settings) {
  const auto text = [&](std::string_view name) {
    return settings.find<std::string>(name).value_or("");
  };
  return {.url = text("url"),
          .stream = text("stream"),
          .subject = text("subject"),
          .max_messages = settings.get<std::int64_t>("max_messages"),
          .user = text("user"),
          .password = text("password"),
          .token = text("token"),
          .credentials = text("credentials"),
          .tls = settings.get<bool>("tls"),
          .ca = text("ca"),
          .certificate = text("certificate"),
          .private_key = text("private_key"),
          .allow_discard = settings.get<bool>("allow_discard")};
}

nats::In::Options in_options_of(const Settings& settings) {
  return {.edge = edge_of(settings),
          .consumer = settings.get<std::string>("consumer"),
          .ack_wait = settings.get<Duration>("ack_wait"),
          .max_deliveries = static_cast<unsigned>(settings.get<std::int64_t>("max_deliveries")),
          .until_empty = settings.get<bool>("until_empty")};
}

nats::In make_in(const Settings& settings) { return nats::In{in_options_of(settings)}; }
auto make_out(const Settings& settings) { return batched(nats::Out{edge_of(settings)}); }

// The checks' messages begin with the name of an option, which gives the problem its place.
void check_edge(const Settings& settings, bool is_in) try {
  is_in ? nats::In::check(in_options_of(settings)) : nats::Out::check(edge_of(settings));
} catch (const std::invalid_argument& error) {
  const std::string message = error.what();
  settings.reject(message.substr(0, message.find(':')), message);
}

#else

auto make_in(const Settings& /*settings*/) {
  return [](auto& /*emit*/) {};
}
auto make_out(const Settings& /*settings*/) {
  return batched([](Batch<Record>& /*batch*/) {});
}

void check_edge(const Settings& settings, bool /*is_in*/) {
  settings.reject("type", "this seda was built without NATS; install libnats and build it again");
}

#endif

}  // namespace

StageType nats_in_type() {
  StageType type = source_type(
      "nats_in", "Emits the records in a NATS JetStream stream, and acknowledges each at the end.",
      with_edge_options({
          {"consumer", literal_kind(), "seda", "Copies that name the same one share the messages."},
          {"ack_wait", kind::duration(Zero::refused), "30s",
           "How soon the messages of a dead copy go to another."},
          {"max_deliveries", kind::integer(1, 1'000'000'000), "5",
           "After so many, a message goes to `failed`."},
          {"until_empty", kind::boolean(), "false",
           "Whether to end once no copy has anything left to do."},
      }),
      make_in);
  type.check = [](const Settings& settings) { check_edge(settings, true); };
  type.continuity = [](const Settings&) { return Continuity::resumable; };
  type.may_restart = false;
  return needing_a_reader(std::move(type));
}

StageType nats_out_type() {
  StageType type =
      sink_type("nats_out", "Publishes each record to a NATS JetStream stream, as JSON.",
                Concurrency::serial, with_edge_options({}), make_out);
  type.check = [](const Settings& settings) { check_edge(settings, false); };
  type.may_isolate = false;
  return type;
}

}  // namespace seda::config
