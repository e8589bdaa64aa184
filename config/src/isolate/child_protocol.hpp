#pragma once

// The protocol between an isolated stage and its children. Both ends are the same program, so the
// format can change freely. Each message is one line of JSON objects with tabs between them.
//
// Decoding checks its input and throws std::logic_error, since a child's memory may be corrupt.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "seda/builtin/record.hpp"
#include "seda/config/node.hpp"

namespace seda::config::protocol {

inline constexpr std::string_view child_flag = "--seda-child";
inline constexpr int request_descriptor = 3;
inline constexpr int reply_descriptor = 4;
inline constexpr std::size_t longest_line = std::size_t{1} << 30;

// The first line that a child gets. It has no reply.
struct Greeting {
  std::string type;
  Node settings;
};

enum class Call : std::uint8_t { describe, handle, flush };

struct Request {
  Call call;
  Record event;
};

// One for each kind of exception that the engine tells apart.
enum class Status : std::uint8_t { done, failed, final_error, fatal_error, output_closed };

struct Reply {
  Status status = Status::done;
  std::string reason{};
  bool has_flush = false;
  std::vector<std::string> lines{};  // Log lines, or for `describe`, the names of the outputs.
  std::vector<std::pair<std::size_t, Record>> events{};  // Each with its output's index.
};

std::string encode(const Greeting& greeting);
std::string encode(Call call, const Record& event = {});
std::string encode(const Reply& reply);

Greeting decode_greeting(std::string_view line);
Request decode_request(std::string_view line);
Reply decode_reply(std::string_view line, Origin origin);

}  // namespace seda::config::protocol
