#include "pages.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <format>

#include "seda/builtin/encoding.hpp"
#include "seda/monitor/status.hpp"
#include "seda/stages/text.hpp"
#include "stacks/stacks.hpp"

namespace seda::monitor {
namespace {

constexpr const char* json_type = "application/json";
constexpr const char* healthy = "ok\n";

struct Asset {
  std::string_view path;
  std::string_view text;

  [[nodiscard]] const char* type() const {
    if (path.ends_with(".js")) {
      return "text/javascript; charset=utf-8";
    }
    return path.ends_with(".css") ? "text/css; charset=utf-8" : "text/html; charset=utf-8";
  }
};

constexpr std::array assets{
#include "web_files.inc"
};

}  // namespace

Pages::Pages(detail::Tap tap, History& history, std::vector<std::string> secrets)
    : tap_{tap}, history_{history}, secrets_{std::move(secrets)} {
  std::ranges::sort(secrets_, std::greater{}, &std::string::size);
}

Response Pages::answer(std::string_view path) {
  if (path == "/metrics") {
    return {200, metrics_text(tap_.report()), "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (path == "/status") {
    return status();
  }
  if (path == "/healthz" || path == "/readyz") {
    return health(path == "/readyz");
  }
  if (path == "/stacks") {
    return stacks();
  }
  if (constexpr std::string_view folder = "/history/"; path.starts_with(folder)) {
    auto stage = std::string_view::npos;
    std::from_chars(path.begin() + folder.size(), path.end(), stage);
    return {200, history_.json(stage), json_type};
  }
  const auto* asset = std::ranges::find(assets, path == "/" ? "/index.html" : path, &Asset::path);
  if (asset != assets.end()) {
    return {200, std::string{asset->text}, asset->type()};
  }
  return {404, "There are /, /metrics, /status, /stacks, /healthz and /readyz.\n"};
}

Response Pages::status() {
  const Report earlier = history_.baseline();
  Report report = tap_.report();
  const auto blank_secrets = [this](std::string& text) {
    for (const std::string& secret : secrets_) {
      boost::replace_all(text, secret, "***");
      boost::replace_all(text, printable(secret), "***");
    }
  };
  std::ranges::for_each(report.errors, blank_secrets);
  std::ranges::for_each(report.unread, blank_secrets);
  return {200, status_json(report, report.ended ? Report{} : earlier), json_type};
}

// A restart may help a stage that is stuck, but not one whose breaker is open.
Response Pages::health(bool readiness) {
  const Report report = tap_.report();
  if (report.ended) {
    return readiness ? Response{503, "the pipeline has ended\n"} : Response{200, healthy};
  }
  std::string problems = readiness && report.stopping ? "the pipeline is stopping\n" : "";
  for (const StageReport& stage : report.stages) {
    if (stage.verdict == Verdict::stuck) {
      problems += std::format("the stage '{}' is stuck\n", printable(stage.name));
    } else if (readiness && stage.verdict == Verdict::breaker_open) {
      problems += std::format("the stage '{}' has its breaker open\n", printable(stage.name));
    }
  }
  return problems.empty() ? Response{200, healthy} : Response{503, builtin::repair_utf8(problems)};
}

// A capture interrupts every worker, so no client can have more than one a second.
Response Pages::stacks() {
  if (Clock::now() >= stacks_fresh_until_) {
    stacks_ = builtin::repair_utf8(stacks_text(tap_));
    stacks_fresh_until_ = after(std::chrono::seconds{1});
  }
  return {200, stacks_};
}

}  // namespace seda::monitor
