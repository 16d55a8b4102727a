#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/descriptor.hpp"

namespace bcast {

using Path = std::filesystem::path;

/// Calls `take` with successive pieces of a file.
void read_in_pieces(const Path& path, const std::function<void(std::string_view)>& take);

/// Refuses UTF-16 and binary data by name, where a parser would only see nonsense.
void require_text(const Path& path, std::string_view content);

std::string read_bytes(const Path& path);
std::string read_text(const Path& path);

/// In and under `folder`, in order. Links are followed, and each folder is read once.
std::vector<Path> files_named(const Path& folder, std::string_view name);

void make_folder(const Path& path);

/// A file that takes the place of `path` whole, on `commit`, or not at all.
class AtomicFile {
public:
    explicit AtomicFile(Path path);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    void write(std::string_view bytes);
    void commit();

private:
    void flush();

    Path path_;
    Path temporary_;
    Descriptor file_;
    bool nameless_ = true;
    std::string buffer_;
};

void write_file(const Path& path, std::string_view bytes);

/// Where a path leads, through any links, whether or not there is a file yet.
Path file_behind(const Path& path);

/// For a file that users keep: its links and permissions stay as they are.
void update_file(const Path& path, std::string_view bytes);

/// A new folder that is removed, with all in it, when this goes.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    const Path& path() const { return path_; }

private:
    Path path_;
};

/// Creates a folder and keeps other bcast processes from writing to it while the result lives.
Descriptor lock_folder(const Path& path);

}  // namespace bcast
