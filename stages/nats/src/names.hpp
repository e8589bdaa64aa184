#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "seda/nats/edge.hpp"

namespace seda::nats {

// Each throws std::invalid_argument, with a message that begins with the name of the option.
void check_name(std::string_view option, std::string_view name);
void check_edge(const Edge& edge, bool wildcards);

// The edge with its stream named after the subject, if it had no stream.
Edge completed(Edge edge);

// Whether a subject falls under a filter, which may have wildcards.
bool matches(const std::string& filter, const std::string& subject);

// nats.c puts a user, a password or a token into its JSON as it is, so it needs them escaped.
std::string escape_login(std::string_view text);

// Each URL, with its login escaped.
std::vector<std::string> server_urls(const Edge& edge);

// The edge's URL with any user, password or token blanked out.
std::string public_url(const Edge& edge);

// `text` without the edge's password or token, or those in its URLs.
std::string without_secrets(std::string text, const Edge& edge);

}  // namespace seda::nats
