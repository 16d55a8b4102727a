#pragma once

// The part of OpenVINO's C API that the runner calls, since its runtime packages have no headers. Every handle is an
// opaque pointer, and every int result is 0 on success.

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

struct ov_shape {
    int64_t rank;
    int64_t* dims;
};

struct ov_version {
    const char* build_number;
    const char* description;
};

struct ov_profile_entry {
    int status;
    int64_t real_time;
    int64_t cpu_time;
    const char* node_name;
    const char* exec_type;
    const char* node_type;
};

struct ov_profile {
    ov_profile_entry* entries;
    size_t size;
};

int ov_get_openvino_version(ov_version* version);
const char* ov_get_last_err_msg();
void ov_free(const char* text);

int ov_core_create(void** core);
void ov_core_free(void* core);
int ov_core_get_property(void* core, const char* device, const char* key, char** value);
int ov_core_read_model_from_memory_buffer(void* core, const char* bytes, size_t size, void* weights, void** model);
int ov_core_read_model(void* core, const char* file, const char* weights, void** model);
int ov_core_compile_model(void* core, void* model, const char* device, size_t strings, void** compiled, ...);

void ov_model_free(void* model);
int ov_model_const_input_by_name(void* model, const char* name, void** port);
int ov_port_get_element_type(void* port, int* type);
void ov_output_const_port_free(void* port);

void ov_compiled_model_free(void* compiled);
int ov_compiled_model_get_property(void* compiled, const char* key, char** value);
int ov_compiled_model_create_infer_request(void* compiled, void** request);

void ov_infer_request_free(void* request);
int ov_infer_request_set_tensor(void* request, const char* name, void* tensor);
int ov_infer_request_get_tensor(void* request, const char* name, void** tensor);
int ov_infer_request_infer(void* request);
int ov_infer_request_get_profiling_info(void* request, ov_profile* profile);
void ov_profiling_info_list_free(ov_profile* profile);

int ov_tensor_create_from_host_ptr(int type, ov_shape shape, void* data, void** tensor);
void ov_tensor_free(void* tensor);
int ov_tensor_data(void* tensor, void** data);
int ov_tensor_get_element_type(void* tensor, int* type);
int ov_tensor_get_size(void* tensor, size_t* elements);
int ov_tensor_get_shape(void* tensor, ov_shape* shape);
int ov_tensor_set_shape(void* tensor, ov_shape shape);
int ov_tensor_get_byte_size(void* tensor, size_t* bytes);
int ov_shape_free(ov_shape* shape);
}
// NOLINTEND(readability-identifier-naming)
