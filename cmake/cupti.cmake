# CUPTI is optional. Without it, placement on CUDA rests on the engine's own account, and the report says so.
set(toolkits ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} /usr/local/cuda)
find_path(BCAST_CUDA_INCLUDE cuda.h HINTS ${toolkits} PATH_SUFFIXES include)
find_path(BCAST_CUPTI_INCLUDE cupti.h HINTS ${toolkits} PATH_SUFFIXES include extras/CUPTI/include)
find_library(BCAST_CUPTI_LIBRARY cupti HINTS ${toolkits} PATH_SUFFIXES lib64 lib extras/CUPTI/lib64)

if(BCAST_CUDA_INCLUDE AND BCAST_CUPTI_INCLUDE AND BCAST_CUPTI_LIBRARY)
    file(STRINGS "${BCAST_CUDA_INCLUDE}/cuda.h" version REGEX "^#define CUDA_VERSION ")
    string(REGEX REPLACE "[^0-9]*([0-9]+)[0-9][0-9][0-9]" "\\1" major "${version}")
    target_include_directories(bcast_worker SYSTEM PRIVATE "${BCAST_CUDA_INCLUDE}" "${BCAST_CUPTI_INCLUDE}")
    set_source_files_properties(runners/worker/launch_log.cpp PROPERTIES
        COMPILE_DEFINITIONS "BCAST_CUPTI_NAME=\"libcupti.so.${major}\";BCAST_CUPTI_FILE=\"${BCAST_CUPTI_LIBRARY}\"")
endif()
