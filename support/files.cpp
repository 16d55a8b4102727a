#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>

#include "support/error.hpp"

namespace bcast {
namespace {

constexpr size_t piece_size = 1 << 16;

[[noreturn]] void fail(std::string_view action, const Path& path) {
    throw InputError(fmt::format("cannot {} {}: {}", action, path.string(), std::strerror(errno)));
}

void collect_files(const Path& folder, std::string_view name, std::set<Path>& visited, std::vector<Path>& files) {
    std::error_code error;
    const std::filesystem::directory_iterator listing(folder, error);
    if (error) throw InputError(fmt::format("cannot read the folder {}: {}", folder.string(), error.message()));
    if (!visited.insert(canonical(folder)).second) return;
    for (const Path& path : std::set<Path>(begin(listing), end(listing))) {
        // It may have led to results, whose absence would go unnoticed.
        if (is_symlink(path) && !exists(path, error))
            throw InputError(fmt::format("{} is a link that leads nowhere", path.string()));
        if (is_directory(path)) collect_files(path, name, visited, files);
        if (path.filename() == name) files.push_back(path);
    }
}

}  // namespace

void read_in_pieces(const Path& path, const std::function<void(std::string_view)>& take) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) fail("read", path);
    std::string piece(piece_size, '\0');
    while (const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), piece.data(), piece.size()))) {
        if (size < 0) fail("read", path);
        take({piece.data(), static_cast<size_t>(size)});
    }
}

void require_text(const Path& path, std::string_view content) {
    if (content.contains('\0')) {
        throw InputError(fmt::format("{} is UTF-16 or binary; save it as UTF-8 text", path.string()));
    }
}

std::string read_bytes(const Path& path) {
    std::string bytes;
    read_in_pieces(path, [&](std::string_view piece) { bytes += piece; });
    return bytes;
}

std::string read_text(const Path& path) {
    std::string text;
    read_in_pieces(path, [&](std::string_view piece) {
        require_text(path, piece);
        text += piece;
    });
    return text;
}

std::vector<Path> files_named(const Path& folder, std::string_view name) {
    std::vector<Path> files;
    std::set<Path> visited;
    collect_files(folder, name, visited, files);
    std::ranges::sort(files);
    return files;
}

void make_folder(const Path& path) {
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error) throw InputError(fmt::format("cannot create folder {}: {}", path.string(), error.message()));
}

AtomicFile::AtomicFile(Path path) : path_(std::move(path)) {
    const Path folder = path_.has_parent_path() ? path_.parent_path() : ".";
    make_folder(folder);
    temporary_ = folder / fmt::format(".{}.{}", path_.filename().string(), getpid());
    // A nameless file leaves nothing behind even after SIGKILL. Network file systems do not have them.
    file_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
    if (file_) return;
    nameless_ = false;
    file_ = Descriptor(open(temporary_.c_str(), O_CREAT | O_TRUNC | O_WRONLY | O_CLOEXEC, 0666));
    if (!file_) fail("write", path_);
}

AtomicFile::~AtomicFile() {
    unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
    buffer_ += bytes;
    if (buffer_.size() >= piece_size) flush();
}

void AtomicFile::flush() {
    for (std::string_view rest = buffer_; !rest.empty();) {
        const ssize_t written = TEMP_FAILURE_RETRY(::write(file_.get(), rest.data(), rest.size()));
        if (written < 0) fail("write", path_);
        rest.remove_prefix(written);
    }
    buffer_.clear();
}

void AtomicFile::commit() {
    flush();
    if (nameless_) {
        const std::string self = fmt::format("/proc/self/fd/{}", file_.get());
        unlink(temporary_.c_str());
        if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) fail("write", path_);
    }
    if (rename(temporary_.c_str(), path_.c_str()) != 0) fail("write", path_);
}

void write_file(const Path& path, std::string_view bytes) {
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
}

Path file_behind(const Path& path) {
    constexpr int most_links = 40;
    Path file = path;
    for (int links = 0; is_symlink(file); ++links) {
        if (links == most_links) throw InputError(fmt::format("{} is a link that leads in a circle", path.string()));
        file = file.parent_path() / read_symlink(file);
    }
    return weakly_canonical(absolute(file));
}

void update_file(const Path& path, std::string_view bytes) {
    const Path file = file_behind(path);
    if (!exists(file)) return write_file(file, bytes);
    if (hard_link_count(file) > 1) {
        // Another file in its place would part it from its other names.
        if (!(std::ofstream(file, std::ios::binary) << bytes << std::flush)) fail("write", path);
        return;
    }
    const auto kept = status(file).permissions();
    write_file(file, bytes);
    permissions(file, kept);
}

ScratchFolder::ScratchFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "bcast-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) fail("create", pattern);
    path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
}

Descriptor lock_folder(const Path& path) {
    make_folder(path);
    Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder) fail("open", path);
    if (flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        throw InputError(
            fmt::format("another bcast is writing to {}; wait for it, or choose another folder", path.string()));
    }
    return folder;
}

}  // namespace bcast
