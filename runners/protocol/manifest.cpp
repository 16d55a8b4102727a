#include "runners/protocol/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"

namespace bcast {
namespace {

Target parse_target(std::string_view line, const Path& folder) {
    const auto fields = split(line, '\t');
    const auto overhead = fields.size() >= 3 ? parse_integer(fields[1]) : std::nullopt;
    const auto min_rank = fields.size() >= 3 ? parse_integer(fields[2]) : std::nullopt;
    if (!overhead || !min_rank)
        throw InputError(fmt::format("{} is damaged; build its worker again", (folder / manifest_file).string()));
    return {TargetName::parse(fields[0]),
            static_cast<Overhead>(*overhead),
            static_cast<size_t>(*min_rank),
            fields.size() > 3 ? std::string(fields[3]) : "",
            fields.size() > 4 && fields[4] == "gpu",
            folder / worker_file};
}

}  // namespace

std::string manifest_text(const Runner& runner, std::string_view label) {
    std::string text;
    for (const DeviceEntry& device : runner.devices()) {
        const TargetName name{runner.engine, {}, runner.version, std::string(label), device.name};
        text += fmt::format("{}\t{}\t{}\t{}\t{}\n", TargetName::parse(name.text()).text(),
                            static_cast<int>(device.overhead), runner.min_rank, one_line(device.why_absent, 200),
                            device.is_gpu ? "gpu" : "");
    }
    return text;
}

std::vector<Target> find_targets(const std::vector<Path>& folders) {
    std::vector<Target> targets;
    for (const Path& folder : folders) {
        const size_t from_earlier_folders = targets.size();
        std::error_code error;
        for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
            if (!exists(entry.path() / manifest_file, error)) continue;
            const std::string text = read_text(entry.path() / manifest_file);
            for (const std::string_view line : lines_of(text)) {
                Target target = parse_target(line, entry.path());
                const auto twin = std::find_if(targets.begin(), targets.end(),
                                               [&](const Target& each) { return each.name == target.name; });
                if (twin == targets.end()) {
                    targets.push_back(std::move(target));
                } else if (static_cast<size_t>(twin - targets.begin()) >= from_earlier_folders) {
                    throw InputError(fmt::format("{} and {} are both {}; add one again with --as LABEL",
                                                 twin->worker.string(), target.worker.string(), target.name.build()));
                }
            }
        }
    }
    std::sort(targets.begin(), targets.end(),
              [](const Target& left, const Target& right) { return left.name < right.name; });
    return targets;
}

const Target& target_named(const std::vector<Target>& targets, std::string_view name) {
    if (targets.empty())
        throw InputError(fmt::format("unknown target '{}': no engine is installed; add one with scripts/engine",
                                     one_line(name, 80)));
    std::vector<std::string> all;
    std::vector<std::string> begun;
    for (const Target& target : targets) {
        all.push_back(target.name.text());
        if (lower(all.back()) == lower(name)) return target;
        if (lower(all.back()).starts_with(lower(name))) begun.push_back(all.back());
    }
    if (begun.empty()) throw unknown_name("target", name, all);
    if (begun.size() > 1)
        throw InputError(fmt::format("target '{}' could be any of {}", one_line(name, 80), join(begun, ", ")));
    return target_named(targets, begun.front());
}

}  // namespace bcast
