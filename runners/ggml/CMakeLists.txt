find_path(includes ggml-backend.h PATHS "${ENGINE_PATH}" "${ENGINE_PATH}/.." PATH_SUFFIXES include ggml/include NO_DEFAULT_PATH NO_CACHE)
foreach(part ggml ggml-base)
    find_library(${part}_library ${part} PATHS "${ENGINE_PATH}" NO_DEFAULT_PATH NO_CACHE
        PATH_SUFFIXES lib lib64 bin src "lib/${CMAKE_LIBRARY_ARCHITECTURE}")
    if(NOT includes OR NOT ${part}_library)
        message(FATAL_ERROR "${ENGINE_PATH} is not an install or build tree of ggml or llama.cpp with shared libraries")
    endif()
    list(APPEND libraries "${${part}_library}")
endforeach()
bcast_add_worker(${ENGINE_NAME} WORKERS "${ENGINE_WORKERS}" LABEL ${ENGINE_LABEL}
    SOURCES graph_builder.cpp runner.cpp INCLUDES "${includes}" LIBRARIES ${libraries} REPRODUCER reproducer.cpp.in REPLAY replay.cpp)
