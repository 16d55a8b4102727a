#include "semantics/values.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "semantics/ops/structure.hpp"
#include "semantics/quantised.hpp"
#include "semantics/range.hpp"
#include "semantics/special_values.hpp"
#include "support/hash.hpp"

namespace bcast {
namespace {

constexpr double two_to(int power) {
    return power >= 0 ? static_cast<double>(uint64_t{1} << power) : 1 / two_to(-power);
}

/// Integers stay below 2^22 unless `beyond` asks for more, so that a narrowing engine fails on that key alone and its
/// other faults stay visible.
constexpr int most_integer_digits = 22;
constexpr int most_code_bits = 18;

struct Draw {
    const Case& item;
    size_t position;
    int round;
    uint64_t seed;
    Type precision;

    Type type() const { return carrier_of(item.operands[position].type); }
    int integer_digits() const {
        return std::min({info(item.type()).digits, info(precision).digits, most_integer_digits});
    }
    /// What `beyond` adds to a magnitude.
    Number surplus() const { return item.has("beyond") ? two_to(item.number("beyond") + 2) : 0; }
    /// The bit that a signed comparison would misread, where the case's values may reach it. Else 0.
    Number top_bit() const {
        const int digits = info(type()).digits;
        const bool reaches = digits <= integer_digits() || item.number("beyond") + 12 > digits;
        return info(type()).kind == TypeKind::unsigned_integer && reaches ? two_to(digits - 1) : 0;
    }
};

bool is_exact(Fill fill) {
    return fill != Fill::mean && fill != Fill::product && fill != Fill::quotient && fill != Fill::power &&
           fill != Fill::slope;
}

/// Magnitudes from 2 to 4, times `scale`: never 0 or 1, and far from overflow in f16.
Range float_range(const Case& item, Type precision, size_t position, double scale, Sign sign) {
    const int digits = info(narrowest_float(item, precision)).digits;
    size_t terms = item.operands.size() + (item.has_neighbours() ? item.number("chain") + 3 : 0);
    // Each earlier node of a chain is given values that take more digits.
    size_t earlier = 0;
    for (const Operand& operand : item.operands) earlier = std::max(earlier, operand.earlier.size());
    terms <<= earlier;
    const int carries = static_cast<int>(std::bit_width(terms - 1));
    // Neighbouring values of a rounded result must lie further apart than its tolerance.
    const int margin = is_exact(item.op->fill) ? 0 : digits > 11 ? 6 : 2;
    const int bits = std::clamp(digits - 1 - carries - margin, 1, most_code_bits);
    // Digits that f32 lacks, different for each operand so that they cannot cancel.
    const double tail = digits > 24 ? two_to(static_cast<int>(position) - 44) : 0;
    return {scale * (2 + tail), scale * two_to(1 - bits), bits, sign};
}

/// One of two ranges of equal length, the upper wholly above the lower.
Range band(const Draw& draw, bool upper, Sign sign) {
    if (is_float(draw.type())) return float_range(draw.item, draw.precision, draw.position, upper ? 2 : 1, sign);
    const int bits = std::min(most_code_bits, draw.integer_digits() - 3);
    return {two_to(upper ? bits + 1 : bits), 1, bits, sign};
}

Range factor(const Draw& draw, Sign sign) {
    if (is_float(draw.type())) return band(draw, false, sign);
    const int bits = draw.position > 0 && draw.item.has("beyond") ? 2 : draw.integer_digits() / 2 - 1;
    return {two_to(bits), 1, bits, sign};
}

/// Rounds 1 and 2 force each mixed pair of signs, on which definitions of division differ.
Sign division_sign(const Draw& draw) {
    if (draw.round != 1 && draw.round != 2) return Sign::mixed;
    return static_cast<size_t>(draw.round) == draw.position + 1 ? Sign::negative : Sign::positive;
}

// Odd dividends and even divisors: no quotient is whole and no remainder is 0.
Range quotient_range(const Draw& draw) {
    if (is_float(draw.type())) return band(draw, false, Sign::mixed);
    const int digits = draw.integer_digits();
    const int divisor_bits = (digits - 2) / 4;
    if (draw.position > 0) return {2, 2, divisor_bits, division_sign(draw)};
    return {two_to(digits - 1) + 1, two_to(divisor_bits + 2), digits - 3 - divisor_bits, division_sign(draw)};
}

Range remainder_range(const Draw& draw) {
    if (is_float(draw.type()))
        return float_range(draw.item, draw.precision, draw.position, draw.position == 0 ? 8 : 1, division_sign(draw));
    const int digits = draw.integer_digits();
    const int divisor_bits = (digits - 3) / 2;
    if (draw.position > 0) return {two_to(divisor_bits + 1), 2, divisor_bits, division_sign(draw)};
    return {two_to(digits - 1) + 1, 2, digits - 2, division_sign(draw)};
}

bool has_whole_exponents(const Case& item) {
    return !is_float(item.type()) || !is_float(item.operands[1].type);
}

Range power_range(const Draw& draw) {
    const bool float_base = is_float(draw.item.type());
    if (draw.position == 0) {
        if (float_base) return band(draw, false, Sign::positive);
        // The working precision of a mixed Pow is open, so the result must fit the narrowest type that an engine may
        // use.
        const bool narrow = info(narrowest_float(draw.item, draw.precision)).digits < most_integer_digits;
        return {2, 1, narrow ? 1 : 4, is_float(draw.item.operands[1].type) ? Sign::positive : Sign::mixed};
    }
    return has_whole_exponents(draw.item) ? Range{2, 1, 2, float_base ? Sign::mixed : Sign::positive}
                                          : band(draw, false, Sign::mixed);
}

/// After a mixed round, each operand in turn wins everywhere: among positive numbers, then among negative ones.
Range extreme_range(const Draw& draw, bool largest) {
    if (draw.round == 0) return band(draw, false, Sign::mixed);
    const bool wins = (draw.round - 1) % draw.item.operands.size() == draw.position;
    const bool negative = has_sign(draw.type()) && draw.round % 2 == 0;
    const bool upper = wins == (largest != negative);
    Range range = band(draw, upper, negative ? Sign::negative : Sign::positive);
    if (upper && !draw.item.has("beyond")) range.first += static_cast<double>(draw.top_bit());
    return range;
}

Range shift_range(const Draw& draw, bool left) {
    const int amount_bits = draw.integer_digits() <= 8 || draw.item.has("beyond") ? 2 : 3;
    if (draw.position > 0) return {1, 1, amount_bits};
    const int most = 1 << amount_bits;
    const int bits = draw.integer_digits() - most - 1;
    return left ? Range{two_to(bits), 1, bits} : Range{two_to(bits + most) + 1, two_to(most), bits};
}

Sign sign_of_mean(const Draw& draw) {
    // Each run has a seed of its own, while a constant stays as the first run dealt it.
    const bool keeps_constants =
        (draw.item.has("runs") || draw.item.has("then")) && draw.item.count(Source::constant) > 0;
    return mix(keeps_constants ? 0 : draw.seed, draw.round) % 2 == 0 ? Sign::positive : Sign::negative;
}

Range range_of(const Draw& draw) {
    if (is_quantised(draw.item.type())) return quantised_range;
    switch (draw.item.op->fill) {
        case Fill::own:
            return draw.item.op->structure().range(draw.item, draw.position,
                                                   is_float(draw.type())
                                                       ? info(narrowest_float(draw.item, draw.precision)).digits
                                                       : draw.integer_digits());
        case Fill::sum:
            // An unsigned difference must not go below 0.
            return band(draw, !is_float(draw.type()) && draw.position == 0, Sign::mixed);
        case Fill::mean:
            // Of one sign, so that an engine that scales before it adds has nothing to cancel.
            return band(draw, false, sign_of_mean(draw));
        case Fill::product:
            return factor(draw, Sign::mixed);
        case Fill::slope:
            return factor(draw, draw.position == 0 && draw.round % 2 == 1 ? Sign::negative : Sign::mixed);
        case Fill::quotient:
            return quotient_range(draw);
        case Fill::remainder:
            return remainder_range(draw);
        case Fill::power:
            return power_range(draw);
        case Fill::largest:
        case Fill::smallest:
            return extreme_range(draw, draw.item.op->fill == Fill::largest);
        case Fill::bits:
            return {1, 1, draw.integer_digits() - 1, Sign::mixed};
        case Fill::shift_left:
        case Fill::shift_right:
            return shift_range(draw, draw.item.op->fill == Fill::shift_left);
        case Fill::selection:
            return band(draw, draw.position == 1, Sign::mixed);
        case Fill::predicate:
            break;
    }
    // So few values that operands are often equal.
    return draw.type() == Type::boolean ? Range{0, 1, 1} : Range{2, 1, 1, Sign::mixed};
}

void add_surplus(const Draw& draw, const Range& range, const Tensor& tensor) {
    const Fill fill = draw.item.op->fill;
    const bool ordered = fill == Fill::largest || fill == Fill::smallest;
    if (draw.position > 0 && !ordered && fill != Fill::selection && fill != Fill::bits) return;
    // The upper band also gets the top bit of the narrower type, which a signed comparison of that type misreads.
    const bool upper = ordered && range.first > two_to(range.bits);
    const Number surplus = upper ? draw.surplus() * 1.125L + draw.top_bit() : draw.surplus();
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, tensor.at(i) + (tensor.at(i) < 0 ? -surplus : surplus));
}

Tensor dealt(const Draw& draw) {
    const Range range = range_of(draw);
    Tensor tensor = deal(draw.type(), draw.item.operands[draw.position].shape, range,
                         mix(mix(draw.seed, draw.round), draw.position));
    if (draw.item.has("beyond")) add_surplus(draw, range, tensor);
    return tensor;
}

/// A round in which one operand spells out its indices, and the others let that through to the output.
struct Probe {
    size_t position;
    int round;
};

/// How many operands, from the first, reach the output as a single bit.
size_t probed_operands(const Case& item) {
    if (item.op->output_type(item.type()) != Type::boolean) return item.op->form == Form::selection ? 1 : 0;
    return item.op->form == Form::stretch ? 1 : item.operands.size();
}

int probe_rounds(const Case& item, size_t position) {
    return spelling_length(element_count(item.operands[position].shape));
}

std::optional<Probe> probe_in(const Case& item, int round) {
    for (size_t position = 0; position < probed_operands(item); ++position) {
        if (round < probe_rounds(item, position)) return Probe{position, round};
        round -= probe_rounds(item, position);
    }
    return std::nullopt;
}

/// The two values that a probe spells with: close together for the first operand and far apart for the second.
std::pair<Number, Number> probe_values(const Draw& draw, const Probe& probe) {
    if (draw.type() == Type::boolean) return {0, 1};
    if (draw.item.has("beyond"))
        return probe.position == 0 ? std::pair(draw.surplus(), draw.surplus() + 1)
                                   : std::pair(Number{3}, draw.surplus() + draw.top_bit() + 3);
    if (probe.position > 0) return {has_sign(draw.type()) ? -3 : 2, draw.top_bit() + 3};
    if (!is_float(draw.type())) return {5, 6};
    const Range range = float_range(draw.item, draw.precision, 0, 1, Sign::positive);
    return {2, range.first > 2 ? range.first : 2 + range.step};
}

/// Whether an operand that is not being probed must hold the higher value for the probe to show.
bool passes_probe_when_high(const Draw& draw, const Probe& probe) {
    const Op& op = *draw.item.op;
    if (op.form == Form::selection) return draw.position == 1 || probe.position == 1;
    const auto with_high = [&](int probed) {
        return probe.position == 0 ? op.scalar.integer(probed, 1) : op.scalar.integer(1, probed);
    };
    return with_high(0) != with_high(1);
}

Tensor probed(const Draw& draw, const Probe& probe) {
    auto [low, high] = probe_values(draw, probe);
    if (draw.position != probe.position) low = high = passes_probe_when_high(draw, probe) ? high : low;
    return spell(draw.type(), draw.item.operands[draw.position].shape, probe.round, low, high, draw.seed);
}

/// Rounds of dealt values. Where few values fit, or the op loses bits, chance hides a wrong element in any one round.
int dealt_rounds(const Case& item) {
    const int bytes = info(item.type()).bytes;
    const int by_width = bytes == 1 ? 5 : bytes == 2 ? 3 : 1;
    switch (item.op->fill) {
        case Fill::largest:
        case Fill::smallest:
            return 1 + std::max(2, static_cast<int>(item.operands.size())) * (bytes <= 2 ? 2 : 1);
        case Fill::slope:
            return 2 * by_width;
        case Fill::power:
            return has_whole_exponents(item) ? 6 : by_width;
        case Fill::quotient:
            return is_float(item.type()) ? by_width : std::max(3, by_width);
        case Fill::remainder:
        case Fill::bits:
            return std::max(3, by_width);
        case Fill::shift_left:
        case Fill::shift_right:
            return 5;
        default:
            return by_width;
    }
}

}  // namespace

