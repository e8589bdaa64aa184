#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "relay_jobs.hpp"

namespace bench {
namespace {

template <class Work>
class Pools {
 public:
  explicit Pools(std::size_t threads) : first_{threads}, second_{threads}, third_{threads} {}

  std::uint64_t run(std::uint64_t events) {
    for (std::uint64_t i = 0; i < events; ++i) {
      pass(Work::make(i), first_, second_, third_);
    }
    for (boost::asio::thread_pool* pool : {&first_, &second_, &third_, &sink_}) {
      pool->join();
    }
    return sum_;
  }

 private:
  using Event = Work::Event;

  template <class... Later>
  void pass(Event event, boost::asio::thread_pool& pool, Later&... later) {
    boost::asio::post(pool, [this, &later..., moved = std::move(event)]() mutable {
      pass(Work::step(std::move(moved)), later...);
    });
  }

  void pass(Event event) {
    boost::asio::post(sink_, [this, moved = std::move(event)] { sum_ += Work::weigh(moved); });
  }

  boost::asio::thread_pool first_;
  boost::asio::thread_pool second_;
  boost::asio::thread_pool third_;
  boost::asio::thread_pool sink_{1};
  std::uint64_t sum_ = 0;
};

}  // namespace

Relay asio_pools() {
  return {"Asio thread_pool per stage",
          "threads",
          {1, core_count()},
          for_any_job([]<class Work>(Work, std::uint64_t events, std::size_t threads) {
            return Pools<Work>{threads}.run(events);
          })};
}

}  // namespace bench
