// Machines on which a sanitizer's runtime cannot do its work, and what can be done about that.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "system/files.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

// The machine is at fault, and not the subject. The message has the cure.
class SanitizerTrouble : public ToolError {
 public:
  using ToolError::ToolError;
};

// For all that this process starts from now on. False if the system forbids it, as Docker does by default.
bool turn_off_address_randomisation();

// Throws SanitizerTrouble if this output shows a sanitizer that could not start, or could not look for leaks.
void require_working_sanitizers(std::string_view output);

// Throws SanitizerTrouble unless the runtime in this program always gets through its start. The program must have
// AddressSanitizer or ThreadSanitizer. It is ended before its constructors run.
void require_sanitizer_starts(const Path& program);

}  // namespace swapgate::harness
