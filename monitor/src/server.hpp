#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "seda/monitor/client.hpp"

namespace seda::monitor {

// A read-only HTTP server on one thread, with limits on the size and the time of a request and on
// the number of connections. On loopback it accepts only a loopback name as the Host, so that a web
// page cannot reach it by DNS rebinding.
class Server {
 public:
  using Handler = std::function<Response(std::string_view path)>;

  // Binds the port, or throws std::runtime_error.
  explicit Server(const Address& address);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  void start(Handler handler);
  [[nodiscard]] Address address() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace seda::monitor
