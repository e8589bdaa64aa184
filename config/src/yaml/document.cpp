#include "document.hpp"

#include <fcntl.h>

#include <array>

#include "seda/builtin/descriptor.hpp"
#include "variables.hpp"
#include "yaml.hpp"

namespace seda::config {

std::string read_file(const std::string& path) {
  auto file = builtin::Descriptor::open(path, O_RDONLY);
  std::string bytes;
  std::array<char, 65536> block{};
  for (std::size_t count = 1; count > 0 && bytes.size() <= largest_file;) {
    count = file.read(block);
    bytes.append(block.data(), count);
  }
  return bytes;
}

Node read_document(std::string_view bytes, const Environment& environment, Problems& problems) {
  Node root = read_yaml(bytes, problems);
  std::erase_if(root.children, [](const Node& entry) { return entry.key.starts_with("x-"); });
  expand_variables(root, environment, problems);
  return root;
}

std::span<const Node> stages_of(const Node& root) {
  const Node* stages = root.find("stages");
  return stages != nullptr && stages->is_map() ? stages->children : std::span<const Node>{};
}

}  // namespace seda::config
