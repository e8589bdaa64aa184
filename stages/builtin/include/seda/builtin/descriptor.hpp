#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

namespace seda::builtin {

// Throws std::system_error for errno, with a message such as "cannot read 'a.log': Is a directory".
[[noreturn]] void throw_errno(std::string_view action, std::string_view name);

// Whether a path to write to names a stream that the process has already: "-", /dev/stdout or
// /dev/stderr. Whoever started the process has chosen whether that is emptied or appended to.
bool is_standard_output(std::string_view path);
bool is_standard_stream(std::string_view path);

// An open file, pipe or device. Every error is a std::system_error that names it.
class Descriptor {
 public:
  // The path "-" is standard input, or standard output if `flags` are for writing. Prints a notice
  // to standard error if it has to wait for the reader of a FIFO.
  static Descriptor open(const std::string& path, int flags);

  // Owns the result of a call that returns a descriptor. Throws for errno if `number` is -1.
  Descriptor(int number, std::string name);
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_regular_file() const;
  [[nodiscard]] bool is_deleted() const { return status().st_nlink == 0; }
  [[nodiscard]] std::uint64_t size() const { return static_cast<std::uint64_t>(status().st_size); }
  [[nodiscard]] struct stat status() const;

  // These are for a regular file. read_at() leaves the file position alone, and returns fewer bytes
  // at the end of the file.
  [[nodiscard]] std::string read_at(std::uint64_t offset, std::size_t count) const;
  void seek(std::uint64_t offset);
  void sync();
  void truncate(std::uint64_t size);  // Does nothing to a standard stream or a device.

  // The offset after the last line feed before `end`, or 0.
  [[nodiscard]] std::uint64_t start_of_line(std::uint64_t end) const;

  // Waits for some bytes, and returns their count. Returns 0 at the end, or once a stop is
  // requested.
  std::size_t read(std::span<char> buffer, const std::stop_token& stop = {});

  // Shortens `bytes` as they are accepted, so that after an error it holds what was not written.
  void write(std::string_view& bytes);

  // Unlike the destructor, throws the write errors that some file systems report only at close.
  void close();

 private:
  void await(short events, const std::stop_token& stop) const;

  int number_;
  std::string name_;
};

}  // namespace seda::builtin
