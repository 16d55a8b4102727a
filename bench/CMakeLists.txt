find_package(benchmark REQUIRED)
add_executable(reference-bench reference_bench.cpp)
target_link_libraries(reference-bench PRIVATE bcast::semantics benchmark::benchmark)

# bench/compare builds bare_loop.cpp against each engine. This keeps it compiling.
add_library(bare-loop OBJECT bare_loop.cpp)
target_link_libraries(bare-loop PRIVATE bcast::protocol)
target_compile_definitions(bare-loop PRIVATE BCAST_BARE_OPENVINO)
