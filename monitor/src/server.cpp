#include "server.hpp"

#include <fcntl.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <format>
#include <list>
#include <thread>

#include "seda/scheduler/os/thread.hpp"
#include "seda/scheduler/os/time_slice.hpp"

namespace seda::monitor {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using Request = http::request<http::empty_body>;
using Stream = std::shared_ptr<boost::beast::tcp_stream>;

constexpr std::uint32_t largest_request = 8192;
constexpr std::size_t most_connections = 64;
constexpr std::chrono::seconds io_timeout{5};  // For each request, and for each response.

bool names_loopback(std::string_view host) {
  host =
      host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  boost::system::error_code error;
  return boost::beast::iequals(host, "localhost") ||
         (asio::ip::make_address(host, error).is_loopback() && !error);
}

http::response<http::string_body> to_http(Response answer, bool with_body, bool keep_alive) {
  http::response<http::string_body> response;
  response.result(answer.status);
  response.set(http::field::content_type, answer.type);
  response.set(http::field::allow, "GET, HEAD");
  response.set(http::field::cache_control, "no-store");
  response.set("X-Content-Type-Options", "nosniff");
  response.set("Content-Security-Policy",
               "default-src 'self'; img-src data:; frame-ancestors 'none'");
  response.keep_alive(keep_alive);
  response.content_length(answer.body.size());
  response.body() = with_body ? std::move(answer.body) : "";
  return response;
}

// Keeps child processes from holding the port or a connection open.
void close_on_exec(int descriptor) { ::fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

}  // namespace

class Server::State {
 public:
  explicit State(const Address& address)
      : acceptor_{
            context_,
            *tcp::resolver{context_}.resolve(address.host, std::to_string(address.port)).begin()},
        endpoint_{acceptor_.local_endpoint()} {
    close_on_exec(acceptor_.native_handle());
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    context_.stop();
    if (thread_.joinable()) {
      thread_.join();
    }
  }

  void start(Handler handler) {
    handler_ = std::move(handler);
    asio::co_spawn(context_, accept(), asio::detached);
    thread_ = scheduler::start_thread("seda-http", [this] {
      if (scheduler::may_choose_time_slice()) {
        scheduler::use_time_slice(scheduler::TimeSlice::brief);  // To get past busy workers.
      }
      context_.run();
    });
  }

  [[nodiscard]] Address address() const {
    return {endpoint_.address().to_string(), endpoint_.port()};
  }

 private:
  // The oldest connection makes way for a new one, so that idle ones cannot lock a health check
  // out.
  asio::awaitable<void> accept() {
    while (true) {
      boost::system::error_code error;
      tcp::socket socket =
          co_await acceptor_.async_accept(asio::redirect_error(asio::use_awaitable, error));
      if (error) {  // Out of descriptors, most likely.
        asio::steady_timer pause{context_, std::chrono::milliseconds{100}};
        co_await pause.async_wait(asio::use_awaitable);
        continue;
      }
      close_on_exec(socket.native_handle());
      connections_.remove_if([](const auto& connection) { return connection.expired(); });
      if (connections_.size() >= most_connections) {
        connections_.front().lock()->close();
        connections_.pop_front();
      }
      const auto stream = std::make_shared<boost::beast::tcp_stream>(std::move(socket));
      connections_.emplace_back(stream);
      asio::co_spawn(context_, serve_connection(stream), asio::detached);
    }
  }

  // Answers the requests on one connection. A write error ends the coroutine with an exception.
  asio::awaitable<void> serve_connection(Stream stream) {
    boost::beast::flat_buffer buffer{2 * std::size_t{largest_request}};
    for (bool open = true; open;) {
      http::request_parser<http::empty_body> parser;
      parser.header_limit(largest_request);
      boost::system::error_code error;
      stream->expires_after(io_timeout);
      co_await http::async_read_header(*stream, buffer, parser,
                                       asio::redirect_error(asio::use_awaitable, error));
      if (error && !parser.got_some()) {
        break;
      }
      const Request& request = parser.get();
      open = !error && parser.is_done() && request.keep_alive();
      const auto response = to_http(error ? refusal(error) : respond(request),
                                    request.method() != http::verb::head, open);
      stream->expires_after(io_timeout);
      co_await http::async_write(*stream, response, asio::use_awaitable);
    }
  }

  static Response refusal(const boost::system::error_code& error) {
    return error == http::error::header_limit ? Response{431, "The request is too large.\n"}
                                              : Response{400, "That is not an HTTP request.\n"};
  }

  Response respond(const Request& request) {
    const auto host = request.find(http::field::host);
    if (endpoint_.address().is_loopback() && host != request.end() &&
        !names_loopback(host->value())) {
      return {403, "On loopback, the host must be localhost or a loopback address.\n"};
    }
    if (request.method() != http::verb::get && request.method() != http::verb::head) {
      return {405, "This server is read-only.\n"};
    }
    const std::string_view target = request.target();
    return handler_(target.substr(0, target.find('?')));
  }

  asio::io_context context_{1};
  tcp::acceptor acceptor_;
  const tcp::endpoint endpoint_;
  Handler handler_;
  std::list<std::weak_ptr<boost::beast::tcp_stream>> connections_;  // The oldest first.
  std::thread thread_;
};

Server::Server(const Address& address) try : state_{std::make_unique<State>(address)} {
} catch (const boost::system::system_error& error) {
  throw std::runtime_error{
      std::format("cannot listen on {}: {}", address.text(), error.code().message())};
}

Server::~Server() = default;

void Server::start(Handler handler) { state_->start(std::move(handler)); }

Address Server::address() const { return state_->address(); }

}  // namespace seda::monitor
