#include "decompressor.hpp"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <format>
#include <new>
#include <stdexcept>

namespace seda::builtin {
namespace {

using namespace std::string_view_literals;

class Gzip final : public Decompressor {
 public:
  Gzip() {
    constexpr int gzip_header = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_header) != Z_OK) {
      throw std::bad_alloc{};
    }
  }
  ~Gzip() override { inflateEnd(&stream_); }

  std::size_t unpack(std::string_view& packed, std::span<char> text) override {
    stream_.next_out = reinterpret_cast<Bytef*>(text.data());
    stream_.avail_out = static_cast<uInt>(text.size());
    do {
      if (complete_) {  // Tapes and some tools pad a file with zeros.
        packed.remove_prefix(std::min(packed.find_first_not_of('\0'), packed.size()));
        complete_ = packed.empty();
      }
      if (!complete_) {
        unpack_some(packed);
      }
    } while (stream_.avail_out == text.size() && !packed.empty() && damage_.empty());
    // The text before the damage is returned first.
    if (stream_.avail_out == text.size() && !damage_.empty()) {
      throw std::invalid_argument{std::format("its gzip data is damaged ({})", damage_)};
    }
    return text.size() - stream_.avail_out;
  }

  [[nodiscard]] bool is_complete() const override { return complete_; }

 private:
  void unpack_some(std::string_view& packed) {
    stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_.avail_in = static_cast<uInt>(packed.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    packed.remove_prefix(packed.size() - stream_.avail_in);
    if (result == Z_STREAM_END) {
      complete_ = true;
      inflateReset(&stream_);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      damage_ = stream_.msg != nullptr ? stream_.msg : zError(result);
    }
  }

  z_stream stream_{};
  bool complete_ = false;
  std::string_view damage_;
};

class Zstd final : public Decompressor {
 public:
  Zstd() {
    if (!stream_) {
      throw std::bad_alloc{};
    }
    // For `zstd --long`. Memory is taken only as a frame asks for it.
    ZSTD_DCtx_setParameter(stream_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  std::size_t unpack(std::string_view& packed, std::span<char> text) override {
    ZSTD_inBuffer in{packed.data(), packed.size(), 0};
    ZSTD_outBuffer out{text.data(), text.size(), 0};
    for (bool more = in.size > 0 || !complete_; more; more = out.pos == 0 && in.pos < in.size) {
      const std::size_t result = ZSTD_decompressStream(stream_.get(), &out, &in);
      if (ZSTD_isError(result) != 0) {
        throw std::invalid_argument{
            std::format("its zstd data is damaged ({})", ZSTD_getErrorName(result))};
      }
      complete_ = result == 0;
    }
    packed.remove_prefix(in.pos);
    return out.pos;
  }

  [[nodiscard]] bool is_complete() const override { return complete_; }

 private:
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool complete_ = false;
};

struct Magic {
  std::string_view bytes;
  std::string_view compression;
};

constexpr auto magics =
    std::to_array<Magic>({{"\x1f\x8b"sv, "gzip"},
                          {"\x28\xb5\x2f\xfd"sv, "zstd"},
                          {"\x50\x2a\x4d\x18"sv, "zstd"},  // As pzstd writes it.
                          {"\xfd\x37zXZ\0"sv, "xz"},
                          {"\x04\x22\x4d\x18"sv, "lz4"},
                          {"PK\x03\x04"sv, "zip"}});

// After "BZh" comes the size of a block as one digit.
bool is_bzip2(std::string_view bytes) {
  return bytes.starts_with("BZh") && bytes.size() > 4 && bytes.substr(4).starts_with("1AY&SY");
}

}  // namespace

std::unique_ptr<Decompressor> Decompressor::for_data(std::string_view bytes) {
  std::string_view compression = is_bzip2(bytes) ? "bzip2" : "";
  for (const Magic& magic : magics) {
    compression = bytes.starts_with(magic.bytes) ? magic.compression : compression;
  }
  if (compression.empty()) {
    return nullptr;
  }
  if (compression == "gzip") {
    return std::make_unique<Gzip>();
  }
  if (compression == "zstd") {
    return std::make_unique<Zstd>();
  }
  throw std::invalid_argument{std::format(
      "it is compressed with {}, and only gzip and zstd are read; unpack it first", compression)};
}

bool Decompressor::could_become_magic(std::string_view bytes) {
  return std::ranges::any_of(magics, [&](const Magic& magic) {
    return bytes.size() < magic.bytes.size() && magic.bytes.starts_with(bytes);
  });
}

}  // namespace seda::builtin
