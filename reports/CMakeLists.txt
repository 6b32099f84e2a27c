find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(swapgate_reports STATIC ${sources})
precompile_headers(swapgate_reports)
# Where sources are joined, all are, since each further batch would compile nlohmann-json again.
set_target_properties(swapgate_reports PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(swapgate_reports PUBLIC include)
target_link_libraries(swapgate_reports PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_include_directories(swapgate_reports SYSTEM PRIVATE ${SWAPGATE_SINGLE_HEADERS})  # For the precompiled header.
include_packages(swapgate_reports pugixml)
link_packages(swapgate_reports pugixml)

if(SWAPGATE_BUILD_TESTS)
  add_unit_tests(reports_test SOURCES tests/reports_test.cpp LIBRARIES swapgate_reports nlohmann_json::nlohmann_json)
  include_packages(reports_test pugixml)
  target_compile_definitions(reports_test PRIVATE PAGES="${CMAKE_CURRENT_SOURCE_DIR}/pages/")
endif()