Type narrowest_float(const Case& item, Type precision) {
    for (const Operand& operand : item.operands) {
        if (is_float(operand.type) && info(operand.type).digits < info(precision).digits) precision = operand.type;
    }
    return precision;
}

int rounds_for(const Case& item) {
    const auto output = item.output_shape();
    if (!output || element_count(*output) == 0) return 1;
    if (probed_operands(item) == 0) {
        // With a million elements to look at, a few rounds leave nothing to chance.
        const bool ordered = item.op->fill == Fill::largest || item.op->fill == Fill::smallest;
        if (element_count(*output) >= 1 << 20 && !ordered) return 1;
        return std::max(dealt_rounds(item), item.has("special") ? static_cast<int>(item.operands.size()) : 1);
    }
    int rounds = item.op->fill == Fill::predicate ? 1 : 0;
    for (size_t position = 0; position < probed_operands(item); ++position) rounds += probe_rounds(item, position);
    return rounds;
}

std::vector<Tensor> operand_values(const Case& item, uint64_t seed, int round, Type precision) {
    const std::optional<Probe> probe = probe_in(item, round);
    std::vector<Tensor> tensors;
    tensors.reserve(item.operands.size());
    for (const Operand& operand : item.operands) {
        const Draw draw{item, tensors.size(), round, seed, precision};
        if (operand.source == Source::same) {
            tensors.push_back(tensors[&item.main_operand() - item.operands.data()]);
        } else if (item.op->form == Form::stretch && draw.position == 1) {
            tensors.push_back({operand.type, operand.shape, nullptr});
        } else {
            tensors.push_back(probe && draw.position < probed_operands(item) ? probed(draw, *probe) : dealt(draw));
        }
    }
    if (item.has("constants") || item.has("special")) put_special_values(item, tensors, mix(seed, round), round);
    if (item.has("overlap")) {
        const auto shared = tensors[0].bytes().subspan(tensors[0].size() / 2 * info(item.type()).bytes);
        std::memcpy(tensors[1].data.get(), shared.data(), shared.size());
    }
    return tensors;
}

Tensor companion_values(const Case& item, Type type, Shape shape, uint64_t seed, Type precision) {
    const Range range =
        is_float(type) ? float_range(item, precision, 0, 1, Sign::mixed) : Range{0, 1, std::min(6, info(type).digits)};
    return deal(type, std::move(shape), range, seed);
}

}  // namespace bcast
