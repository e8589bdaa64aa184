#include "link.hpp"

#include <algorithm>
#include <format>
#include <future>
#include <thread>
#include <utility>

#include "names.hpp"
#include "seda/scheduler/os/thread.hpp"
#include "seda/stages/detail/backoff.hpp"
#include "seda/stages/errors.hpp"

namespace seda::nats {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t connect_timeout_ms = 2000;
constexpr std::int64_t ping_period_ms = 5000;  // A server that misses two is taken for gone.

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

// Sleeps here and returns no delay, since the library would wait by the wall clock.
std::int64_t wait_to_reconnect(natsConnection* /*connection*/, int /*attempts*/, void* /*data*/) {
  std::this_thread::sleep_for(detail::backoff({.backoff = 250ms}, 1));
  return 0;
}

}  // namespace

void call_with_signals_blocked(const std::function<void()>& call) {
  std::packaged_task task{call};
  auto outcome = task.get_future();
  scheduler::start_thread("seda-nats", [&] { task(); }).join();
  outcome.get();
}

Link::Link(const Edge& edge) : edge_{completed(edge)} {
  call_with_signals_blocked([this] { connect(); });
}

void Link::connect() {
  natsOptions* options = nullptr;
  check(natsOptions_Create(&options), "connect");
  const Owned<natsOptions, natsOptions_Destroy> owner{options};
  const auto set = [&](auto setter, const char* what, auto... values) {
    check(setter(options, values...), std::format("use the {}", what));
  };
  std::vector<std::string> urls = server_urls(edge_);
  std::vector<const char*> servers(urls.size());
  std::ranges::transform(urls, servers.begin(), &std::string::c_str);
  set(natsOptions_SetServers, "url", servers.data(), static_cast<int>(servers.size()));
  set(natsOptions_SetName, "name", "seda");
  set(natsOptions_SetTimeout, "timeout", connect_timeout_ms);
  set(natsOptions_SetMaxReconnect, "reconnects", -1);
  set(natsOptions_SetCustomReconnectDelay, "reconnects", wait_to_reconnect, nullptr);
  set(natsOptions_SetPingInterval, "pings", ping_period_ms);
  set(natsOptions_SetWriteDeadline, "timeout", 2 * ping_period_ms);
  set(
      natsOptions_SetErrorHandler, "handler",
      +[](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr);
  set(natsOptions_SetUserInfo, "user", or_null(escape_login(edge_.user)),
      or_null(escape_login(edge_.password)));
  set(natsOptions_SetToken, "token", or_null(escape_login(edge_.token)));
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
}

bool Link::is_connected() const {
  return natsConnection_Status(connection()) == NATS_CONN_STATUS_CONNECTED;
}

std::int64_t Link::max_payload() const { return natsConnection_GetMaxPayload(connection()); }

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the connection.
void Link::publish(const std::string& subject, std::string_view text, const std::string& reply) {
  const auto size = static_cast<int>(text.size());
  if (reply.empty()) {
    natsConnection_Publish(connection(), subject.c_str(), text.data(), size);
  } else {
    natsConnection_PublishRequest(connection(), subject.c_str(), reply.c_str(), text.data(), size);
  }
}

// Left to itself, the library sends after a millisecond by the wall clock, and so would hold
// messages back for as long as the clock was set back. This sends at once, and the server's reply
// ends its wait whatever the clock does.
// NOLINTNEXTLINE(readability-make-member-function-const): it changes the connection.
void Link::flush(Duration max_wait) {
  if (is_connected()) {
    natsConnection_FlushTimeout(connection(), max_wait / 1ms);
  }
}

void Link::check(natsStatus status, std::string_view action) const {
  if (status == NATS_OK) {
    return;
  }
  // The library's detailed message has the form "(file:line): what".
  natsStatus last = NATS_OK;
  const char* const account = nats_GetLastError(&last);
  const std::string_view detail = account != nullptr && last == status ? account : "";
  const std::size_t place = detail.find("): ");
  throw std::runtime_error{describe(action, place != std::string_view::npos
                                                ? detail.substr(place + 3)
                                                : natsStatus_GetText(status))};
}

std::string Link::describe(std::string_view action, std::string_view cause) const {
  return std::format("cannot {} at {}: {}", action, public_url(edge_),
                     without_secrets(std::string{cause}, edge_));
}

// The library lends a buffer that its own thread may be overwriting with the next error. Each call
// waits for such a write to end, so two copies that agree are whole.
std::string Link::last_denial() const {
  for (std::string copy;;) {
    const char* text = nullptr;
    if (natsConnection_GetLastError(connection(), &text) != NATS_NOT_PERMITTED) {
      return "";
    }
    std::string again = text;
    if (again == copy) {
      return again;
    }
    copy = std::move(again);
  }
}

bool Link::is_up() const {
  const std::string denial = last_denial();
  const auto is_denied = [&](const std::string& subject) { return denial.contains(subject); };
  if (!denial.empty() && std::ranges::none_of(optional_subjects_, is_denied)) {
    throw FatalError{"the NATS server refuses: " + denial};
  }
  if (natsConnection_IsClosed(connection())) {
    const char* reason = nullptr;
    natsConnection_GetLastError(connection(), &reason);
    throw FatalError{without_secrets(
        std::format("the NATS server has ended the connection: {}", reason), edge_)};
  }
  return is_connected();
}

std::optional<std::string> Link::connection_change() {
  const bool up = is_up();
  if (std::exchange(was_up_, up) == up) {
    return std::nullopt;
  }
  return std::format("{} {}", up ? "connected again to" : "reconnecting to", public_url(edge_));
}

}  // namespace seda::nats
