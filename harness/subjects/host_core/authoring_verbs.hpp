// The subject protocol's verbs for live editing, on an Editor.
#pragma once

#include <variant>

#include "swapgate/editor.hpp"

namespace swapgate::harness {

inline constexpr std::string_view authoring_verbs =
    "properties edit undo redo apply save revert image open watch settle";

// The project in the working folder, as the harness lays it out.
Project specimen_project();

// A ticket, or the outcome at once. Nothing for another verb.
std::optional<std::variant<Ticket, Result<>>> obey_authoring(Editor& editor, std::string_view verb,
                                                             std::string_view argument);
// What an answer that is ok says besides.
Outcome complete_answer(const Editor& editor, std::string_view verb, Outcome outcome);

}  // namespace swapgate::harness
