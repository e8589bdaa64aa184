#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace bench {

enum class Nature : std::uint8_t { cpu, mixed, slots, thrash, blocking };
enum class Noise : std::uint8_t { none, exponential, heavy_tailed };

const char* name_of(Nature nature);

// The handler of the sizing workloads. Its nature can change while it runs.
class Component {
 public:
  Component(Nature nature, Noise noise) : nature_{nature}, noise_{noise} {}

  void become(Nature nature) { nature_ = nature; }
  int operator()(int event);

 private:
  [[nodiscard]] double draw_scale() const;
  void take_slot();
  void free_slot();

  std::atomic<Nature> nature_;
  Noise noise_;
  std::atomic<int> inside_ = 0;
  std::mutex mutex_;
  std::condition_variable slot_free_;
  int free_slots_ = 8;
};

}  // namespace bench
