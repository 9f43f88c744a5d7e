/* What all operations' attributes share. A class lists its rows in a macro, and HIPFUSE_FE_OPERATION turns
 * them into its members, its accessors and the table by which it is packed into a descriptor and read back.
 *
 *   INPUT(name, enumerator, attribute, use)   in `inputs`, with set_NAME and get_NAME
 *   OUTPUT(name, enumerator, attribute, use)  in `outputs`, likewise; in the order that Graph returns them
 *   PARAM(type, name, attribute, default)     a public field, with set_NAME and get_NAME */
#pragma once

#include <hipdnn_frontend/detail/Shapes.hpp>

namespace hipdnn_frontend::graph {

template <class Derived> class Attributes : public detail::Node {
  public:
    Derived &set_name(const std::string &value) { return assign(name, value); }
    const std::string &get_name() const { return name; }
    Derived &set_compute_data_type(DataType type) { return assign(compute_data_type, type); }
    DataType get_compute_data_type() const { return compute_data_type; }

  protected:
    using Dims = detail::Dims;
    using TensorPtr = detail::TensorPtr;
    using Tensors = detail::Tensors;

    Derived &self() { return static_cast<Derived &>(*this); }

    template <class Member, class V> Derived &assign(Member &member, const V &value) {
        member = value;
        return self();
    }
};

} // namespace hipdnn_frontend::graph

/* clang-format off */
#define HIPFUSE_FE_SKIP(...)
#define HIPFUSE_FE_KEY(name, key, ...) key,
#define HIPFUSE_FE_COUNT(...) +1

#define HIPFUSE_FE_SLOT(name, slots, key) \
    auto &set_##name(detail::TensorPtr tensor) { slots[key].swap(tensor); return *this; } \
    detail::TensorPtr get_##name() const { return slots.at(key); }
#define HIPFUSE_FE_INPUT(name, key, ...) HIPFUSE_FE_SLOT(name, inputs, input_names::key)
#define HIPFUSE_FE_OUTPUT(name, key, ...) HIPFUSE_FE_SLOT(name, outputs, output_names::key)
#define HIPFUSE_FE_PARAM(cpp, name, attribute, initial) \
    cpp name = initial; \
    auto &set_##name(const detail::Unwrapped<cpp>::type &value) { name = value; return *this; } \
    const cpp &get_##name() const { return name; }

#define HIPFUSE_FE_INPUT_ROW(name, key, attribute, use) \
    rows.add(HIPDNN_ATTR_##attribute, #key, detail::Direction::IN, detail::Use::use, inputs[input_names::key]);
#define HIPFUSE_FE_OUTPUT_ROW(name, key, attribute, use) \
    rows.add(HIPDNN_ATTR_##attribute, #key, detail::Direction::OUT, detail::Use::use, outputs[output_names::key]);
#define HIPFUSE_FE_PARAM_ROW(cpp, name, attribute, initial) rows.add(HIPDNN_ATTR_##attribute, #name, name);

#define HIPFUSE_FE_OPERATION(ROWS, descriptor, computeType) \
    enum class input_names { ROWS(HIPFUSE_FE_KEY, HIPFUSE_FE_SKIP, HIPFUSE_FE_SKIP) }; \
    enum class output_names { ROWS(HIPFUSE_FE_SKIP, HIPFUSE_FE_KEY, HIPFUSE_FE_SKIP) }; \
    using InputNames = input_names; \
    using OutputNames = output_names; \
    detail::TensorSlots<input_names, ROWS(HIPFUSE_FE_COUNT, HIPFUSE_FE_SKIP, HIPFUSE_FE_SKIP)> inputs; \
    detail::TensorSlots<output_names, ROWS(HIPFUSE_FE_SKIP, HIPFUSE_FE_COUNT, HIPFUSE_FE_SKIP)> outputs; \
    ROWS(HIPFUSE_FE_INPUT, HIPFUSE_FE_OUTPUT, HIPFUSE_FE_PARAM) \
  private: \
    detail::Table table() override { \
        detail::Table rows{HIPDNN_BACKEND_OPERATION_##descriptor, HIPDNN_ATTR_##computeType, {}, {}}; \
        ROWS(HIPFUSE_FE_INPUT_ROW, HIPFUSE_FE_OUTPUT_ROW, HIPFUSE_FE_PARAM_ROW) \
        return rows; \
    } \
  public:
/* clang-format on */
