find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_library(loop_engine STATIC engines/loop_engine.cpp engines/loop_structured.cpp)
target_link_libraries(loop_engine PUBLIC bcast::worker)
add_executable(faulty-worker engines/faulty_worker.cpp)
target_link_libraries(faulty-worker PRIVATE loop_engine)
add_executable(reference-tool engines/reference_tool.cpp)
target_link_libraries(reference-tool PRIVATE bcast::protocol)

add_executable(unit-tests unit/coverage_test.cpp unit/device_test.cpp unit/gate_test.cpp unit/mutation_test.cpp unit/recovery_test.cpp
    unit/rules_test.cpp unit/semantics_test.cpp unit/suites_test.cpp ../runners/opencv/dump_labels.cpp ../runners/opencv/launch_placement.cpp)
target_link_libraries(unit-tests PRIVATE bcast::core loop_engine GTest::gtest_main rapidcheck)
target_compile_definitions(unit-tests PRIVATE BCAST_SUITES="${PROJECT_SOURCE_DIR}/suites"
    BCAST_FAULTY_WORKER="$<TARGET_FILE:faulty-worker>")
add_dependencies(unit-tests faulty-worker)
target_compile_options(unit-tests PRIVATE -O1)
set_target_properties(unit-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
gtest_discover_tests(unit-tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit)

foreach(parser case_id rule expected listing backend_ops)
    if(BCAST_FUZZ)
        add_executable(fuzz-${parser} fuzz/fuzz.cpp)
        target_link_options(fuzz-${parser} PRIVATE -fsanitize=fuzzer)
    elseif(parser STREQUAL "rule")
        add_library(fuzz-${parser} OBJECT fuzz/fuzz.cpp)  # So that the source is compiled and linted in every run.
    else()
        continue()
    endif()
    target_link_libraries(fuzz-${parser} PRIVATE bcast::core)
    target_compile_definitions(fuzz-${parser} PRIVATE BCAST_FUZZ_TARGET=${parser})
endforeach()

# The older releases and further engines that only the project's own tests run. They are kept out of ctest -L broadcast.
bcast_add_registered_engines("${PROJECT_BINARY_DIR}/test-engines" "${CMAKE_CURRENT_BINARY_DIR}/workers")
