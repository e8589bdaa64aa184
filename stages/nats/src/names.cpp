#include "names.hpp"

#include <nats/version.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <format>
#include <stdexcept>
#include <vector>

namespace seda::nats {
namespace {

constexpr std::size_t longest_name = 200;

void require(bool condition, std::string_view option, std::string_view rule) {
  if (!condition) {
    throw std::invalid_argument{std::format("{}: {}", option, rule)};
  }
}

// Any other character could end a line of the protocol, or a string in a request.
bool is_plain(std::string_view text, std::string_view forbidden) {
  return !text.empty() && text.size() <= longest_name &&
         std::ranges::none_of(text, [&](unsigned char c) {
           return c <= ' ' || c >= 0x7f || c == '"' || c == '\\' ||
                  forbidden.contains(static_cast<char>(c));
         });
}

std::vector<std::string> split(const std::string& text, const char* separators) {
  std::vector<std::string> parts;
  return boost::split(parts, text, boost::is_any_of(separators));
}

// The start and the length of the login in a URL. A password may itself hold a comma or an @, so
// the login reaches to the last @.
std::pair<std::size_t, std::size_t> login_in(const std::string& url) {
  const std::size_t at = url.rfind('@');
  const std::size_t scheme = url.find("://");
  const std::size_t start = scheme < at && at != std::string::npos ? scheme + 3 : 0;
  return {start, at == std::string::npos ? 0 : at - start};
}

// From 3.9, nats.c decodes the likes of %22 in a login, and does not escape what it gets.
std::string escape_url_login(std::string login) {
  if constexpr (NATS_VERSION_NUMBER >= 0x030900) {
    boost::replace_all(login, "%22", "\"");
    boost::ireplace_all(login, "%5c", "\\");
  }
  return escape_login(login);
}

}  // namespace

void check_name(std::string_view option, std::string_view name) {
  require(is_plain(name, ".*>/"), option,
          R"(a name has up to 200 printable ASCII characters, and no space or any of . * > / \ ")");
}

void check_edge(const Edge& edge, bool wildcards) {
  require(!edge.stream.empty() || !edge.subject.empty(), "stream",
          "give a stream, a subject or both");
  if (!edge.subject.empty()) {
    const auto is_word = [&](const std::string& word) {
      return is_plain(word, "*>") || (wildcards && (word == "*" || word == ">"));
    };
    require(std::ranges::all_of(split(edge.subject, "."), is_word), "subject",
            "it is words of printable ASCII between dots, and only nats_in takes * or > for one");
  }
  check_name("stream", completed(edge).stream);
  require(!edge.url.empty(), "url", "it must not be empty");
  require(edge.max_messages > 0, "max_messages", "it must be above zero");
  require(edge.password.empty() || !edge.user.empty(), "password", "it needs a user");
  require(edge.token.empty() || edge.user.empty(), "token", "give a token or a user, not both");
  require(edge.certificate.empty() == edge.private_key.empty(),
          edge.certificate.empty() ? "private_key" : "certificate",
          "a certificate and a private_key go together");
}

Edge completed(Edge edge) {
  if (edge.stream.empty()) {
    edge.stream = edge.subject;
    std::ranges::replace_if(edge.stream, boost::is_any_of(".*>/"), '_');
  }
  return edge;
}

bool matches(const std::string& filter, const std::string& subject) {
  const std::vector<std::string> patterns = split(filter, ".");
  const std::vector<std::string> words = split(subject, ".");
  const auto [pattern, word] = std::ranges::mismatch(
      patterns, words, [](const auto& a, const auto& b) { return a == "*" || a == b; });
  return word == words.end() ? pattern == patterns.end()
                             : pattern != patterns.end() && *pattern == ">";
}

std::string escape_login(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    escaped +=
        byte < ' ' || c == '"' || c == '\\' ? std::format("\\u{:04x}", byte) : std::string{c};
  }
  return escaped;
}

std::vector<std::string> server_urls(const Edge& edge) {
  std::vector<std::string> urls = split(edge.url, ", ");
  std::erase(urls, "");
  for (std::string& url : urls) {
    const auto [start, length] = login_in(url);
    url.replace(start, length, escape_url_login(url.substr(start, length)));
  }
  return urls;
}

std::string public_url(const Edge& edge) {
  const auto [start, length] = login_in(edge.url);
  return length > 0 ? std::string{edge.url}.replace(start, length, "***") : edge.url;
}

std::string without_secrets(std::string text, const Edge& edge) {
  const auto [start, length] = login_in(edge.url);
  std::vector<std::string> secrets = split(edge.url.substr(start, length), ",@:");
  secrets.insert(secrets.begin(), {edge.password, edge.token});
  for (const std::string& secret : secrets) {
    boost::replace_all(text, secret, "***");
    boost::replace_all(text, escape_url_login(secret), "***");
  }
  return text;
}

}  // namespace seda::nats
