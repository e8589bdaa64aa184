#pragma once

#include <functional>
#include <string>
#include <thread>

namespace seda::scheduler {

// Starts a thread called `name`. The thread blocks asynchronous signals from its first instruction,
// so that the host program's signals always go to the host's own threads. Throws std::system_error,
// naming the thread, if the system cannot start it.
std::thread start_thread(const std::string& name, std::move_only_function<void()> body);

// For the calling thread.
void unblock_signal(int signal);

}  // namespace seda::scheduler
