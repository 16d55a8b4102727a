#include <cstring>

#include "semantics/case_id.hpp"
#include "semantics/comparison.hpp"
#include "semantics/fast_reference.hpp"
#include "semantics/target_name.hpp"
#include "tests/unit/helpers.hpp"

namespace bcast::test {
namespace {

TEST(Shapes, FollowTheOnnxRules) {
    EXPECT_EQ(broadcast(Broadcast::multi, {3, 1, 4}, {5, 1}), (Shape{3, 5, 4}));
    EXPECT_EQ(broadcast(Broadcast::multi, {1, 0}, {2, 1}), (Shape{2, 0}));
    EXPECT_EQ(broadcast(Broadcast::multi, {}, {}), Shape());
    EXPECT_EQ(broadcast(Broadcast::multi, {}, {0}), Shape{0});
    EXPECT_FALSE(broadcast(Broadcast::multi, {0}, {2}));
    EXPECT_FALSE(broadcast(Broadcast::uni, {1, 3}, {2, 3}));
    EXPECT_FALSE(broadcast(Broadcast::uni, {3}, {1, 3}));
    EXPECT_EQ(broadcast(Broadcast::tile, {4}, {2}), Shape{4});
    EXPECT_FALSE(broadcast(Broadcast::tile, {4}, {3}));
}

TEST(CaseIds, RoundTrip) {
    for (const char* id : {"sub/f32/3x1x4/5x1", "prelu/f32/1x2x2/const:2", "add/i64/scalar/2x0", "pow/i64/2x3/f32:3",
                           "add/f32/conv:1x2x4x4/1x2x1x1", "where/f32/2x1/1x3/scalar", "expand/f32/3x1/const:2x3x4",
                           "sum/f32/3x1/1x3/via=layer", "mul/f32/2x3/3/after=relu", "add/f32/1x2/1x3",
                           "add/f32/2x3/2x3/then=2x3_1x3", "mul/f32/6x4/f16:1x4"}) {
        EXPECT_EQ(to_id(parse_case(id)), id);
    }
    for_all(500, [] {
        const std::string& id = any_of(standard_cases()).id;
        RC_ASSERT(to_id(parse_case(id)) == id);
    });
}

TEST(CaseIds, AreMadeCanonical) {
    EXPECT_EQ(to_id(parse_case(" ADD/F32/input:f32:2X3/3/via=onnx/threads=2/opt=off ")),
              "add/f32/2x3/3/opt=off/threads=2");
}

TEST(CaseIds, NameTheirMistakes) {
    const std::vector<std::pair<std::string, std::string>> bad{{"sbu/f32/1/1", "did you mean 'sub'"},
                                                               {"add/f23/1/1", "did you mean 'f32'"},
                                                               {"add/f32/1", "takes 2 operands"},
                                                               {"add/f32/2x/1", "not a shape"},
                                                               {"add/f32/-1/1", "not a shape"},
                                                               {"add/f32/cnost:1/1", "did you mean 'const'"},
                                                               {"add/f32/1/1/aftr=relu", "did you mean 'after'"},
                                                               {"sum/i32/1/1", "does not take i32"},
                                                               {"add/f32/conv:2/1", "rank 3"},
                                                               {"add/f32/2000000x1/1x2000000", "limit of 2^40"},
                                                               {"add/f32/0x99999999999x99999999999/1", "limit of 2^40"},
                                                               {"add/f32/1/1/opt=off/opt=off", "twice"},
                                                               {std::string(3000, '1'), "limit of 2000"}};
    for (const auto& entry : bad) EXPECT_MENTIONS(complaint([&] { parse_case(entry.first); }), entry.second);
}

TEST(TargetNames, OrderReleasesAsNumbers) {
    EXPECT_LT(TargetName::parse("opencv-4.9.0/cpu"), TargetName::parse("opencv-4.10.0/cpu"));
    EXPECT_EQ(TargetName::parse("opencv-4.14.0+my-branch/cuda-fp16").label, "my-branch");
    EXPECT_MENTIONS(complaint([] { TargetName::parse("a-1/.."); }), "not a target name");
}

const SelectedCase& any_plain_case() {
    const SelectedCase& chosen = any_of(standard_cases());
    const auto shape = chosen.item.output_shape();
    RC_PRE(shape.has_value());  // Apart, since the macro evaluates both sides of &&.
    RC_PRE(element_count(*shape) > 0 && !chosen.item.has_neighbours() && !chosen.item.has("then"));
    RC_PRE(chosen.item.op->is_elementwise() && !chosen.item.has("constants") && !chosen.item.has("special"));
    return chosen;
}

bool fast_equals_simple(const Computation& computation, int64_t first) {
    std::vector<double> fast(std::min<int64_t>(reference_run_length, element_count(computation.shape) - first));
    reference_run(computation, first, fast);
    for (size_t i = 0; i < fast.size(); ++i) {
        if (fast[i] != reference_at(computation, first + static_cast<int64_t>(i))) return false;
    }
    return true;
}

TEST(FastReference, EqualsTheSimpleOne) {
    for_all(3000, [] {
        const SelectedCase& chosen = any_plain_case();
        RC_PRE(!chosen.item.has("beyond"));
        const TrialSeries series(chosen.item, chosen.id);
        const Trial trial = series[static_cast<int>(any_below(series.size()))];
        RC_ASSERT(
            fast_equals_simple(*trial.expected, static_cast<int64_t>(any_below(element_count(trial.expected->shape)))));
    });
}

TEST(FastReference, EqualsTheSimpleOneOnLongAxes) {
    for_all(300, [] {
        constexpr std::array<int64_t, 8> extents{1, 2, 3, 31, 33, 255, 257, 1100};
        std::vector<Shape> shapes(2);
        for (int axis = 0; axis < 3; ++axis) {
            const int64_t extent = any_of(extents);
            for (Shape& shape : shapes)
                shape.push_back(any_below(2) == 0 || element_count(shape) * extent > 100000 ? 1 : extent);
        }
        const TrialSeries series(make_case(op_named("sub"), Type::f32, shapes), "");
        const Trial trial = series[0];
        RC_ASSERT(
            fast_equals_simple(*trial.expected, static_cast<int64_t>(any_below(element_count(trial.expected->shape)))));
    });
}

TEST(Values, ShowOneElementReadInPlaceOfAnother) {
    int tried = 0;
    int hidden = 0;
    for_all(4000, [&] {
        const SelectedCase& chosen = any_plain_case();
        const TrialSeries series(chosen.item, chosen.id);
        const size_t position = any_below(series[0].expected->data_operands().size());
        const Shape& shape = chosen.item.operands[position].shape;
        const auto index = static_cast<int64_t>(any_below(element_count(*chosen.item.output_shape())));
        const auto other = static_cast<int64_t>(any_below(element_count(shape)));
        const bool slope_unused = chosen.item.op->fill == Fill::slope && position == 1 && !has_sign(chosen.item.type());
        RC_PRE(other != source_index(shape, *chosen.item.output_shape(), index) &&
               chosen.item.count(Source::same) == 0 && !slope_unused);
        bool shown = false;
        for (int round = 0; round < series.size() && !shown; ++round) {
            const Trial trial = series[round];
            std::vector<Number> arguments = arguments_at(*trial.expected, index);
            const Number right = result_of(*trial.expected, arguments);
            arguments[position] = trial.expected->operands[position].at(other);
            shown = std::abs(result_of(*trial.expected, arguments) - right) > trial.tolerance.around(right);
        }
        ++tried;
        hidden += shown ? 0 : 1;
    });
    // Types of 8 and 16 bits have fewer values than some operands have elements.
    EXPECT_LT(hidden * 500, tried) << hidden << " of " << tried;
}

class Comparison : public testing::Test {
protected:
    Outcome outcome_with(const std::function<void(Tensor&)>& change, const OutputLimits& limits = {}) const {
        Tensor output = reference(*trial_.expected);
        change(output);
        return compare(trial_, output, limits);
    }

