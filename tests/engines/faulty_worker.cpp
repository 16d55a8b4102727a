// A worker that really crashes, hangs and lies. FAULTS holds words of the form fault@text, each of which strikes the
// cases whose id, with a $ after it, contains that text. MISTAKES names mistakes of the loop engine.

#include <dlfcn.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <thread>

#include "runners/protocol/journal.hpp"
#include "runners/worker/guarded_memory.hpp"
#include "semantics/case_id.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "tests/engines/loop_engine.hpp"

namespace bcast::test {
namespace {

std::string setting(const char* name, const char* otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : otherwise;
}

bool strikes(std::string_view fault, const Case& item) {
    static const std::string faults = setting("FAULTS", "");
    const std::string prefix = std::string(fault) + "@";
    if (!faults.contains(prefix)) return false;
    const auto words = split(faults, ' ');
    return std::ranges::any_of(words, [&](std::string_view word) {
        return word.starts_with(prefix) && (to_id(item) + "$").find(word.substr(prefix.size())) != std::string::npos;
    });
}

bool is_heads() {
    unsigned char coin = 0;
    return getrandom(&coin, 1, 0) == 1 && coin % 2 == 0;
}

/// What a fault leaves behind in its process.
struct Damage {
    bool heap = false;
    bool latent = false;  ///< Does no harm until a later case exposes it.
    bool device = false;
    char last_read = 0;
    bool cache = false;  ///< Harms only the cases that `stale` names.
};

class FaultySession : public Session {
public:
    FaultySession(std::unique_ptr<Session> sound, Damage& damage) : sound_(std::move(sound)), damage_(damage) {}

    std::vector<Tensor> run(std::span<const Trial> trials) override {
        std::vector<Tensor> outputs = sound_->run(trials);
        trials_ = trials;
        for (size_t i = 0; i < trials.size(); ++i) {
            const Case& item = *trials[i].item;
            misbehave(item);
            const bool unlucky = strikes("flaky", item) && is_heads();
            const bool by_company =
                strikes(trials.size() > 1 ? "crowd" : "lonely", item) || (damage_.cache && strikes("stale", item));
            if (damage_.heap || unlucky || by_company || strikes("wrong", item))
                outputs[i].set(0, outputs[i].at(0) + 1);
            if (strikes("fickle", item)) spoil_in_either_way(outputs[i]);
            if (strikes("type", item)) outputs[i] = outputs[i].converted(Type::f64);
            if (trials.size() > 1) misbehave_in_company(item, outputs[i]);
            damage_.cache = damage_.cache || strikes("cache", item);
            if (strikes("shape", item)) outputs[i].shape.push_back(1);
            if (strikes("overrun", item)) outputs[i].set(outputs[i].size(), 0);
            damage_.heap = damage_.heap || strikes("damage", item) || (damage_.latent && strikes("expose", item));
            damage_.latent = damage_.latent || strikes("latent", item);
        }
        return outputs;
    }

    Placement placement(size_t trial) override {
        const Case& item = *trials_[trial].item;
        if (strikes("slow", item)) return {true, "reference_loop"};
        if (strikes("unproved", item)) return {false, "", "planted", true};
        return {!strikes("fallback", item), "vector_loop", "planted"};
    }

private:
    /// Wrong in every process, but for a cause that a coin decides.
    static void spoil_in_either_way(const Tensor& output) {
        const bool doubles = is_heads();
        for (int64_t i = 0; i < output.size(); ++i) output.set(i, doubles ? output.at(i) * 2 : 1000);
    }

    static void misbehave_in_company(const Case& item, const Tensor& output) {
        if (strikes("crowdsegv", item)) std::raise(SIGSEGV);
        if (strikes("crowdhang", item)) pause();
        if (strikes("crowdrefuse", item)) throw std::runtime_error("too many nodes");
        if (strikes("crowdoverrun", item)) output.set(output.size(), 0);
    }

