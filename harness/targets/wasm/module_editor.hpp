// The few changes to a WebAssembly file that no linker makes. Each throws if the bytes are no whole module.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace swapgate::harness::wasm {

// By its first bytes.
bool is_module(std::string_view bytes);

// Makes an export the function that runs at instantiation. Does nothing if the module has one, or lacks the export.
void set_start_function(std::string& bytes, std::string_view export_name);
void remove_exported_functions(std::string& bytes);

// Where the section with the data segments begins.
std::size_t data_offset(std::string_view bytes);
// Whether its first `size` bytes end between two sections, and so may be a valid module too.
bool is_between_sections(std::string_view bytes, std::size_t size);

}  // namespace swapgate::harness::wasm
