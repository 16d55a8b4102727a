find_path(includes onnxruntime_cxx_api.h PATHS "${ENGINE_PATH}" "${ENGINE_PATH}/../../.." NO_DEFAULT_PATH NO_CACHE
    PATH_SUFFIXES include include/onnxruntime include/onnxruntime/core/session)
find_library(library onnxruntime PATHS "${ENGINE_PATH}" PATH_SUFFIXES lib lib64 "lib/${CMAKE_LIBRARY_ARCHITECTURE}" NO_DEFAULT_PATH NO_CACHE)
if(NOT includes OR NOT library)
    message(FATAL_ERROR "${ENGINE_PATH} is not an install or build tree of ONNX Runtime")
endif()
# A Vulkan driver that came with the release joins the machine's own.
file(GLOB driver "${ENGINE_PATH}/share/vulkan/icd.d/lvp_icd.*.json")
list(TRANSFORM driver PREPEND "VK_ADD_DRIVER_FILES=")
bcast_add_worker(${ENGINE_NAME} WORKERS "${ENGINE_WORKERS}" LABEL ${ENGINE_LABEL} ENVIRONMENT ${driver}
    SOURCES providers.cpp runner.cpp INCLUDES "${includes}" LIBRARIES "${library}" REPRODUCER reproducer.cpp.in REPLAY replay.cpp)
get_property(worker GLOBAL PROPERTY BCAST_LAST_WORKER)
set_target_properties(${worker} PROPERTIES UNITY_BUILD ON)
