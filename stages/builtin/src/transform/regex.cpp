#include "seda/builtin/regex.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <format>
#include <new>
#include <set>
#include <stdexcept>

namespace seda::builtin {

template <auto Free>
struct Freer {
  void operator()(auto* pointer) const { Free(pointer); }
};

namespace {

// The stack and the heap grow only as far as a search needs.
constexpr std::size_t largest_jit_stack = std::size_t{64} << 20;
constexpr std::uint32_t largest_heap_kib = 64 << 10;

constexpr std::uint32_t most_steps = 10'000'000;

template <class T, auto Free>
using Owned = std::unique_ptr<T, Freer<Free>>;

PCRE2_SPTR code_units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

std::string error_text(int code) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(code, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

template <class T>
T info(const pcre2_code* code, std::uint32_t what) {
  T value{};
  pcre2_pattern_info(code, what, static_cast<void*>(&value));
  return value;
}

// What a search writes to. Each thread has one for all patterns.
class Workspace {
 public:
  Workspace() {
    if (!context_) {
      throw std::bad_alloc{};
    }
    pcre2_set_match_limit(context_.get(), most_steps);
    pcre2_set_heap_limit(context_.get(), largest_heap_kib);
  }

  pcre2_match_context* context() { return context_.get(); }

  pcre2_match_data* data(std::uint32_t pairs) {
    if (pairs > pairs_) {
      pairs_ = 0;
      data_.reset(pcre2_match_data_create(pairs, nullptr));
      pairs_ = data_ ? pairs : throw std::bad_alloc{};
    }
    return data_.get();
  }

  // Few patterns need more than the default stack. False if the stack cannot grow any further.
  bool enlarge_stack() {
    if (stack_) {
      return false;
    }
    stack_.reset(pcre2_jit_stack_create(largest_jit_stack / 1024, largest_jit_stack, nullptr));
    pcre2_jit_stack_assign(context_.get(), nullptr, stack_.get());
    return stack_ != nullptr;
  }

 private:
  Owned<pcre2_jit_stack, pcre2_jit_stack_free> stack_;
  Owned<pcre2_match_context, pcre2_match_context_free> context_{
      pcre2_match_context_create(nullptr)};
  Owned<pcre2_match_data, pcre2_match_data_free> data_;
  std::uint32_t pairs_ = 0;
};

// Each entry of the table is a group's number in two bytes, and then its name.
std::vector<Regex::Group> named_groups_of(const pcre2_code* code) {
  const auto* entry = info<PCRE2_SPTR>(code, PCRE2_INFO_NAMETABLE);
  std::vector<Regex::Group> groups(info<std::uint32_t>(code, PCRE2_INFO_NAMECOUNT));
  for (Regex::Group& group : groups) {
    group = {reinterpret_cast<const char*>(entry + 2), (std::size_t{entry[0]} << 8) | entry[1]};
    entry += info<std::uint32_t>(code, PCRE2_INFO_NAMEENTRYSIZE);
  }
  std::ranges::sort(groups, {}, &Regex::Group::number);
  return groups;
}

}  // namespace

struct Regex::Compiled {
  Owned<pcre2_code, pcre2_code_free> code;
  decltype(&pcre2_match) match = nullptr;
  std::uint32_t pairs = 0;
  std::vector<Group> groups;
  bool repeats_names = false;
};

Regex::Regex(std::string_view pattern) {
  int error = 0;
  std::size_t offset = 0;
  auto compiled = std::make_shared<Compiled>();
  // \C could end a group in the middle of a character.
  compiled->code.reset(pcre2_compile(code_units(pattern), pattern.size(),
                                     PCRE2_UTF | PCRE2_DUPNAMES | PCRE2_NEVER_BACKSLASH_C, &error,
                                     &offset, nullptr));
  if (!compiled->code) {
    throw std::invalid_argument{
        std::format("invalid regex: {}, at offset {}", error_text(error), offset)};
  }
  pcre2_jit_compile(compiled->code.get(), PCRE2_JIT_COMPLETE);
  const bool machine_code = info<std::size_t>(compiled->code.get(), PCRE2_INFO_JITSIZE) > 0;
  compiled->match = machine_code ? pcre2_jit_match : pcre2_match;
  compiled->pairs = info<std::uint32_t>(compiled->code.get(), PCRE2_INFO_CAPTURECOUNT) + 1;
  compiled->groups = named_groups_of(compiled->code.get());
  std::set<std::string_view> names;
  compiled->repeats_names = !std::ranges::all_of(
      compiled->groups, [&](const Group& group) { return names.insert(group.name).second; });
  compiled_ = std::move(compiled);
}

std::optional<Regex::Match> Regex::search(std::string_view subject) const {
  thread_local Workspace workspace;
  pcre2_match_data* data = workspace.data(compiled_->pairs);
  int result = 0;
  do {
    result = compiled_->match(compiled_->code.get(), code_units(subject), subject.size(), 0,
                              PCRE2_NO_UTF_CHECK, data, workspace.context());
  } while (result == PCRE2_ERROR_JIT_STACKLIMIT && workspace.enlarge_stack());
  if (result == PCRE2_ERROR_NOMATCH) {
    return std::nullopt;
  }
  if (result < 0) {
    throw std::runtime_error{"the regex gave up: " + error_text(result)};
  }
  return Match{subject, pcre2_get_ovector_pointer(data)};
}

const std::vector<Regex::Group>& Regex::named_groups() const { return compiled_->groups; }

bool Regex::repeats_names() const { return compiled_->repeats_names; }

}  // namespace seda::builtin
