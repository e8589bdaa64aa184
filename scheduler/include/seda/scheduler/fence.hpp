#pragma once

#include <atomic>

namespace seda::scheduler {

// A store-load fence split into a side that is free and a side that is costly.
//
// If one thread stores A, calls light() and loads B, while another stores B, calls heavy() and
// loads A, at least one of them sees the other's store. The kernel's membarrier call makes light()
// a compiler barrier only. Where the kernel refuses that call, both sides are ordinary fences.
class AsymmetricFence {
 public:
  AsymmetricFence();

  void light() const {
    if (kernel_assisted_) [[likely]] {
      std::atomic_signal_fence(std::memory_order_seq_cst);
    } else {
      full();
    }
  }

  void heavy() const;

 private:
  static void full();

  bool kernel_assisted_;
};

}  // namespace seda::scheduler