    TrialSeries series_{parse_case("sub/f32/2x1x3/2x2x3"), "seed"};
    Trial trial_ = series_[0];
    const Tensor& a_ = trial_.expected->operands[0];
    const Tensor& b_ = trial_.expected->operands[1];
};

TEST_F(Comparison, ChecksTypeShapeAndEveryElement) {
    EXPECT_EQ(outcome_with([](Tensor&) {}).status, Status::pass);
    EXPECT_EQ(outcome_with([](Tensor& out) { out.shape = {4, 3}; }).status, Status::wrong_shape);
    EXPECT_EQ(outcome_with([](Tensor& out) { out = out.converted(Type::f64); }).status, Status::wrong_type);
    EXPECT_EQ(outcome_with([](Tensor& out) { out.set(11, NAN); }).status, Status::wrong_value);
    EXPECT_EQ(outcome_with([](Tensor& out) { out.set(11, out.at(11) * (1 + 4e-7L)); }).status, Status::wrong_value);
}

TEST_F(Comparison, DecodesMistakes) {
    EXPECT_MENTIONS(outcome_with([&](Tensor& out) { out.set(8, a_.at(5) - b_.at(2)); }).detail,
                    "read b[0,0,2], should read b[1,0,2]");
    EXPECT_MENTIONS(outcome_with([](Tensor& out) { std::memset(&out.data[4], static_cast<int>(poison), 4); }).detail,
                    "never written");
    EXPECT_MENTIONS(
        outcome_with([&](Tensor& out) { out = reference({&op_named("sub"), {b_, a_}, Type::f32, out.shape}); }).detail,
        "operands swapped");
}

TEST(OutputLimits, ExcuseNoWrongValue) {
    const TrialSeries series(parse_case("div/i32/4/4"), "seed");
    const Trial trial = series[0];
    Tensor output = reference(*trial.expected).converted(Type::f32);
    output.shape = {4, 1};
    EXPECT_EQ(compare(trial, output).status, Status::wrong_shape);
    EXPECT_EQ(compare(trial, output, {true, true}).status, Status::pass);
    output.set(3, output.at(3) + 0.5L);
    EXPECT_EQ(compare(trial, output, {true, true}).status, Status::wrong_value);
    output.shape = {2, 2};
    EXPECT_EQ(compare(trial, output, {true, true}).status, Status::wrong_shape);
}

TEST(Messages, LosePathsAddressesAndNumbers) {
    const auto class_of = [](const char* detail) { return message_class({Status::runtime_error, detail}); };
    EXPECT_EQ(class_of("/a/b/net.cpp:12: bad shape [1, 3] at 0x7ffe12ab"),
              class_of("in run 2: /c/net.cpp:340: bad shape [2, 1, 30] at 0x55aa00ff"));
    EXPECT_NE(class_of("bad shape"), class_of("bad type"));
}

}  // namespace
}  // namespace bcast::test
