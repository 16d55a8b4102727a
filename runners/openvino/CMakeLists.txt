# Runtime packages have neither headers nor an unversioned library name.
file(GLOB library "${ENGINE_PATH}/lib*/libopenvino_c.so*" "${ENGINE_PATH}/lib/*/libopenvino_c.so*"
    "${ENGINE_PATH}/runtime/lib/*/libopenvino_c.so*" "${ENGINE_PATH}/libopenvino_c.so*")
if(NOT library)
    message(FATAL_ERROR "${ENGINE_PATH} is not an install of OpenVINO: it has no libopenvino_c")
endif()
list(GET library 0 library)
bcast_add_worker(${ENGINE_NAME} WORKERS "${ENGINE_WORKERS}" LABEL ${ENGINE_LABEL}
    SOURCES runner.cpp LIBRARIES "${library}" REPRODUCER reproducer.cpp.in REPLAY replay.cpp)
