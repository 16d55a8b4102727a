cmake_minimum_required(VERSION 4.4)
project(bcast VERSION 0.1.0 DESCRIPTION "A conformance suite for broadcasting in inference engines" LANGUAGES CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
    message(FATAL_ERROR "bcast needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. Name another with CXX, in a new build folder.")
endif()

option(BCAST_BUILD_TESTS "Build the project's own tests and benchmarks" OFF)
option(BCAST_WARNINGS_AS_ERRORS "Fail the build on any warning" OFF)
set(BCAST_REQUIRE "" CACHE STRING "Devices (cuda;cuda-fp16), or ON for all, whose tests fail instead of being skipped when they cannot run")
set(BCAST_SUITES "" CACHE STRING "The suites of ctest -L broadcast (default: grid;grid-onnx;standard;witnesses)")
set(BCAST_SLOW_SUITES "" CACHE STRING "Those for devices that compile each case (default: smoke;witnesses)")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${BCAST_WARNINGS_AS_ERRORS}>:-Werror>)

find_package(fmt REQUIRED GLOBAL)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Protobuf REQUIRED)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
find_library(BCAST_CSV_LIBRARY csv REQUIRED)
find_library(BCAST_ONNX_LIBRARY onnx REQUIRED)
find_library(BCAST_ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
find_path(BCAST_PROTOZERO_INCLUDE protozero/pbf_writer.hpp REQUIRED)

# A folder is one translation unit, since most of a file's time would go to the standard headers and their templates.
function(bcast_add_folders target)
    foreach(folder IN LISTS ARGN)
        file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
        string(MAKE_C_IDENTIFIER "${folder}" group)
        set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
        target_sources(${target} PRIVATE ${sources})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

function(bcast_library name)
    add_library(bcast_${name} STATIC)
    bcast_add_folders(bcast_${name} ${ARGN})
    add_library(bcast::${name} ALIAS bcast_${name})
    set_target_properties(bcast_${name} PROPERTIES EXPORT_NAME ${name})
    target_compile_features(bcast_${name} PUBLIC cxx_std_23)
    # Without the dot, ccache 4.7 takes this for a path inside the build folder, and no other build finds the objects.
    target_include_directories(bcast_${name} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/.>" $<INSTALL_INTERFACE:include/bcast>)
endfunction()

bcast_library(semantics support semantics semantics/ops semantics/neighbours)
target_link_libraries(bcast_semantics PUBLIC fmt::fmt PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)

# What both ends of a worker's connection use.
bcast_library(protocol runners/protocol)
target_link_libraries(bcast_protocol PUBLIC bcast::semantics)
target_include_directories(bcast_protocol SYSTEM PRIVATE "${BCAST_PROTOZERO_INCLUDE}")

bcast_library(worker runners/worker)
target_link_libraries(bcast_worker PUBLIC bcast::protocol ${CMAKE_DL_LIBS})
include(cmake/cupti.cmake)

# The worker that Python loads. It keeps its C++ library to itself, since an environment may have an older one.
add_library(bcast_python MODULE runners/python/runner.cpp)
target_link_libraries(bcast_python PRIVATE bcast::worker nlohmann_json::nlohmann_json)
target_link_options(bcast_python PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
set_target_properties(bcast_python PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

bcast_library(core rules generators store runners/supervisor defects gate reports workflows)
target_link_libraries(bcast_core PUBLIC bcast::protocol Threads::Threads
    PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml tomlplusplus::tomlplusplus ZLIB::ZLIB "${BCAST_CSV_LIBRARY}")

# Learning conditions is mostly counting bits, for which every x86-64 processor since 2008 has an instruction.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set_source_files_properties(defects/learner.cpp defects/literals.cpp PROPERTIES COMPILE_OPTIONS -mpopcnt)
endif()

# No worker links this: the ONNX library's protobuf would clash with an engine's.
bcast_library(model generators/model workflows/scan)
target_link_libraries(bcast_model PUBLIC bcast::core "${BCAST_ONNX_LIBRARY}" "${BCAST_ONNX_PROTO_LIBRARY}" protobuf::libprotobuf)
target_include_directories(bcast_model SYSTEM PRIVATE "${BCAST_PROTOZERO_INCLUDE}")
target_compile_definitions(bcast_model PUBLIC ONNX_ML=1 ONNX_NAMESPACE=onnx)

add_executable(bcast)
bcast_add_folders(bcast cli)
add_executable(bcast::bcast ALIAS bcast)
target_link_libraries(bcast PRIVATE bcast::core bcast::model CLI11::CLI11)
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_DEFINITIONS BCAST_VERSION="${PROJECT_VERSION}")

add_executable(bcast-conformance suites/ctest/main.cpp suites/ctest/conformance.cpp)
add_executable(bcast::bcast-conformance ALIAS bcast-conformance)
target_link_libraries(bcast-conformance PRIVATE bcast::core CLI11::CLI11 GTest::gtest)

# Argument parsing is large and runs once: optimising it would only slow the build.
set_source_files_properties(cli/main.cpp suites/ctest/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

include(cmake/layout.cmake)
include(cmake/bcast.cmake)
set_property(GLOBAL PROPERTY BCAST_RUNNERS "${PROJECT_SOURCE_DIR}/runners")

if(PROJECT_IS_TOP_LEVEL)
    enable_testing()
    bcast_add_registered_engines("${PROJECT_BINARY_DIR}/engines" "${PROJECT_BINARY_DIR}/libexec/bcast")
    bcast_add_tests(WORKERS "${PROJECT_BINARY_DIR}/libexec/bcast" EXPECTED "${PROJECT_SOURCE_DIR}/expected"
        REPORTS "${PROJECT_BINARY_DIR}/reports" SUITES ${BCAST_SUITES} SLOW_SUITES ${BCAST_SLOW_SUITES} REQUIRE ${BCAST_REQUIRE})
    include(cmake/install.cmake)
    if(BCAST_BUILD_TESTS)
        add_subdirectory(tests)
        add_subdirectory(bench)
    endif()
endif()
