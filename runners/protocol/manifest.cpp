#include "runners/protocol/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/shell.hpp"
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
            folder / worker_file,
            fields.size() > 5 ? static_cast<int>(parse_integer(fields[5]).value_or(0)) : 0,
            fields.size() > 6 && fields[6] == "optimiser"};
}

std::vector<std::string> command_of(const Adapter& adapter) {
    return {adapter.python, (adapter.host / "host.py").string(), adapter.library.string(), adapter.file.string(),
            adapter.argument};
}

}  // namespace

std::vector<std::string> Target::command() const {
    return adapter ? command_of(*adapter) : std::vector{worker.string()};
}

std::vector<std::string> Target::environment() const {
    const Path file = worker.parent_path() / "environment.txt";
    const std::string text = !adapter && exists(file) ? read_text(file) : "";
    std::vector<std::string> variables;
    for (const std::string_view line : lines_of(text)) {
        if (!line.empty()) variables.emplace_back(line);
    }
    return variables;
}

std::vector<Target> targets_of(const Adapter& adapter) {
    constexpr double longest_import_seconds = 300;
    constexpr int lacks_package = 77;
    const ScratchFolder scratch;
    const Path manifest = scratch.path() / manifest_file;
    const Path complaint = scratch.path() / "complaint.txt";
    if (run_shell("command -v " + shell_word(adapter.python), longest_import_seconds).status != 0)
        throw InputError(fmt::format("there is no interpreter {}; name one with --python", adapter.python));
    const ShellResult run = run_shell(fmt::format("BCAST_COMPLAINT={} {} --manifest {}", shell_word(complaint.string()),
                                                  shell_words(command_of(adapter)), shell_word(manifest.string())),
                                      longest_import_seconds);
    if (exists(complaint)) {
        const std::string message = read_text(complaint);
        if (run.status == lacks_package) throw Unavailable(message);
        throw InputError(message);
    }
    if (!exists(manifest)) {
        const auto lines = lines_of(trim(run.output));
        throw InputError(fmt::format("{} ended with status {} while it loaded {}{}", adapter.python, run.status,
                                     adapter.file.string(), lines.empty() ? "" : ": " + one_line(lines.back(), 300)));
    }
    const std::string text = read_text(manifest);
    std::vector<Target> targets;
    for (const std::string_view line : lines_of(text))
        targets.emplace_back(parse_target(line, adapter.host)).adapter = adapter;
    return targets;
}

std::string manifest_text(const Runner& runner, std::string_view label) {
    std::string text;
    for (const DeviceEntry& device : runner.devices()) {
        const TargetName name{runner.engine, {}, runner.version, std::string(label), device.name};
        text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\n", TargetName::parse(name.text()).text(),
                            static_cast<int>(device.overhead), runner.min_rank, one_line(device.why_absent, 200),
                            device.is_gpu ? "gpu" : "", device.compile_seconds, runner.is_optimiser ? "optimiser" : "");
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
                const auto twin =
                    std::ranges::find_if(targets, [&](const Target& each) { return each.name == target.name; });
                if (twin == targets.end()) {
                    targets.push_back(std::move(target));
                } else if (static_cast<size_t>(twin - targets.begin()) >= from_earlier_folders) {
                    throw InputError(fmt::format("{} and {} are both {}; add one again with --as LABEL",
                                                 twin->worker.string(), target.worker.string(), target.name.build()));
                }
            }
        }
    }
    std::ranges::sort(targets, [](const Target& left, const Target& right) { return left.name < right.name; });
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
    for (const Target& target : targets) {
        // A shipped adapter's label only keeps its results apart from those of a native runner.
        const TargetName unlabelled{target.name.engine, {}, target.name.version, "", target.name.device};
        if (target.adapter && lower(unlabelled.text()) == lower(name)) return target;
    }
    if (begun.empty()) throw unknown_name("target", name, all);
    if (begun.size() > 1)
        throw InputError(fmt::format("target '{}' could be any of {}", one_line(name, 80), join(begun, ", ")));
    return target_named(targets, begun.front());
}

}  // namespace bcast
