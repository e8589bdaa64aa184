#include "seda/builtin/message.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <string>

namespace seda::builtin {

Record binary_message(std::string_view bytes, Origin origin) {
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  std::string text{Base64{bytes.data()}, Base64{bytes.data() + bytes.size()}};
  text.append((3 - bytes.size() % 3) % 3, '=');
  Record record{origin};
  record.set("message_base64", text);
  return record;
}

}  // namespace seda::builtin