    void misbehave(const Case& item) {
        damage_.device = damage_.device || strikes("sticky", item);
        if (damage_.device) throw std::runtime_error("an illegal memory access was encountered");
        if (strikes("refuse", item)) throw std::runtime_error(setting("MESSAGE", "refused at /src/engine/net.cpp:12"));
        if (strikes("mutter", item)) throw std::runtime_error(is_heads() ? "too small" : "too large");
        if (strikes("decline", item)) throw Unsupported("declined");
        if (strikes("cramped", item)) {
            const rlimit little{1 << 29, 1 << 29};
            setrlimit(RLIMIT_DATA, &little);
        }
        if (strikes("greedy", item)) release_guarded(allocate_guarded(SIZE_MAX - 3));
        if (strikes("lavish", item)) {
            auto* bytes = static_cast<std::byte*>(allocate_guarded(size_t{1} << 28));
            if (bytes[1 << 27] == poison) std::abort();
            release_guarded(bytes);
        }
        if (strikes("peek", item)) {
            const volatile char* volatile freed = std::make_unique<char[]>(8).get();
            damage_.last_read = *freed;
        }
        if (strikes("segv", item)) std::raise(SIGSEGV);
        if (strikes("kill", item)) std::raise(SIGKILL);
        if (strikes("killserver", item)) kill(getppid(), SIGKILL), pause();
        if (strikes("exit", item)) _exit(0);
        if (strikes("abort", item)) std::fputs("assertion failed\n", stderr), std::abort();
        if (strikes("hang", item)) pause();
        if (strikes("slow", item)) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        for (int line = 0; line < 200000 && strikes("chatter", item); ++line)
            std::puts("a warning that says very little, at some length");
        while (strikes("flood", item)) std::puts("\x1b[31mand again");
        if (strikes("scribble", item)) {
            const std::string wild(12, '\x7F');
            if (pwrite(journal_descriptor, wild.data(), wild.size(), 0) > 0) _exit(0);
        }
        if (strikes("nonsense", item)) Journal(journal_descriptor).append("0\tpass\n\x01\x02 pass\t\t\t\t\n");
    }

    std::unique_ptr<Session> sound_;
    Damage& damage_;
    std::span<const Trial> trials_;
};

Mistakes planted_mistakes() {
    Mistakes mistakes;
    const std::string names = setting("MISTAKES", "");
    const std::vector<MistakeInfo> all = all_mistakes();
    for (const std::string_view name : split(names, ' ')) {
        if (!name.empty()) mistakes.push_back(require_named(all, "mistake", name).mistake);
    }
    return mistakes;
}

class FaultyEngine : public LoopEngine {
public:
    explicit FaultyEngine(const std::string& device) : LoopEngine(planted_mistakes()) {
        if (device == "gpu" && setting("HAS_GPU", "").empty()) throw Unavailable("no such device here");
        traits.share = 8;
        traits.marks_refusals = !setting("MARKS_REFUSALS", "").empty();
    }

    std::unique_ptr<Session> load(std::span<const Trial> trials) override {
        if (const std::string plugin = setting("PLUGIN", ""); !plugin.empty()) dlopen(plugin.c_str(), RTLD_NOW);
        if (const std::string log = setting("NET_LOG", ""); !log.empty())
            std::ofstream(log, std::ios::app) << trials.size() << '\n';
        if (strikes("slip", *trials.front().item)) throw std::out_of_range("map::at");
        return std::make_unique<FaultySession>(LoopEngine::load(trials), damage_);
    }
    bool is_healthy() override { return !damage_.device; }
    std::optional<int64_t> free_device_bytes() override { return parse_integer(setting("FREE_DEVICE_BYTES", "")); }

private:
    Damage damage_;
};

}  // namespace
}  // namespace bcast::test

int main(int argc, char** argv) {
    using namespace bcast;
    const auto devices = [] { return std::vector<DeviceEntry>{{"cpu"}, {"gpu", Overhead::per_process, "", true}}; };
    const auto open = [](const std::string& device) { return std::make_unique<test::FaultyEngine>(device); };
    return worker_main(argc, argv, {"fake", test::setting("VERSION", "1.0.0"), devices, open});
}
