// The changes to a WebAssembly file, on one that is spelled out here.
#include <gtest/gtest.h>

#include "subjects/delivery.hpp"
#include "system/tool_error.hpp"
#include "targets/wasm/module_editor.hpp"

namespace swapgate::harness {
namespace {

using namespace std::string_literals;

// It exports the memory "m", and function 200 as "go". Its data begins at byte 21, and a custom section at 24.
std::string small_module() { return "\0asm\1\0\0\0"s + "\7\13\2\1m\2\0\2go\0\310\1"s + "\13\1\0"s + "\0\2\1x"s; }

TEST(WasmEditor, AddsAStartSectionOnlyOnce) {
  std::string bytes = small_module();
  wasm::set_start_function(bytes, "other");
  EXPECT_EQ(bytes, small_module());
  for (int time = 0; time < 2; ++time) {
    wasm::set_start_function(bytes, "go");
    EXPECT_EQ(bytes.substr(21), "\10\2\310\1"s + small_module().substr(21));
  }
}

TEST(WasmEditor, RemovesOnlyTheFunctionsFromTheExports) {
  std::string bytes = small_module();
  wasm::remove_exported_functions(bytes);
  EXPECT_EQ(bytes.substr(8), "\7\5\1\1m\2\0"s + small_module().substr(21));
}

TEST(WasmEditor, CutsBetweenSectionsOnlyBeforeTheData) {
  const std::string bytes = small_module();
  EXPECT_EQ(cut_short(bytes, "data-page").size(), 21);
  EXPECT_EQ(cut_short(bytes, "24").size(), 23);
  EXPECT_EQ(cut_short(bytes, "25").size(), 25);
}

TEST(WasmEditor, RefusesAFileThatIsNotWhole) {
  std::string bytes = small_module().substr(0, 15);
  EXPECT_THROW(wasm::set_start_function(bytes, "go"), ToolError);
}

}  // namespace
}  // namespace swapgate::harness
