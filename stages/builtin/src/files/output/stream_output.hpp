#pragma once

#include <string>

#include "output.hpp"
#include "seda/builtin/descriptor.hpp"

namespace seda::builtin {

// A standard stream, a pipe or a device. It is never emptied, replaced or opened anew.
class StreamOutput final : public Output {
 public:
  explicit StreamOutput(const std::string& path);

  void write(std::string_view& lines) override;
  void sync() override;
  void flush() override { stream_.close(); }
  [[nodiscard]] bool is_terminal() const override;

 private:
  Descriptor stream_;
  const bool redirected_to_file_;
  // A parent may capture output in a file that never had a name, which does not count as deleted.
  const bool file_had_name_;
};

}  // namespace seda::builtin
