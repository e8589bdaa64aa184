#include "field_sets.hpp"

#include <algorithm>
#include <vector>

#include "record/members.hpp"

namespace seda::builtin {
namespace {

using KeySpan = std::span<const std::string>;

// How much of one member some paths select: all of it, things inside it, or nothing.
struct Selection {
  bool whole = false;
  std::vector<KeySpan> inside{};
};

// `container` holds the member, and is null if that is a field of the record itself.
Selection selection_of(std::string_view key, const std::vector<KeySpan>& paths,
                       const Members* container) {
  Selection selection;
  for (const KeySpan path : paths) {
    const bool from_end = container != nullptr && path.front().starts_with('-');
    if (from_end ? container->key_for(path.front()) != key : path.front() != key) {
      continue;
    }
    if (path.size() == 1) {
      selection.whole = true;
    } else {
      selection.inside.push_back(path.subspan(1));
    }
  }
  return selection;
}

Record without(const Record& record, const std::vector<KeySpan>& paths, const Members* container) {
  Record result{record.origin(), record.bytes()};
  for (const auto [key, value] : record) {
    const auto [whole, inside] = selection_of(key, paths, container);
    if (whole) {
      continue;
    }
    if (auto inner = inside.empty() ? std::nullopt : Members::of(value)) {
      inner->record = without(inner->record, inside, &*inner);
      result.append(key, inner->pack().view());
    } else {
      result.append(key, value);
    }
  }
  return result;
}

Record only(const Record& record, const std::vector<KeySpan>& paths, const Members* container) {
  constexpr std::size_t usual_bytes = 256;  // Unused capacity does not count against `max_bytes`.
  Record result{record.origin(), std::min(record.bytes(), usual_bytes)};
  std::size_t left_out = 0;  // Since the last member that was kept.
  const auto keep = [&](std::string_view key, Value value) {
    for (; left_out > 0 && container != nullptr && container->is_array; --left_out) {
      result.append("", Value::null());
    }
    result.append(key, value);
  };
  for (const auto [key, value] : record) {
    const auto [whole, inside] = selection_of(key, paths, container);
    auto inner = whole || inside.empty() ? std::nullopt : Members::of(value);
    if (inner) {
      inner->record = only(inner->record, inside, &*inner);
    }
    if (whole) {
      keep(key, value);
    } else if (inner && !inner->record.empty()) {
      keep(key, inner->pack().view());
    } else {
      ++left_out;
    }
  }
  return result;
}

std::vector<KeySpan> paths_of(std::span<const FieldPath> fields) {
  std::vector<KeySpan> paths(fields.size());
  std::ranges::transform(fields, paths.begin(), &FieldPath::keys);
  return paths;
}

}  // namespace

void erase_fields(Record& record, std::span<const FieldPath> fields) {
  if (std::ranges::any_of(fields, &FieldPath::nested)) {
    record = without(record, paths_of(fields), nullptr);
    return;
  }
  for (const FieldPath& field : fields) {
    record.erase(field.keys().front());
  }
}

Record only_fields(const Record& record, std::span<const FieldPath> fields) {
  return only(record, paths_of(fields), nullptr);
}

}  // namespace seda::builtin
