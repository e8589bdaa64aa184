#include "seda/monitor/client.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <format>

namespace seda::monitor {

Response fetch(const Address& address, std::string_view path) try {
  namespace http = boost::beast::http;
  boost::asio::io_context context;
  // Only operations that are asynchronous can time out.
  const auto complete = [&](auto start) {
    start([](const boost::system::error_code& error, const auto& /*result*/) {
      if (error) {
        throw boost::system::system_error{error};
      }
    });
    context.restart();
    context.run();
  };
  const auto endpoints =
      boost::asio::ip::tcp::resolver{context}.resolve(address.host, std::to_string(address.port));
  boost::beast::tcp_stream stream{context};
  stream.expires_after(std::chrono::seconds{10});
  complete([&](auto done) { stream.async_connect(endpoints, done); });

  http::request<http::string_body> request{http::verb::get, path, 11};
  request.set(http::field::host, address.text());
  http::write(stream, request);

  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  parser.body_limit(std::uint64_t{64} << 20);
  complete([&](auto done) { http::async_read(stream, buffer, parser, done); });
  auto response = parser.release();
  return {response.result_int(), std::move(response.body()), response[http::field::content_type]};
} catch (const boost::system::system_error& error) {
  throw std::runtime_error{
      std::format("no answer from {}: {}", address.text(), error.code().message())};
}

}  // namespace seda::monitor
