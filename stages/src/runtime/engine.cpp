#include "engine.hpp"

#include <algorithm>
#include <csignal>
#include <format>
#include <ranges>

#include "seda/scheduler/os/thread.hpp"
#include "seda/scheduler/os/time_slice.hpp"
#include "seda/stages/detail/counted.hpp"
#include "seda/stages/detail/option_checks.hpp"

namespace seda::detail {
namespace {

thread_local const PipelineContext* engine_of_this_thread = nullptr;

// Discarding more leftovers would keep a stop from ending in time, so the report then goes first.
constexpr std::size_t most_leftovers_before_the_report = 10'000;

int checked_signal(int signal) {
  if (signal != 0 && (signal < SIGRTMIN || signal > SIGRTMAX)) {
    throw GraphError{"stack_signal must be a real-time signal"};
  }
  return signal;
}

}  // namespace

const PipelineContext* PipelineContext::of_this_thread() { return engine_of_this_thread; }

Engine::Engine(Blueprint& blueprint, PipelineOptions options)
    : shutdown_timeout_{options.shutdown_timeout},
      max_threads_{options.max_threads},
      stack_signal_{checked_signal(options.stack_signal)},
      journal_{std::move(options.log), [this] { enter_thread(); }},
      topology_{blueprint, *this},
      findings_{topology_.nodes().size()},
      control_loop_{topology_, findings_, options,
                    [this](std::string_view line) { journal_.log(line); }},
      shutdown_{topology_, blocking_tasks_, clock_},
      supervisor_{topology_, control_loop_, shutdown_, clock_} {
  check_thread_budget(least_threads(), max_threads_);
}

// Every thread is started before any source runs, so that a failure to start loses nothing.
void Engine::start() {
  for (const auto& node : topology_.nodes()) {
    node->start();
  }
  supervisor_.start(
      [this] {
        enter_thread();
        // So that the supervisor ticks on time among hundreds of busy threads.
        short_slices_ = scheduler::may_choose_time_slice() &&
                        scheduler::use_time_slice(scheduler::TimeSlice::brief);
      },
      [this] { conclude(); });
  // Inputs open first, since a source may send to one.
  for (const auto& node : topology_.nodes()) {
    node->open();
  }
  for (const auto& node : topology_.nodes()) {
    node->go();
  }
}

void Engine::join() {
  supervisor_.join();
  blocking_tasks_.join();
  join_stages();
  journal_.join();
}

// A stuck stage comes last, so that it does not keep the others' threads from being freed.
void Engine::join_stages() {
  for (const auto& node : topology_.nodes()) {
    if (!node->running() && !node->has_stragglers() && node->finished()) {
      node->join();
    }
  }
  for (const auto& node : topology_.nodes()) {
    node->join();
  }
}

void Engine::enter_thread() {
  engine_of_this_thread = this;
  if (stack_signal_ != 0) {
    scheduler::unblock_signal(stack_signal_);
  }
}

bool Engine::feeds_only_closed_outputs(const Node& node) const {
  const auto useless = topology_.useless_stages();
  return useless.contains(&node) && useless.at(&node) == scheduler::Outcome::dropped;
}

bool Engine::owns_this_thread() const { return engine_of_this_thread == this; }

void Engine::request_stop(Duration drain, Duration timeout) {
  shutdown_.request(drain, timeout);
  supervisor_.on_change();
  conclusion_.on_new_deadline();
  for (const auto& node : topology_.nodes()) {
    node->end_input();
  }
}

void Engine::on_output_closed() {
  if (!output_closed_.exchange(true)) {
    request_stop(shutdown_timeout());
  }
  supervisor_.on_change();
}

void Engine::conclude() {
  constexpr Duration least_wait_for_the_log = std::chrono::milliseconds{200};
  constexpr Duration longest_wait_for_the_log = std::chrono::seconds{1};
  const bool few_leftovers = count_leftovers() <= most_leftovers_before_the_report;
  if (few_leftovers) {
    std::ranges::for_each(topology_.nodes(), &Node::discard_leftovers);
  }
  Report report = compile_report(true);
  const bool concluded = conclusion_.run(report);
  cut_short_ = !concluded || shutdown_.written_off() ||
               std::ranges::any_of(topology_.nodes(), &Node::has_stragglers);
  for (const std::string& line : losses(report)) {
    journal_.log(line);
  }
  if (!cut_short_) {
    join_stages();
    for (StageReport& stage : report.stages) {
      stage.threads = 0;
    }
  }
  if (!journal_.flush(
          std::clamp(shutdown_.time_left(), least_wait_for_the_log, longest_wait_for_the_log))) {
    cut_short_ = true;
  }
  publish(std::move(report));
  if (!few_leftovers) {
    std::ranges::for_each(topology_.nodes(), &Node::discard_leftovers);
  }
}

std::size_t Engine::count_leftovers() {
  return std::ranges::fold_left(topology_.nodes() | std::views::transform(&Node::count_leftovers),
                                std::size_t{0}, std::plus{});
}

void Engine::publish(Report report) {
  const std::scoped_lock lock{mutex_};
  final_report_ = std::move(report);
  ended_.notify_all();
}

std::vector<std::string> Engine::losses(const Report& report) const {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < report.stages.size(); ++i) {
    const StageReport& stage = report.stages[i];
    const auto tell = [&](std::uint64_t count, std::string_view noun, std::string_view what) {
      if (count > 0) {
        lines.push_back(std::format("{}: {} {}", stage.name, counted(count, noun), what));
      }
    };
    tell(stage.abandoned, "event", "abandoned at the stop");
    if (topology_.failure_depth(*topology_.nodes()[i]) > 0 && !report.output_closed) {
      tell(stage.dropped, "event", "dropped on the way from a `failed` output");
    }
    tell(stage.workers_stuck, "worker", "timed out and did not return");
    if (stage.stuck) {
      lines.push_back(std::format("{}: {}", stage.name,
                                  shutdown_.written_off() || stage.workers_stuck == 0
                                      ? "still running when the stop ran out of time"
                                      : "not flushed, since a worker is stuck"));
    }
  }
  for (const std::string& position : report.unread) {
    lines.push_back("not read, because of the stop: " + position);
  }
  return lines;
}

