#include "property_table.hpp"

#include <algorithm>
#include <cctype>
#include <cfloat>
#include <cstring>

#include "support/os/process.hpp"
#include "support/text.hpp"

namespace swapgate {
namespace {

constexpr std::size_t properties_limit = 4096;
constexpr std::size_t choices_limit = 64;
constexpr double text_limit_bytes = 1000;

bool is_name(const char* name) {
  const std::string_view text = name != nullptr ? name : "";
  return !text.empty() && text.size() <= 40 && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  });
}

bool is_sound(const swg_property& given) {
  const auto lies_within = [&](double least, double most) {
    return least <= given.minimum && given.minimum <= given.maximum && given.maximum <= most;
  };
  if (given.id == 0 || given.value == nullptr || !is_name(given.name)) return false;
  switch (given.kind) {
    case SWG_BOOL: return true;
    case SWG_I32: return lies_within(INT32_MIN, INT32_MAX);
    case SWG_F32: return lies_within(-FLT_MAX, FLT_MAX);
    case SWG_BYTES: return lies_within(0, text_limit_bytes);
    case SWG_ENUM:
      return given.enumerators != nullptr && given.enumerator_count - 1 < choices_limit &&
             std::ranges::all_of(std::span(given.enumerators, given.enumerator_count), is_name, &swg_enumerator::name);
    default: return false;
  }
}

}  // namespace

PropertyValue PropertyTable::Declared::read() const {
  if (property.kind == SWG_BOOL) return *static_cast<const std::uint8_t*>(storage) != 0;
  if (property.kind == SWG_BYTES) {
    const auto* text = static_cast<const char*>(storage);
    return std::string(text, ::strnlen(text, static_cast<std::size_t>(property.maximum)));
  }
  if (property.kind == SWG_F32) {
    const double real = *static_cast<const float*>(storage);
    return Property{.kind = SWG_F32, .minimum = real, .maximum = real}.admit(real).value_or(real);
  }
  std::int32_t number = 0;
  std::memcpy(&number, storage, sizeof number);
  const auto choice = std::ranges::find(numbers, number);
  if (choice == numbers.end()) return std::int64_t{number};
  return property.choices[static_cast<std::size_t>(choice - numbers.begin())];
}

void PropertyTable::Declared::write(const PropertyValue& value) const {
  if (property.kind == SWG_BOOL) {
    *static_cast<std::uint8_t*>(storage) = std::get<bool>(value) ? 1 : 0;
  } else if (property.kind == SWG_BYTES) {
    std::strncpy(static_cast<char*>(storage), std::get<std::string>(value).c_str(),
                 static_cast<std::size_t>(property.maximum) + 1);
  } else if (property.kind == SWG_F32) {
    *static_cast<float*>(storage) = static_cast<float>(std::get<double>(value));
  } else {
    const auto choice =
        static_cast<std::size_t>(std::ranges::find(property.choices, to_text(value)) - property.choices.begin());
    const auto number =
        static_cast<std::int32_t>(property.kind == SWG_ENUM ? numbers[choice] : std::get<std::int64_t>(value));
    std::memcpy(storage, &number, sizeof number);
  }
}

Extension PropertyTable::extension() {
  static constexpr swg_properties table{[](void* host, const swg_property* given) noexcept -> swg_status {
    try {
      auto* self = static_cast<PropertyTable*>(context_of(host, SWG_PROPERTIES_ID));
      return self == nullptr ? SWG_DENIED : given != nullptr ? self->declare(caller_of(host), *given) : SWG_INVALID;
    } catch (const std::bad_alloc&) {
      return SWG_NO_MEMORY;
    }
  }};
  last_revision_ = static_cast<std::uint64_t>(os::process_id()) << 32U;
  return {.id = SWG_PROPERTIES_ID,
          .table = &table,
          .size = sizeof table,
          .has_staging_rule = true,
          .on_commit = [this](const Caller& caller) { active_ = caller.instance; },
          .on_retire =
              [this](const Caller& caller) {
                const std::scoped_lock lock(mutex_);
                by_instance_.erase(caller.instance);
              },
          .notes_calls = true,
          .reply = [this](std::string_view request) -> Result<std::string> {
            const std::scoped_lock lock(mutex_);
            if (take_word(request) == "read") return read(parse_number<std::size_t>(request).value_or(0));
            return property_wire::decode_edits(request)
                .and_then([&](const auto& edits) { return edit(edits, true); })
                .map([] { return std::string(); });
          },
          .replies_without_jobs = true,
          .context = this};
}

swg_status PropertyTable::declare(const Caller& caller, const swg_property& given) {
  const std::scoped_lock lock(mutex_);
  auto& own = by_instance_[caller.instance];
  const auto is_namesake = [&](const auto& each) { return each.second.property.name == given.name; };
  if (!is_sound(given) || own.contains(given.id) || own.size() >= properties_limit ||
      std::ranges::any_of(own, is_namesake)) {
    return SWG_INVALID;
  }
  Declared declared{{given.id, given.kind, given.name, given.minimum, given.maximum}, given.value, {}};
  for (const swg_enumerator& each : std::span(given.enumerators, given.kind == SWG_ENUM ? given.enumerator_count : 0)) {
    declared.property.choices.emplace_back(each.name);
    declared.numbers.push_back(each.value);
  }
  own.emplace(given.id, std::move(declared));
  return SWG_OK;
}

const Property& PropertyTable::refresh(Declared& declared) {
  Property& property = declared.property;
  property.value = declared.read();
  Seen& seen = seen_[property.id];
  if (std::exchange(seen.value, to_text(property.value)) != to_text(property.value) || seen.revision == 0) {
    seen.revision = ++last_revision_;
  }
  property.revision = seen.revision;
  return property;
}

// As many as fit in one message. The editor asks until it gets none.
std::string PropertyTable::read(std::size_t first) {
  std::string reply;
  for (std::size_t position = 0; auto& [id, declared] : by_instance_[active_]) {
    if (position++ < first) continue;
    const std::string one = property_wire::encode(refresh(declared));
    if (reply.size() + one.size() > message_limit_bytes) break;
    reply += one;
  }
  return reply;
}

Result<> PropertyTable::edit(const std::vector<PropertyEdit>& edits, bool is_conditional) {
  auto& own = by_instance_[active_];
  std::vector<std::pair<Declared*, PropertyValue>> admitted;
  for (const PropertyEdit& edit : edits) {
    const auto declared = own.find(edit.id);
    if (declared == own.end()) return fail(Failure::not_found, "the game has no property with id ", edit.id);
    const Property& property = refresh(declared->second);
    auto value = property.admit(edit.value);
    if (!value) return pass_on(value);
    if (is_conditional && edit.revision != property.revision) {
      return fail(Failure::conflict, "the edit is stale: ", property.name, " is now ", to_text(property.value));
    }
    admitted.emplace_back(&declared->second, std::move(*value));
  }
  for (const auto& [declared, value] : admitted) {
    declared->write(value);
    refresh(*declared);
  }
  return {};
}

Result<> PropertyTable::set(std::uint32_t id, const PropertyValue& value) {
  const std::scoped_lock lock(mutex_);
  return edit({{id, value}}, false);
}

}  // namespace swapgate
