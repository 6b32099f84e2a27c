#include <algorithm>
#include <cstring>

#include "checkpoint_format.hpp"

namespace swapgate {

using namespace checkpoint_format;

void Checkpoint::Places::add(std::size_t offset) {
  Run* run = runs.empty() || runs.back().column_length != 0 ? nullptr : &runs.back();
  if (run != nullptr && count - run->first_index == 1) run->distance = offset - run->first_offset;
  if (run == nullptr || offset != run->first_offset + ((count - run->first_index) * run->distance))
    runs.push_back({count, offset, 0});
  ++count;
}

void Checkpoint::Places::add_columns(std::size_t offset, std::size_t length) {
  runs.push_back({count, offset, word_bytes, length});
  count += length;
}

CheckpointWriter::CheckpointWriter(std::span<std::byte> buffer, const Schema& schema, std::uint64_t frame,
                                   std::span<const ResourceRecipe> resources, os::AddressRange image)
    : buffer_(buffer), schema_(schema), image_(image), ids_(schema.types.size()) {
  made_.frame_ = frame;
  made_.schema_ = {std::shared_ptr<void>(), &schema};
  made_.places_.resize(schema.types.size());
  put(magic);
  put(frame);
  put_schema();
  put(resources.size());
  for (const ResourceRecipe& resource : resources) {
    put(resource.id);
    put(resource.size);
    const std::size_t start = std::min(size_ + word_bytes, buffer_.size());
    put(resource.start.data(), resource.start.size());
    if (failed()) break;
    const std::uint64_t id_before = made_.resources_.empty() ? 0 : made_.resources_.back().id;
    needs_full_check_ |= resource.id <= id_before || resource.start.size() > resource.size;
    made_.resources_.push_back({resource.id, resource.size, buffer_.subspan(start, resource.start.size())});
  }
}

void CheckpointWriter::put_schema() noexcept {
  put(schema_.version);
  put(schema_.types.size());
  for (const Type& type : schema_.types) {
    put(type.id);
    put(type.name.data(), type.name.size());
    put(type.fields.size());
    for (const Field& field : type.fields) {
      put(field.id);
      put(field.kind);
      put(field.name.data(), field.name.size());
      put(field.target);
      put(field.enumerators.size());
      for (const Enumerator& enumerator : field.enumerators) {
        put(enumerator.name.data(), enumerator.name.size());
        put(static_cast<std::uint64_t>(enumerator.value));
      }
    }
  }
}

void CheckpointWriter::put(std::uint64_t word) noexcept {
  if (buffer_.size() - size_ < word_bytes) {
    reject(Problem::too_large);
    return;
  }
  std::memcpy(buffer_.data() + size_, &word, word_bytes);
  size_ += word_bytes;
}

void CheckpointWriter::put(const void* data, std::uint64_t size) noexcept {
  put(size);
  if (size == 0) return;
  if (size > (buffer_.size() - size_) / word_bytes * word_bytes) {
    reject(Problem::too_large);
    return;
  }
  std::memcpy(buffer_.data() + size_, data, size);
  std::memset(buffer_.data() + size_ + size, 0, padded(size) - size);
  size_ += padded(size);
}

swg_status CheckpointWriter::reject(Problem problem, std::string_view type, std::string_view field) noexcept {
  if (!failed()) {
    problem_ = problem;
    problem_type_ = type;
    problem_field_ = field;
  }
  return SWG_INVALID;
}

void CheckpointWriter::note_value(const Field& field, const swg_value& value) noexcept {
  if (field.kind != SWG_REFERENCE && field.kind != SWG_RESOURCE) {
    needs_full_check_ |= !fits(field, value);
  } else if (value.natural != 0 && field.kind == SWG_REFERENCE) {
    Ids& target = ids_[schema_.find(field.target).value_or(0)];
    target.least_wanted = std::min(target.least_wanted, value.natural);
    target.most_wanted = std::max(target.most_wanted, value.natural);
  } else if (value.natural != 0) {
    needs_full_check_ |= !std::ranges::binary_search(made_.resources_, value.natural, {}, &ResourceRecipe::id);
  }
}

bool CheckpointWriter::is_plainly_sound() const {
  for (std::size_t type = 0; type < ids_.size(); ++type) {
    const Ids& ids = ids_[type];
    if (ids.most_wanted != 0 && (ids.least_wanted < ids.first || ids.most_wanted - ids.first >= made_.count(type)))
      return false;
  }
  return !needs_full_check_;
}

swg_status CheckpointWriter::write(std::uint32_t type_id, std::uint64_t id, const swg_value* values) noexcept {
  const auto position = schema_.find(type_id);
  if (!position) return reject(Problem::unknown_type);
  const Type& type = schema_.types[*position];
  put(*position);
  Checkpoint::Places& places = made_.places_[*position];
  if (places.count == 0) ids_[*position].first = id;
  needs_full_check_ |= id == 0 || id != ids_[*position].first + places.count;
  try {
    places.add(size_);
  } catch (const std::bad_alloc&) {
    return reject(Problem::no_memory);
  }
  put(id);
  for (const Field& field : type.fields) {
    if (values == nullptr) return reject(Problem::null_data, type.name, field.name);
    const swg_value& value = *values++;
    if (field.kind == SWG_BYTES) {
      if (value.size > 0 && value.data == nullptr) return reject(Problem::null_data, type.name, field.name);
      put(value.data, value.size);
    } else if ((field.kind == SWG_U64 || field.kind == SWG_I64) && image_.contains(value.natural)) {
      return reject(Problem::image_address, type.name, field.name);
    } else {
      put(value.natural);
      note_value(field, value);
    }
  }
  return failed() ? SWG_INVALID : SWG_OK;
}

swg_status CheckpointWriter::write_value(const values::Description& description, const void* value) noexcept {
  if (value == nullptr || made_.shapes_) return reject(Problem::null_data, "the value", "itself");
  if (description.is_vacant && !description.flaw) return failed() ? SWG_INVALID : SWG_OK;
  put(value_mark);
  put(description.encoded_shapes.data(), description.encoded_shapes.size());
  put(0);
  if (failed()) return SWG_INVALID;
  const std::span room = buffer_.subspan(size_, (buffer_.size() - size_) / word_bytes * word_bytes);
  try {
    auto size = values::save(description, value, room, image_);
    if (!size) {
      value_error_ = std::move(size.error());
      return reject(value_error_.message.empty() ? Problem::too_large : Problem::bad_value);
    }
    const std::uint64_t word = *size;
    std::memcpy(room.data() - word_bytes, &word, word_bytes);
    std::memset(room.data() + word, 0, padded(word) - word);
    size_ += padded(word);
    made_.value_ = room.first(word);
  } catch (const std::bad_alloc&) {
    return reject(Problem::no_memory);
  }
  made_.shapes_ = {std::shared_ptr<void>(), &description.shapes};
  made_.encoded_shapes_ = description.encoded_shapes;
  return SWG_OK;
}

void CheckpointWriter::copy_value(const Checkpoint& old) noexcept {
  if (!old.shapes_) return;
  put(value_mark);
  put(old.encoded_shapes_.data(), old.encoded_shapes_.size());
  put(old.value_.data(), old.value_.size());
  made_.shapes_ = old.shapes_;
  made_.encoded_shapes_ = old.encoded_shapes_;
  made_.value_ = old.value_;
}

Result<Checkpoint> CheckpointWriter::finish(StaleReferences stale) {
  put(end_mark);
  switch (problem_) {
    case Problem::none: break;
    case Problem::too_large:
      return fail(Failure::over_limit, "the checkpoint exceeds the limit of ", buffer_.size(), " bytes");
    case Problem::bad_value: return tl::unexpected(value_error_);
    case Problem::no_memory: return fail(Failure::out_of_memory, "out of memory");
    case Problem::unknown_type: return fail(Failure::bad_state, "an object of an undeclared type was written");
    case Problem::null_data:
      return fail(Failure::bad_state, problem_type_, ".", problem_field_, " was written from a null pointer");
    case Problem::bytes_in_array:
      return fail(Failure::bad_state, problem_type_, ".", problem_field_,
                  " has bytes, so its type cannot be written as an array");
    case Problem::image_address:
      return fail(Failure::bad_state, problem_type_, ".", problem_field_,
                  " holds an address inside the module, which the swap will unload; store an id instead");
  }
  made_.bytes_ = buffer_.first(size_);
  const auto mended = stale == StaleReferences::clear ? buffer_ : std::span<std::byte>();
  if (auto checked = is_plainly_sound() ? Result<>() : made_.check_objects(mended); !checked) return pass_on(checked);
  return std::move(made_);
}

}  // namespace swapgate