std::optional<Report> Engine::wait_until(TimePoint deadline) {
  std::unique_lock lock{mutex_};
  ended_.wait_until(lock, deadline, [this] { return final_report_.has_value(); });
  return final_report_;
}

Report Engine::report() {
  if (const std::scoped_lock lock{mutex_}; final_report_) {
    return *final_report_;
  }
  // Brings in the events that senders are still gathering.
  topology_.free_stalled_events(Clock::now());
  return compile_report(false);
}

Report Engine::compile_report(bool ended) {
  Report report;
  report.elapsed = Clock::now() - started_;
  report.stopping = shutdown_.requested();
  report.ended = ended;
  report.short_time_slices = short_slices_;
  report.output_closed = output_closed_;
  report.errors = journal_.errors();
  for (const auto& node : topology_.nodes()) {
    StageReport& stage = report.stages.emplace_back(node->report());
    node->report_missed_input(report);
    stage.name = node->name();
    stage.inputs = topology_.inputs(*node);
    stage.stuck = stage.stuck || (ended && std::ranges::count(shutdown_.stuck(), node.get()) > 0);
  }
  note_deferred_input(report);
  findings_.annotate(report, ended);
  return report;
}

// A source that returned before the stop cannot itself report that its events were deferred.
void Engine::note_deferred_input(Report& report) const {
  const std::uint64_t deferred = report.total(&StageReport::deferred);
  auto sources = topology_.nodes() | std::views::filter(&Node::is_resumable);
  if (deferred > 0 && std::ranges::all_of(sources, &Node::ran_to_its_end)) {
    report.unread.push_back(
        std::format("{}: {} deferred", sources.front()->name(), counted(deferred, "event")));
  }
}

std::vector<std::vector<scheduler::Activity>> Engine::activities() {
  std::vector<std::vector<scheduler::Activity>> all;
  for (const auto& node : topology_.nodes()) {
    all.push_back(node->activities());
  }
  return all;
}

void Engine::tune(const PipelineTuning& tunings) {
  const std::scoped_lock lock{tuning_};
  std::size_t threads = least_threads();
  std::vector<std::pair<QueueNode*, StageTuning>> checked;
  for (const auto& [name, tuning] : tunings.stages) {
    const auto found = std::ranges::find(topology_.workers(), name, &Node::name);
    if (found == topology_.workers().end()) {
      throw no_such_stage(name);
    }
    threads = threads + (*found)->check(tuning) - (*found)->least_threads();
    checked.emplace_back(*found, tuning);
  }
  check_thread_budget(threads, max_threads_);
  for (const auto& [node, tuning] : checked) {
    node->tune(tuning);
  }
  shutdown_timeout_ = tunings.shutdown_timeout.value_or(shutdown_timeout());
}

std::size_t Engine::least_threads() const {
  std::size_t threads = 0;
  for (const auto& node : topology_.nodes()) {
    threads += node->least_threads();
  }
  return threads;
}

}  // namespace seda::detail
