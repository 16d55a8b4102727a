#include "gate/gzip.hpp"

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>

#include <cstring>

#include "support/error.hpp"

namespace bcast {

std::string gzipped(std::string_view text) {
    constexpr int with_gzip_header = 16;
    z_stream stream{};
    if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, MAX_WBITS + with_gzip_header, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        throw std::bad_alloc();
    std::string bytes(deflateBound(&stream, text.size()), '\0');
    stream.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream.avail_in = static_cast<uInt>(text.size());
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream.avail_out = static_cast<uInt>(bytes.size());
    deflate(&stream, Z_FINISH);
    bytes.resize(stream.total_out);
    deflateEnd(&stream);
    return bytes;
}

std::string read_gzip(const Path& file) {
    gzFile stream = gzopen(file.c_str(), "rbe");
    if (stream == nullptr) throw InputError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
    std::string text;
    std::string piece(1 << 16, '\0');
    int size = 0;
    while ((size = gzread(stream, piece.data(), static_cast<unsigned>(piece.size()))) > 0) text.append(piece, 0, size);
    // zlib passes other files through, with no checksum to show that they are whole.
    const bool is_plain = gzdirect(stream) != 0;
    if (gzclose(stream) != Z_OK || size < 0 || is_plain)
        throw InputError(fmt::format("{} is cut short or damaged", file.string()));
    return text;
}

}  // namespace bcast
