find_package(benchmark REQUIRED)

foreach(size small large)
  swapgate_add_module(bench_${size} SOURCES bulk_module.c EXPORTS swg_module_entry bench_plain_api)
endforeach()
target_compile_definitions(bench_large PRIVATE LARGE)
swapgate_add_module(bench_objects SOURCES objects_module.cpp)
swapgate_add_module(bench_entities SOURCES entities_module.cpp)
add_library(bench_idle_meter OBJECT idle_meter.cpp)
swapgate_add_host(bench_host SOURCES host.cpp LIBRARIES bench_idle_meter)
add_executable(bench_engine engine.cpp)
target_link_libraries(bench_engine PRIVATE swapgate::reloader bench_idle_meter)
target_link_options(bench_engine PRIVATE LINKER:--export-dynamic-symbol=bench_frame_code)
add_executable(bench_traced_engine traced_engine.cpp)

add_executable(swapgate-bench edit_to_frame.cpp references.cpp swaps.cpp targets.cpp)
target_link_libraries(swapgate-bench PRIVATE swapgate_harness benchmark::benchmark)
use_layers(swapgate-bench tools)
target_compile_definitions(swapgate-bench PRIVATE
  BENCH_HOST="$<TARGET_FILE:bench_host>" SMALL_MODULE="$<TARGET_FILE:bench_small>" LARGE_MODULE="$<TARGET_FILE:bench_large>"
  OBJECTS_MODULE="$<TARGET_FILE:bench_objects>" ENTITIES_MODULE="$<TARGET_FILE:bench_entities>"
  BENCH_ENGINE="$<TARGET_FILE:bench_engine>" BUILD_PREFIX="${PROJECT_BINARY_DIR}")
add_dependencies(swapgate-bench bench_engine bench_host bench_small bench_large bench_objects bench_entities swapgate)

# It asserts no timing: each swap is verified, and an idle frame makes no system call and no allocation.
add_test(NAME Bench.VerifiesItsSwapsAndIdleFrames COMMAND swapgate-bench "--benchmark_filter=^(stall|request|idle)" quick 2)
