find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)

add_library(swapgate_reports STATIC json.cpp junit.cpp results.cpp terminal.cpp)
target_include_directories(swapgate_reports PUBLIC include)
target_link_libraries(swapgate_reports PRIVATE fmt::fmt nlohmann_json::nlohmann_json pugixml::pugixml)
