#pragma once

#include <map>
#include <memory>
#include <string>

struct Dwfl;

namespace seda::monitor {

// Names the code at addresses of this process, from the symbol tables of the program and of the
// libraries that are loaded at construction. Not thread-safe.
class Symbols {
 public:
  Symbols();

  // The function, then " at FILE:LINE" if the code has debug information. For code without a
  // symbol, the file name of its library and the offset there.
  const std::string& name_of(const void* address);

 private:
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> modules_;
  std::map<const void*, std::string> known_;
};

}  // namespace seda::monitor
