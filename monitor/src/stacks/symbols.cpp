#include "symbols.hpp"

#include <elfutils/libdwfl.h>
#include <unistd.h>

#include <bit>
#include <boost/core/demangle.hpp>
#include <filesystem>
#include <format>
#include <stdexcept>

namespace seda::monitor {
namespace {

// Debug information counts only where it is in the file itself. libdw's own search for separate
// files would ask the servers in DEBUGINFOD_URLS, and wait for them.
int no_separate_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                     GElf_Word, char**) {
  return -1;
}

constexpr Dwfl_Callbacks search{.find_elf = dwfl_linux_proc_find_elf,
                                .find_debuginfo = no_separate_file,
                                .section_address = nullptr,
                                .debuginfo_path = nullptr};

std::string look_up(Dwfl* modules, Dwarf_Addr address) {
  Dwfl_Module* const module = dwfl_addrmodule(modules, address);
  if (module == nullptr) {
    return std::format("{:#x}", address);
  }
  const char* const symbol = dwfl_module_addrname(module, address);
  if (symbol == nullptr) {
    Dwarf_Addr start = 0;
    const std::filesystem::path file =
        dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
    return std::format("{}+{:#x}", file.filename().string(), address - start);
  }
  std::string name = boost::core::demangle(symbol);
  int line = 0;
  if (const char* const source = dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line,
                                               nullptr, nullptr, nullptr)) {
    name += std::format(" at {}:{}", source, line);
  }
  return name;
}

}  // namespace

Symbols::Symbols() : modules_{dwfl_begin(&search), dwfl_end} {
  if (!modules_ || dwfl_linux_proc_report(modules_.get(), ::getpid()) != 0 ||
      dwfl_report_end(modules_.get(), nullptr, nullptr) != 0) {
    throw std::runtime_error{"cannot list the libraries of this process; is /proc mounted?"};
  }
}

const std::string& Symbols::name_of(const void* address) {
  std::string& name = known_[address];
  if (name.empty()) {
    name = look_up(modules_.get(), std::bit_cast<std::uintptr_t>(address));
  }
  return name;
}

}  // namespace seda::monitor
