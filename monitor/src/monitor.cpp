#include "seda/monitor/monitor.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include "pages.hpp"
#include "seda/builtin/descriptor.hpp"
#include "seda/monitor/alerts.hpp"
#include "seda/scheduler/os/thread.hpp"
#include "seda/scheduler/time/sleep.hpp"
#include "server.hpp"
#include "trace.hpp"

namespace seda {

using namespace std::chrono_literals;

class Monitor::Parts {
 public:
  explicit Parts(const MonitorOptions& options) : secrets_{options.secrets} {
    if (options.listen) {
      server_.emplace(monitor::Address::parse(*options.listen));
    }
    if (options.trace) {
      trace_file_.emplace(builtin::Descriptor::open(*options.trace, O_WRONLY | O_CREAT));
    }
  }

  void watch(Pipeline& pipeline) {
    const detail::Tap tap{pipeline};
    if (server_) {
      server_->start([&pages = pages_.emplace(tap, history_, secrets_)](std::string_view path) {
        return pages.answer(path);
      });
    }
    observer_ = scheduler::start_thread("seda-monitor", [this, tap] { observe(tap); });
  }

  [[nodiscard]] std::optional<monitor::Address> address() const {
    return server_ ? std::optional{server_->address()} : std::nullopt;
  }

  void close() {
    stop_.request_stop();
    const bool watched = observer_.joinable();
    if (watched) {
      observer_.join();
    }
    server_.reset();
    if (trace_file_ && watched) {
      builtin::Descriptor file = std::move(*trace_file_);
      trace_file_.reset();
      const std::string json = trace_.json();
      std::string_view unwritten = json;
      file.truncate(0);
      file.write(unwritten);
      file.close();
    }
  }

 private:
  // A report costs microseconds for each stage, so a large pipeline is asked less often.
  void observe(const detail::Tap& tap) {
    Duration period = trace_file_ ? 0ms : 500ms;
    Duration next_look{};
    for (bool last = false; !last;) {
      last = !scheduler::sleep_until(after(period), stop_.get_token());
      const Report report = tap.report();
      const Duration look_period = std::max<Duration>(500ms, 10ms * std::ssize(report.stages));
      period = trace_file_ ? look_period / 50 : look_period;
      if (trace_file_) {
        trace_.add(report, tap.activities());
      }
      if (report.elapsed >= next_look && !report.ended) {
        next_look = report.elapsed + look_period - (period / 2);
        for (std::string& line : alerts_.observe(report, history_.baseline())) {
          tap.log(std::move(line));
        }
        history_.add(report);
      }
    }
  }

  const std::vector<std::string> secrets_;
  monitor::History history_;
  std::optional<monitor::Pages> pages_;
  std::optional<monitor::Server> server_;

  // Only the observer thread uses these, until close() has joined it.
  monitor::Alerts alerts_;
  monitor::Trace trace_;
  std::optional<builtin::Descriptor> trace_file_;

  std::stop_source stop_;
  std::thread observer_;
};

Monitor::Monitor(const MonitorOptions& options) : parts_{std::make_unique<Parts>(options)} {}

Monitor::Monitor(Pipeline& pipeline, const MonitorOptions& options) : Monitor{options} {
  watch(pipeline);
}

Monitor::Monitor(Monitor&& other) noexcept = default;

Monitor::~Monitor() {
  try {
    close();
  } catch (const std::exception& error) {
    std::cerr << "seda: " << error.what() << '\n';
  }
}

void Monitor::watch(Pipeline& pipeline) { parts_->watch(pipeline); }

std::optional<monitor::Address> Monitor::address() const { return parts_->address(); }

void Monitor::close() {
  if (parts_) {
    parts_->close();
  }
}

}  // namespace seda
