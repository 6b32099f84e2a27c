// The C tables through which a module writes and reads a checkpoint.
#include <algorithm>

#include "state/checkpoint.hpp"

namespace swapgate {

swg_writer CheckpointWriter::table(const values::Description* description) {
  description_ = description;
  return {this,
          [](void* self, std::uint32_t type, std::uint64_t id, const swg_value* values) {
            return static_cast<CheckpointWriter*>(self)->write(type, id, values);
          },
          [](void* self, const swg_array* array, const void* objects) {
            auto& writer = *static_cast<CheckpointWriter*>(self);
            return array != nullptr ? writer.write_array(*array, static_cast<const std::byte*>(objects))
                                    : writer.reject(Problem::unknown_type);
          },
          [](void* self, const void* value) {
            auto& writer = *static_cast<CheckpointWriter*>(self);
            return writer.description_ != nullptr ? writer.write_value(*writer.description_, value)
                                                  : writer.reject(Problem::unknown_type);
          }};
}

CheckpointReader::CheckpointReader(const Checkpoint& state, const values::Description* description)
    : state_(state), description_(description) {
  for (std::size_t type = 0; type < state.schema().types.size(); ++type)
    unread_.push_back({std::vector<bool>(state.count(type)), state.count(type)});
}

const Type* CheckpointReader::unread_type() const {
  for (std::size_t type = 0; type < unread_.size(); ++type) {
    if (unread_[type].count > 0) return &state_.schema().types[type];
  }
  return nullptr;
}

std::uint64_t CheckpointReader::count(void* self, std::uint32_t type_id) noexcept {
  const Checkpoint& state = static_cast<CheckpointReader*>(self)->state_;
  const auto type = state.schema().find(type_id);
  return type ? state.count(*type) : 0;
}

swg_status CheckpointReader::read(void* self, std::uint32_t type_id, std::uint64_t index, std::uint64_t* id,
                                  swg_value* values) noexcept {
  auto& reader = *static_cast<CheckpointReader*>(self);
  const auto type = reader.state_.schema().find(type_id);
  if (!type || index >= reader.state_.count(*type)) return SWG_NOT_FOUND;
  if (id == nullptr || (values == nullptr && !reader.state_.schema().types[*type].fields.empty())) return SWG_INVALID;
  *id = reader.state_.read(*type, index, values);
  Unread& unread = reader.unread_[*type];
  if (unread.count > 0 && !unread.was_read[index]) --unread.count;
  unread.was_read[index] = true;
  return SWG_OK;
}

swg_status CheckpointReader::read_array(void* self, const swg_array* array, void* objects) noexcept {
  auto& reader = *static_cast<CheckpointReader*>(self);
  const auto type = array != nullptr ? reader.state_.schema().find(array->type) : std::nullopt;
  if (!type) return SWG_NOT_FOUND;
  if (!reader.state_.read_array(*type, *array, static_cast<std::byte*>(objects))) return SWG_INVALID;
  reader.unread_[*type].count = 0;
  return SWG_OK;
}

swg_status CheckpointReader::read_value(void* self, void* value) noexcept {
  auto& reader = *static_cast<CheckpointReader*>(self);
  if (value == nullptr || reader.description_ == nullptr || reader.value_ != nullptr) return SWG_INVALID;
  reader.value_ = value;
  try {
    reader.restored_ = values::restore(reader.state_.value(), *reader.description_, value);
  } catch (const std::bad_alloc&) {
    reader.restored_ = fail(Failure::out_of_memory, "out of memory");
  }
  return reader.restored_ ? SWG_OK : SWG_FAILED;
}

}  // namespace swapgate
