#include "seda/controller/classic.hpp"

namespace seda {
namespace {

class QueueDepth final : public Controller {
 public:
  explicit QueueDepth(QueueDepthOptions options) : options_{options} {}

  Decision decide(const Sample& sample) override {
    waited_ += sample.interval;
    if (waited_ < options_.interval.count()) {
      return {sample.workers};
    }
    waited_ = 0;
    return {sample.workers + (sample.backlog > options_.threshold ? 1 : 0),
            "the queue is over its threshold"};
  }

 private:
  QueueDepthOptions options_;
  double waited_ = 0;
};

}  // namespace

ControllerFactory queue_depth(QueueDepthOptions options) {
  return [options] { return std::make_unique<QueueDepth>(options); };
}

}  // namespace seda
