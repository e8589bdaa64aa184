#include "link.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <format>
#include <future>
#include <utility>

#include "names.hpp"
#include "seda/scheduler/thread.hpp"
#include "seda/stages/errors.hpp"

namespace seda::nats {
namespace {

constexpr std::int64_t patience_ms = 2000;
constexpr std::int64_t reconnect_wait_ms = 250;
constexpr std::int64_t ping_period_ms = 5000;  // A server that misses two is taken for gone.

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

// nats.c 3.4 puts these into its JSON as they are.
std::string as_login(const std::string& text) {
  if (NATS_VERSION_NUMBER >= 0x030500) {
    return text;
  }
  return boost::replace_all_copy(boost::replace_all_copy(text, "\\", "\\\\"), "\"", "\\\"");
}

}  // namespace

// On a thread of seda's, so that the library's own threads block signals too.
Link::Link(const Edge& edge) : edge_{completed(edge)} {
  std::packaged_task task{[this] {
    connect();
    ensure_stream();
    check_subject();
  }};
  auto outcome = task.get_future();
  scheduler::start_thread("seda-nats", [&] { task(); }).join();
  outcome.get();
}

void Link::check(natsStatus status, std::string_view action) const {
  if (status != NATS_OK) {
    throw std::runtime_error{describe(status, action)};
  }
}

// The server has several ways to refuse the loser of a race, so the error does not tell.
void Link::check_made(natsStatus status, std::string_view action,
                      const std::function<natsStatus()>& look_up) const {
  if (status != NATS_OK) {
    const std::string cause = describe(status, action);
    if (look_up() != NATS_OK) {
      throw std::runtime_error{cause};
    }
  }
}

std::string Link::describe(natsStatus status, std::string_view action) const {
  // The library's own account has the form "(file:line): what".
  natsStatus last = NATS_OK;
  const char* const account = nats_GetLastError(&last);
  std::string_view detail = account != nullptr && last == status ? account : "";
  const std::string complaint = denial();
  const std::size_t place = detail.find("): ");
  detail = place != std::string_view::npos ? detail.substr(place + 3) : natsStatus_GetText(status);
  return std::format("cannot {} at {}: {}", action, public_url(edge_),
                     without_secrets(complaint.empty() ? std::string{detail} : complaint, edge_));
}

void Link::connect() {
  natsOptions* options = nullptr;
  check(natsOptions_Create(&options), "connect");
  const Owned<natsOptions, natsOptions_Destroy> owner{options};
  const auto set = [&](auto setter, const char* what, auto... values) {
    check(setter(options, values...), std::format("use the {}", what));
  };
  std::vector<std::string> urls = split_urls(edge_.url);
  std::vector<const char*> servers(urls.size());
  std::ranges::transform(urls, servers.begin(), &std::string::c_str);
  set(natsOptions_SetServers, "url", servers.data(), static_cast<int>(servers.size()));
  set(natsOptions_SetName, "name", "seda");
  set(natsOptions_SetTimeout, "timeout", patience_ms);
  set(natsOptions_SetMaxReconnect, "reconnects", -1);
  set(natsOptions_SetReconnectWait, "reconnects", reconnect_wait_ms);
  set(natsOptions_SetPingInterval, "pings", ping_period_ms);
  set(natsOptions_SetWriteDeadline, "timeout", 2 * ping_period_ms);
  set(
      natsOptions_SetErrorHandler, "handler",
      +[](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr);
  set(natsOptions_SetUserInfo, "user", or_null(as_login(edge_.user)),
      or_null(as_login(edge_.password)));
  set(natsOptions_SetToken, "token", or_null(as_login(edge_.token)));
  if (!edge_.credentials.empty()) {
    set(natsOptions_SetUserCredentialsFromFiles, "credentials", edge_.credentials.c_str(), nullptr);
  }
  if (edge_.tls || !edge_.ca.empty() || !edge_.certificate.empty() ||
      edge_.url.contains("tls://")) {
    set(natsOptions_SetSecure, "tls", true);
  }
  if (!edge_.ca.empty()) {
    set(natsOptions_LoadCATrustedCertificates, "ca", edge_.ca.c_str());
  }
  if (!edge_.certificate.empty()) {
    set(natsOptions_LoadCertificatesChain, "certificate", edge_.certificate.c_str(),
        edge_.private_key.c_str());
  }
  natsConnection* connection = nullptr;
  check(natsConnection_Connect(&connection, options), "connect to NATS");
  connection_.reset(connection);

  jsOptions settings{};
  jsOptions_Init(&settings);
  settings.Wait = patience_ms;
  jsCtx* jetstream = nullptr;
  check(natsConnection_JetStream(&jetstream, connection, &settings), "use JetStream");
  jetstream_.reset(jetstream);
}

void Link::ensure_stream() {
  jsStreamInfo* info = nullptr;
  const auto look_up = [&] {
    return js_GetStreamInfo(&info, jetstream(), edge_.stream.c_str(), nullptr, nullptr);
  };
  const std::string action = std::format("open the stream '{}'", edge_.stream);
  const natsStatus status = look_up();
  if (status == NATS_NO_RESPONDERS) {
    check(status, "use JetStream, which the server may not have enabled,");
  }
  if (status == NATS_NOT_FOUND) {
    const char* subject = edge_.subject.empty() ? edge_.stream.c_str() : edge_.subject.c_str();
    jsStreamConfig config{};
    jsStreamConfig_Init(&config);
    config.Name = edge_.stream.c_str();
    config.Subjects = &subject;
    config.SubjectsLen = 1;
    config.Retention = js_WorkQueuePolicy;
    config.Storage = js_FileStorage;
    config.Discard = js_DiscardNew;
    config.MaxMsgs = edge_.max_messages;
    check_made(js_AddStream(&info, jetstream(), &config, nullptr, nullptr), action, look_up);
  } else {
    check(status, action);
  }
  const Owned<jsStreamInfo, jsStreamInfo_Destroy> owner{info};
  const jsStreamConfig& found = *info->Config;
  only_subject_ = found.SubjectsLen == 1 ? *found.Subjects : "";
  discards_old_ = found.Discard == js_DiscardOld && (found.MaxMsgs > 0 || found.MaxBytes > 0);
}

// Else its messages would go to another stream, or to none.
void Link::check_subject() const {
  if (edge_.subject.empty()) {
    return;
  }
  const std::string question = std::format(R"({{"subject":"{}"}})", edge_.subject);
  natsMsg* answer = nullptr;
  check(natsConnection_RequestString(&answer, connection(), "$JS.API.STREAM.NAMES",
                                     question.c_str(), patience_ms),
        "list the streams");
  const Message owner{answer};
  const std::string_view names =
      payload_of(owner).substr(payload_of(owner).find("\"streams\":") + 1);
  if (!names.contains(std::format("\"{}\"", edge_.stream))) {
    throw std::runtime_error{
        std::format("the stream '{}' does not take the subject '{}'", edge_.stream, edge_.subject)};
  }
}

// The server answers what is not permitted with nothing but a complaint. Empty if there has been
// none.
std::string Link::denial() const {
  const char* complaint = nullptr;
  return connection_ && natsConnection_GetLastError(connection(), &complaint) == NATS_NOT_PERMITTED
             ? complaint
             : "";
}

bool Link::is_up() const {
  if (const std::string complaint = denial(); !complaint.empty()) {
    throw FatalError{"the NATS server refuses: " + complaint};
  }
  const natsConnStatus status = natsConnection_Status(connection());
  if (status == NATS_CONN_STATUS_CLOSED) {
    const char* reason = nullptr;
    natsConnection_GetLastError(connection(), &reason);
    throw FatalError{without_secrets(
        std::format("the NATS server has ended the connection: {}", reason), edge_)};
  }
  return status == NATS_CONN_STATUS_CONNECTED || status == NATS_CONN_STATUS_DRAINING_SUBS;
}

std::optional<std::string> Link::news() {
  const bool up = is_up();
  if (std::exchange(was_up_, up) == up) {
    return std::nullopt;
  }
  return std::format("{} {}", up ? "connected again to" : "reconnecting to", public_url(edge_));
}

std::string Link::new_inbox() {
  natsInbox* inbox = nullptr;
  if (natsInbox_Create(&inbox) != NATS_OK) {
    throw std::bad_alloc{};
  }
  return Owned<natsInbox, natsInbox_Destroy>{inbox}.get();
}

}  // namespace seda::nats
