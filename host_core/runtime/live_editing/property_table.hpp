#pragma once

#include <map>
#include <mutex>

#include "runtime/live_editing/messages.hpp"

namespace swapgate {

// The properties that instances have declared. Requests are "read FIRST" and "edit EDITS".
class PropertyTable {
 public:
  Extension extension();
  Result<> set(std::uint32_t id, const PropertyValue& value);

 private:
  struct Declared {
    Property property;
    void* storage;
    std::vector<std::int64_t> numbers;  // Of the choices.

    [[nodiscard]] PropertyValue read() const;
    void write(const PropertyValue& value) const;
  };
  struct Seen {
    std::string value;
    std::uint64_t revision = 0;
  };

  swg_status declare(const Caller& caller, const swg_property& given);
  // With its present value and revision.
  const Property& refresh(Declared& declared);
  std::string read(std::size_t first);
  Result<> edit(const std::vector<PropertyEdit>& edits, bool is_conditional);

  std::mutex mutex_;
  std::map<std::uint32_t, std::map<std::uint32_t, Declared>> by_instance_;
  std::uint32_t active_ = 0;
  std::map<std::uint32_t, Seen> seen_;  // Outlasts a swap, so that a revision does.
  std::uint64_t last_revision_ = 0;
};

}  // namespace swapgate
