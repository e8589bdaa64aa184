#include "yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "source_text.hpp"
#include "yaml_errors.hpp"

namespace seda::config {
namespace {

// These limits apply with every alias expanded, so a small file cannot multiply into a large one.
constexpr std::size_t deepest_nesting = 64;
constexpr std::size_t most_values = 250'000;
constexpr std::size_t most_text = 4 * largest_file;

Mark to_mark(const YAML::Mark& mark) {
  return {std::max(mark.line + 1, 1), std::max(mark.column + 1, 1)};
}

bool is_merge_key(const Node& entry) { return entry.key == "<<"; }

// Builds a tree from the parser's events. yaml-cpp's own tree would let repeated keys, loops and
// unbounded aliases through.
class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(const SourceText& source, Problems& problems)
      : source_{source}, problems_{problems} {}

  std::optional<Node>& root() { return root_; }

  // The start of the multi-line quoted scalar that ends on `line`, if any. A quote that was left
  // open is closed by the next quote, and the parser fails only there.
  [[nodiscard]] std::optional<Mark> quote_closed_on(int line) const {
    return long_quote_end_ == line ? long_quote_ : std::nullopt;
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The mark of a missing value is that of the next token, which may be lines away.
    const std::optional<Node> none;
    const std::optional<Node>& key = open_.empty() ? none : open_.back().key;
    add({.mark = key ? key->mark : to_mark(mark)}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const Mark place = to_mark(mark);
    check_tag(place, tag);
    const int end = source_.closing_line(place);
    if (end == 0) {
      throw ConfigError{place, "this quote is never closed"};
    }
    if (end != place.line) {
      long_quote_ = place;
      long_quote_end_ = end;
    }
    const bool quoted = tag == "!" || tag == "tag:yaml.org,2002:str";
    add({.shape = Node::Shape::scalar,
         .mark = place,
         .text = value,
         .quoted = quoted,
         .clipped = source_.opens_clipped_block(place)},
        anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw ConfigError{to_mark(mark), "this alias refers to the value that it is part of"};
    }
    charge_copy(found->second, to_mark(mark), open_.size());
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Node::Shape::list, to_mark(mark), tag, anchor, style);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Node::Shape::map, to_mark(mark), tag, anchor, style);
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    bool block;
    std::optional<Node> key{};  // Read, and waiting for its value.
    std::map<std::string, Mark> keys{};
  };

