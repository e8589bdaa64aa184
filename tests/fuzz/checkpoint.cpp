#include <sys/mman.h>

#include <stdexcept>

#include "seda/builtin/encoding.hpp"
#include "stages/builtin/src/files/checkpoint/checkpoint_format.hpp"
#include "targets.hpp"

namespace fuzz {
namespace {

using seda::builtin::Bookmark;
using seda::builtin::encode_checkpoint;

std::optional<std::vector<Bookmark>> bookmarks_in(std::string_view text) try {
  seda::builtin::Descriptor file{::memfd_create("mark", MFD_CLOEXEC), "mark"};
  file.write(text);
  file.seek(0);
  return seda::builtin::decode_checkpoint(std::move(file)).bookmarks;
} catch (const std::runtime_error& error) {
  require(std::string_view{error.what()}.starts_with("the checkpoint 'mark' "),
          "a refusal names the checkpoint");
  return std::nullopt;
}

// Few inputs have the right checksum, so each also serves as the content of a sound checkpoint.
void check_made_from(std::string_view input) {
  const std::uint64_t number = std::hash<std::string_view>{}(input);
  const auto fingerprint = seda::builtin::Fingerprint::of(input.substr(0, 1024));
  const std::string path = seda::builtin::repair_utf8(input.substr(0, 4096));
  const std::vector<Bookmark> made{
      {.location = {.path = path,
                    .log_path = "log",
                    .id = {number, ~number},
                    .packed = fingerprint,
                    .link = path},
       .done = {.mark = {fingerprint, {number | 8, input.size()}, fingerprint},
                .gaps = {{{0, 0}, 2}, {{3, 1}, 8}},
                .unended_line = number / 2},
       .role = static_cast<seda::builtin::Role>(number % 4),
       .missing = number % 3 == 0}};
  std::string text = encode_checkpoint(made);
  require(bookmarks_in(text) == made, "what was saved is loaded");
  const auto cut_short = bookmarks_in(text.substr(0, number % text.size()));
  require(!cut_short || cut_short == made, "one that is cut short is refused, or says the same");
  char& byte = text[number % text.size()];
  byte = static_cast<char>(static_cast<unsigned char>(byte) ^ (1U << (number >> 61)));
  const auto damaged = bookmarks_in(text);
  require(!damaged || damaged == made, "one with a wrong bit is refused, or says the same");
}

}  // namespace

bool checkpoint(std::string_view input) {
  check_made_from(input);
  const auto found = bookmarks_in(input);
  require(!found || bookmarks_in(encode_checkpoint(*found)) == found,
          "what was loaded can be saved");
  return found.has_value();
}

}  // namespace fuzz
