#pragma once

// The part that all replay programs share. Such a program runs the case in the current folder on one engine, and shares
// no code with bcast, so that what it shows is the engine's doing. `bcast confirm` judges the outputs that it leaves.

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace replay {

/// As in onnx.proto.
enum Type { f32 = 1, u8, i8, u16, i16, i32, i64, boolean = 9, f16, f64, u32, u64, bf16 = 16 };

struct Tensor {
    std::string name;
    Type type;
    std::vector<int64_t> shape;
    std::vector<char> bytes;

    size_t size() const {
        size_t count = 1;
        for (const int64_t extent : shape) count *= extent;
        return count;
    }
    size_t width() const { return std::vector<size_t>{0, 4, 1, 1, 2, 2, 4, 8, 0, 1, 2, 8, 4, 8, 0, 0, 2}.at(type); }
};

using Words = std::vector<std::string>;

/// The lines of replay.txt that begin with a name, without it.
inline std::vector<Words> lines_named(const std::string& name) {
    std::ifstream file("replay.txt");
    std::vector<Words> found;
    for (std::string line, first; std::getline(file, line);) {
        std::istringstream words(line);
        if (words >> first && first == name)
            found.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
    }
    return found;
}

inline std::string word_named(const std::string& name) {
    return lines_named(name).at(0).at(0);
}

inline int number_named(const std::string& name) {
    return std::stoi(word_named(name));
}

inline std::vector<char> bytes_in(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

/// Each line is a file, a name, a type and the extents.
inline std::vector<Tensor> tensors_named(const std::string& name) {
    std::vector<Tensor> tensors;
    for (const Words& line : lines_named(name)) {
        Tensor& tensor =
            tensors.emplace_back(Tensor{line[1], static_cast<Type>(std::stoi(line[2])), {}, bytes_in(line[0])});
        for (size_t i = 3; i < line.size(); ++i) tensor.shape.push_back(std::stoll(line[i]));
    }
    return tensors;
}

/// The whole `main`. For each run it writes `output_N`: a line with the type and the extents, and then the bytes.
template <class Engine>
int main_with() {
    const int runs = number_named("runs_in_all");
    try {
        Engine engine;
        for (int run = 0; run < runs; ++run) {
            const Tensor output = engine.run(tensors_named("input" + std::to_string(run)));
            std::ofstream file("output_" + std::to_string(run), std::ios::binary);
            file << output.type;
            for (const int64_t extent : output.shape) file << ' ' << extent;
            file.put('\n').write(output.bytes.data(), static_cast<std::streamsize>(output.bytes.size()));
        }
    } catch (const std::exception& error) {
        std::printf("refused: %s\n", error.what());
    }
    return 0;
}

}  // namespace replay