  void check_tag(Mark mark, const std::string& tag) {
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      problems_.add(
          mark, std::format("the tag '{}' means nothing here; to use it as text, quote it", tag));
    }
  }

  void charge(const Node& node, Mark mark, std::size_t depth) {
    if (depth > deepest_nesting) {
      throw ConfigError{mark, std::format("values are nested more than {} deep", deepest_nesting)};
    }
    text_ += node.text.size() + node.key.size();
    if (++values_ > most_values || text_ > most_text) {
      throw ConfigError{mark, std::format("with its aliases spelled out, the file has more than {} "
                                          "values or {} MiB of text",
                                          most_values, most_text >> 20)};
    }
  }

  void charge_copy(const Node& node, Mark mark, std::size_t depth) {
    charge(node, mark, depth);
    for (const Node& child : node.children) {
      charge_copy(child, mark, depth + 1);
    }
  }

  void open(Node::Shape shape, Mark mark, const std::string& tag, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    check_tag(mark, tag);
    open_.push_back({{.shape = shape, .mark = mark}, anchor, style != YAML::EmitterStyle::Flow});
    charge(open_.back().node, mark, open_.size());
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    merge(done);
    add(std::move(done.node), done.anchor);
  }

  // Replaces `<<` by the entries that it brings. A map's own entries win, then the earlier ones.
  static void merge(Open& map) {
    std::vector<Node>& entries = map.node.children;
    const auto found = std::ranges::find_if(entries, is_merge_key);
    if (!map.node.is_map() || found == entries.end()) {
      return;
    }
    const Node merged = std::move(*found);
    entries.erase(found);
    for (const Node& other : merged.is_list() ? merged.children : std::vector{merged}) {
      if (!other.is_map()) {
        throw ConfigError{merged.key_mark, "'<<' takes a mapping or a list of mappings"};
      }
      for (const Node& entry : other.children) {
        if (map.keys.emplace(entry.key, entry.key_mark).second) {
          entries.push_back(entry);
        }
      }
    }
  }

  void add(Node node, YAML::anchor_t anchor) {
    charge(node, node.mark, open_.size());
    if (anchor != YAML::NullAnchor) {
      charge_copy(node, node.mark, 0);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      add_document(std::move(node));
    } else if (Open& parent = open_.back(); parent.node.is_list()) {
      parent.node.children.push_back(std::move(node));
    } else if (parent.key) {
      const Node key = std::move(*parent.key);
      parent.key.reset();
      add_entry(parent, key, std::move(node));
    } else {
      parent.key = std::move(node);
    }
  }

  void add_document(Node node) {
    if (node.shape == Node::Shape::null) {
      return;  // As after a closing `---`.
    }
    if (root_) {
      throw ConfigError{node.mark, "a second document begins here; a pipeline file holds one"};
    }
    root_ = std::move(node);
  }

  // YAML reads `{greeting: Hello, world}` as if it ended in `world: null`.
  [[nodiscard]] bool lacks_colon(const Node& key) const {
    const std::string_view line = source_.from(key.mark);
    const std::size_t next = line.find_first_not_of(" \t", key.text.size());
    return !key.quoted && line.starts_with(key.text) &&
           (next == std::string_view::npos || line[next] != ':');
  }

  void add_entry(Open& map, const Node& key, Node value) {
    if (map.block && source_.indented_with_tab(key.mark.line)) {
      throw tab_error(key.mark.line);
    }
    if (!key.is_scalar()) {
      throw ConfigError{
          key.mark, key.is_map() ? "a key must be text; a value that starts with '{{' needs quotes"
                                 : "a key must be text; put it in quotes"};
    }
    if (!map.block && value.shape == Node::Shape::null && lacks_colon(key)) {
      problems_.add(key.mark, std::format("'{}' has no value; inside {{...}}, a ':' needs a space "
                                          "after it, and text with a comma needs quotes",
                                          key.text));
      return;
    }
    if (const auto [first, added] = map.keys.emplace(key.text, key.mark); !added) {
      problems_.add(key.mark, std::format("the key '{}' is repeated; it is first on line {}",
                                          key.text, first->second.line));
      return;
    }
    value.key = key.text;
    value.key_mark = key.mark;
    map.node.children.push_back(std::move(value));
  }

  const SourceText& source_;
  Problems& problems_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::optional<Node> root_;
  std::optional<Mark> long_quote_;  // The last quoted scalar that spans lines.
  int long_quote_end_ = 0;
  std::size_t values_ = 0;
  std::size_t text_ = 0;
};

// yaml-cpp scans to the end of a `[...]` or `{...}` before it reports anything, and uses 250 bytes
// of memory a token. So TreeBuilder's own limits would come too late.
void check_punctuation(std::string_view text) {
  const auto starts_value = [](char c) { return c == '[' || c == '{' || c == ','; };
  if (std::cmp_greater(std::ranges::count_if(text, starts_value), most_values)) {
    throw ConfigError{
        Mark{}, std::format("the file has more than {} commas and opening brackets", most_values)};
  }
}

}  // namespace

Node read_yaml(std::string_view bytes, Problems& problems) {
  if (bytes.size() > largest_file) {
    throw ConfigError{Mark{}, std::format("the file is larger than {} MiB", largest_file >> 20)};
  }
  const SourceText source{bytes};
  check_punctuation(source.utf8());
  TreeBuilder builder{source, problems};
  // With a line feed at the end, a quote that is left open always reaches the builder.
  std::istringstream stream{source.utf8() + '\n'};
  try {
    YAML::Parser parser{stream};
    // A stray comma after the document makes the parser report empty documents for ever.
    for (int documents = 1; parser.HandleNextDocument(builder); ++documents) {
      if (documents > 3) {
        throw ConfigError{Mark{}, "invalid YAML: there is more after the end of the document"};
      }
    }
  } catch (const YAML::Exception& error) {
    const Mark mark = to_mark(error.mark);
    if (const auto quote = builder.quote_closed_on(mark.line)) {
      throw ConfigError{*quote, "this quote is not closed on its line"};
    }
    throw syntax_error(mark, error.msg, source);
  }
  return std::move(builder.root()).value_or(Node{});
}

Node read_yaml(std::string_view bytes) {
  Problems problems;
  Node node = read_yaml(bytes, problems);
  problems.raise();
  return node;
}

}  // namespace seda::config
