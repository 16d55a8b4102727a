#pragma once

#include <unordered_map>

#include "runners/supervisor/observation.hpp"

namespace bcast {

/// Finds out what brought about a failure that a case does not have by itself, by running parts of its process again.
/// Such a failure ends as `unstable`, unless it can be laid to another case.
class Tracer {
public:
    /// `verdicts` begin as what each case does by itself, and are changed in place.
    Tracer(WorkerProcess& worker, Overhead overhead, int64_t largest_bytes, const Observation& seen,
           std::vector<Outcome>& verdicts);

    /// For a case that fared worse in `sighting` than by itself.
    void trace(size_t victim, const Sighting& sighting);

    /// For a net that failed as a whole.
    void trace_net(const Sighting& failure);

private:
    /// The last least company that was found. One cause often has many victims.
    struct Lead {
        Company company;
        std::string victim;
        bool harms_any_case;
    };

    std::optional<Attempt> replay(const Company& company);
    bool harms(const Company& company, const std::string& victim, Status seen);
    bool breaks(const Company& company, Status seen);
    bool is_steady(const std::string& id);
    bool harms_any_case(const Company& company, const std::string& victim);
    bool follow_lead(const std::string& victim, const Sighting& sighting, const Company& history);
    Company sound_part(const Company& history) const;
    void blame(const std::string& id, const Outcome& seen, const Company& company);

    WorkerProcess& worker_;
    int64_t largest_bytes_;
    const Observation& seen_;
    std::vector<Outcome>& verdicts_;
    std::unordered_map<std::string_view, size_t> positions_;
    std::vector<Status> own_;
    const bool forks_;
    int64_t budget_;  ///< Counted in processes and cases, and not in time, so that verdicts do not depend on the load.
    std::optional<Lead> lead_;
};

}  // namespace bcast
