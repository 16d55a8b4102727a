#pragma once

#include "semantics/case.hpp"
#include "semantics/graph.hpp"
#include "semantics/range.hpp"

namespace bcast {

/// All that bcast knows of an op that broadcasts some of its axes and computes along others.
class Structure {
public:
    Structure(size_t least, size_t most) : least_operands(least), most_operands(most) {}
    virtual ~Structure() = default;

    const size_t least_operands;
    const size_t most_operands;

    /// The lowest that has the op for this type, with today's broadcasting.
    virtual int opset(Type type) const = 0;
    virtual std::vector<Attribute> attributes(const Case& /*item*/) const { return {}; }

    /// As most models have them. An engine that refuses these lacks the op.
    virtual std::vector<Shape> usual_shapes() const = 0;
    /// Nothing for incompatible shapes.
    virtual std::optional<Shape> output_shape(const Case& item) const = 0;
    /// Why the shapes are no case of the op, whether they are compatible or not.
    virtual std::string_view flaw(const Case& item) const = 0;
    virtual std::string_view why_undefined(const Case& /*item*/) const { return {}; }

    /// Operand shapes that are stretched as `pattern` is, and agree on the axes that do not broadcast.
    virtual std::vector<Shape> fit(std::vector<Shape> pattern, uint64_t seed) const = 0;
    /// The other way: each operand as if the op were elementwise, which is what rules speak of.
    virtual std::vector<Shape> pattern(const Case& item) const { return item.shapes(); }

    /// The values of an operand, for a type with so many digits.
    virtual Range range(const Case& item, size_t position, int digits) const = 0;
    /// A bound on the terms that make up a result.
    virtual double magnitude(const Case& item) const = 0;
    /// How many rounded terms are added up for one result.
    virtual int64_t rounded_terms(const Case& /*item*/) const { return 1; }
    /// The widest type that ONNX has the op compute in.
    virtual Type precision() const { return Type::f64; }

    virtual Tensor reference(const Case& item, const std::vector<Tensor>& operands) const = 0;
};

const Structure& matmul_structure();
const Structure& gemm_structure();
const Structure& layer_norm_structure();
const Structure& rms_norm_structure();
const Structure& attention_structure();

}  // namespace bcast
