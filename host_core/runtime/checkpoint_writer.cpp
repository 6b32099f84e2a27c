#include <cstring>

#include "checkpoint_format.hpp"

namespace swapgate {

using namespace checkpoint_format;

CheckpointWriter::CheckpointWriter(std::span<std::byte> buffer, const Schema& schema, std::uint64_t frame,
                                   std::span<const ResourceRecipe> resources, os::AddressRange image)
    : buffer_(buffer), schema_(schema), image_(image) {
  put(magic);
  put(frame);
  put_schema();
  put(resources.size());
  for (const ResourceRecipe& resource : resources) {
    put(resource.id);
    put(resource.size);
    put(resource.start.data(), resource.start.size());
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

swg_status CheckpointWriter::write(std::uint32_t type_id, std::uint64_t id, const swg_value* values) noexcept {
  const auto position = schema_.find(type_id);
  if (!position) return reject(Problem::unknown_type);
  const Type& type = schema_.types[*position];
  put(*position);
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
    }
  }
  return failed() ? SWG_INVALID : SWG_OK;
}

Result<Checkpoint> CheckpointWriter::finish() {
  put(end_mark);
  switch (problem_) {
    case Problem::none: break;
    case Problem::too_large: return fail("the checkpoint exceeds the limit of ", buffer_.size(), " bytes");
    case Problem::unknown_type: return fail("an object of an undeclared type was written");
    case Problem::null_data: return fail(problem_type_, ".", problem_field_, " was written from a null pointer");
    case Problem::image_address:
      return fail(problem_type_, ".", problem_field_,
                  " holds an address inside the module, which the swap will unload; store an id instead");
  }
  return Checkpoint::parse(buffer_.first(size_));
}

}  // namespace swapgate
