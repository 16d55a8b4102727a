find_package(benchmark REQUIRED)
add_executable(reference-bench reference_bench.cpp)
target_link_libraries(reference-bench PRIVATE bcast::semantics benchmark::benchmark)
