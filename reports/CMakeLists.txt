find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)

add_library(swapgate_reports STATIC
  comparison.cpp diagnostics.cpp json.cpp junit.cpp latency_json.cpp markdown.cpp merge.cpp overview.cpp page.cpp
  regression.cpp results.cpp sarif.cpp terminal.cpp text.cpp)
target_include_directories(swapgate_reports PUBLIC include)
target_link_libraries(swapgate_reports PRIVATE fmt::fmt nlohmann_json::nlohmann_json pugixml::pugixml)

if(SWAPGATE_BUILD_TESTS)
  add_unit_tests(reports_test SOURCES tests/reports_test.cpp LIBRARIES swapgate_reports nlohmann_json::nlohmann_json pugixml::pugixml)
endif()
