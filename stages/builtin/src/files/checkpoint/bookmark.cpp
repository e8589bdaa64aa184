#include "bookmark.hpp"

#include <zlib.h>

namespace seda::builtin {

Fingerprint Fingerprint::of(std::string_view bytes) { return Fingerprint{}.extended(bytes); }

Fingerprint Fingerprint::extended(std::string_view more) const {
  if (more.empty()) {
    return *this;  // zlib takes a null pointer as a request to start again.
  }
  return {bytes + more.size(),
          crc32_z(crc32, reinterpret_cast<const Bytef*>(more.data()), more.size())};
}

}  // namespace seda::builtin
