# With no ENGINE_PATH, this is the OpenCV that the calling project builds or has found, else the system's.
if(NOT ENGINE_PATH AND NOT TARGET opencv_dnn)
    set(ENGINE_PATH /usr)
endif()
if(ENGINE_PATH)
    file(GLOB config "${ENGINE_PATH}/OpenCVConfig.cmake" "${ENGINE_PATH}/lib*/cmake/opencv*/OpenCVConfig.cmake"
        "${ENGINE_PATH}/lib/*/cmake/opencv*/OpenCVConfig.cmake")
endif()

if(config AND NOT TARGET opencv_dnn)
    list(GET config 0 config)
    cmake_path(GET config PARENT_PATH folder)
    # OpenCVConfig.cmake itself would demand the very CUDA Toolkit of the build, which a worker does not need.
    include("${folder}/OpenCVModules.cmake")
    if(NOT TARGET opencv_dnn)
        message(FATAL_ERROR "The OpenCV in ${ENGINE_PATH} was built without its dnn module")
    endif()
    set(libraries opencv_dnn opencv_core)
    if(EXISTS "${folder}/CMakeCache.txt")
        load_cache("${folder}" READ_WITH_PREFIX tree_ OpenCV_SOURCE_DIR)
        set(includes "${folder}" "${tree_OpenCV_SOURCE_DIR}/modules/core/include" "${tree_OpenCV_SOURCE_DIR}/modules/dnn/include")
    else()
        file(GLOB includes "${folder}/../../../include/opencv[45]" "${folder}/../../../../include/opencv[45]")
    endif()
elseif(ENGINE_PATH)
    # Debian's packages of single modules have no CMake files.
    find_path(includes opencv2/dnn.hpp PATHS "${ENGINE_PATH}/include" PATH_SUFFIXES opencv4 opencv5 NO_DEFAULT_PATH NO_CACHE)
    foreach(module dnn core)
        find_library(${module}_library opencv_${module} PATHS "${ENGINE_PATH}" PATH_SUFFIXES lib lib64 "lib/${CMAKE_LIBRARY_ARCHITECTURE}"
            NO_DEFAULT_PATH NO_CACHE)
        if(NOT includes OR NOT ${module}_library)
            message(FATAL_ERROR "${ENGINE_PATH} is not an install or build tree of OpenCV with its dnn module")
        endif()
        list(APPEND libraries "${${module}_library}")
    endforeach()
else()
    set(libraries opencv_dnn opencv_core)
    # Inside OpenCV's own build, its targets do not carry their include folders.
    set(includes ${OpenCV_INCLUDE_DIRS})
    if(OpenCV_SOURCE_DIR)
        set(includes "${OPENCV_CONFIG_FILE_INCLUDE_DIR}" "${OpenCV_SOURCE_DIR}/modules/core/include" "${OpenCV_SOURCE_DIR}/modules/dnn/include")
    endif()
endif()

bcast_add_worker(${ENGINE_NAME} WORKERS "${ENGINE_WORKERS}" LABEL ${ENGINE_LABEL}
    SOURCES allocator.cpp cuda_lookup.cpp devices.cpp dump_labels.cpp launch_placement.cpp net.cpp release.cpp runner.cpp
    INCLUDES ${includes} LIBRARIES ${libraries} REPRODUCER reproducer.cpp.in REPLAY replay.cpp)
# One translation unit reads OpenCV's headers once, which matters with a worker for each release.
get_property(worker GLOBAL PROPERTY BCAST_LAST_WORKER)
set_target_properties(${worker} PROPERTIES UNITY_BUILD ON)
