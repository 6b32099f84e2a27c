// Moves arrays of structs in and out of a checkpoint. The bytes are those of the same objects written one by one. It
// goes a field at a time, so that no loop asks for a kind, over as many objects as stay in the nearest cache.
#include <cstring>

#include "checkpoint_format.hpp"

namespace swapgate {

using namespace checkpoint_format;

namespace {

constexpr std::size_t objects_at_once = 128;

template <class Value>
Value value_at(const std::byte* address) {
  Value value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class From, class To>
void convert(const std::byte* from, std::size_t from_distance, std::byte* to, std::size_t to_distance,
             std::size_t count) {
#pragma GCC unroll 4
  for (; count > 0; --count, from += from_distance, to += to_distance) {
    const auto value = static_cast<To>(value_at<From>(from));  // NOLINT(bugprone-signed-char-misuse)
    std::memcpy(to, &value, sizeof value);
  }
}

struct Conversions {
  decltype(&convert<int, int>) to_word, from_word;
};

template <class Member, class Word = std::int64_t>
constexpr Conversions conversions{convert<Member, Word>, convert<Word, Member>};

Conversions conversions_of(swg_kind kind) {
  switch (kind) {
    case SWG_BOOL:
    case SWG_U8: return conversions<std::uint8_t>;
    case SWG_I8: return conversions<std::int8_t>;
    case SWG_I16: return conversions<std::int16_t>;
    case SWG_U16: return conversions<std::uint16_t>;
    case SWG_ENUM:
    case SWG_I32: return conversions<std::int32_t>;
    case SWG_U32: return conversions<std::uint32_t>;
    case SWG_F32: return conversions<float, double>;
    default: return conversions<std::int64_t>;
  }
}

// Asks for one part of the block after this one, so that memory works while this one is converted.
void fetch_ahead(const std::byte* block, std::size_t size, std::size_t part, std::size_t parts) {
  const auto next = reinterpret_cast<std::uintptr_t>(block) + size;
  for (std::size_t at = size * part / parts; at < size * (part + 1) / parts; at += 64)
    __builtin_prefetch(reinterpret_cast<const void*>(next + at));
}

const Field* field_of_bytes(const Type& type) {
  const auto found = std::ranges::find(type.fields, SWG_BYTES, &Field::kind);
  return found != type.fields.end() ? &*found : nullptr;
}

}  // namespace

// A number that came from its own C type is in range.
void CheckpointWriter::note_column(const Type& type, const Field& field, const std::byte* words, std::size_t distance,
                                   std::size_t count) noexcept {
  const auto word = [&](std::size_t index) { return value_at<std::uint64_t>(words + (index * distance)); };
  if (field.kind == SWG_REFERENCE) {
    std::uint64_t least_less_one = UINT64_MAX;  // So that 0, which is no reference, is never the least.
    std::uint64_t most = 0;
    for (std::size_t index = 0; index < count; ++index) {
      least_less_one = std::min(least_less_one, word(index) - 1);
      most = std::max(most, word(index));
    }
    note_value(field, {{.natural = least_less_one + 1}});
    note_value(field, {{.natural = most}});
  } else if (field.kind == SWG_U64 || field.kind == SWG_I64) {
    for (std::size_t index = 0; index < count; ++index) {
      if (image_.contains(word(index))) reject(Problem::image_address, type.name, field.name);
    }
  } else if (field.kind == SWG_BOOL || field.kind == SWG_ENUM || field.kind == SWG_RESOURCE) {
    for (std::size_t index = 0; index < count; ++index) note_value(field, {{.natural = word(index)}});
  }
}

swg_status CheckpointWriter::write_array(const swg_array& array, const std::byte* objects) noexcept {
  const auto position = schema_.find(array.type);
  if (!position) return reject(Problem::unknown_type);
  const Type& type = schema_.types[*position];
  if (const Field* bytes = field_of_bytes(type)) return reject(Problem::bytes_in_array, type.name, bytes->name);
  if (array.count == 0) return failed() ? SWG_INVALID : SWG_OK;
  if (objects == nullptr || array.offsets == nullptr) return reject(Problem::null_data, type.name, "id");
  const std::size_t distance = (2 + type.fields.size()) * word_bytes;
  if (array.count > (buffer_.size() - size_) / distance) return reject(Problem::too_large);
  Checkpoint::Places& places = made_.places_[*position];
  try {
    places.runs.push_back({places.count, size_ + word_bytes, distance});
  } catch (const std::bad_alloc&) {
    return reject(Problem::no_memory);
  }
  if (places.count == 0) ids_[*position].first = value_at<std::uint64_t>(objects + array.offsets[0]);
  needs_full_check_ |= ids_[*position].first - 1 > UINT64_MAX / 2;  // An id might be 0.
  for (std::size_t left = array.count; left > 0;) {
    const std::size_t count = std::min(left, objects_at_once);
    std::byte* words = buffer_.data() + size_;
    const std::byte* ids = objects + array.offsets[0];
    const std::size_t stride = array.stride;
    const std::uint64_t next_id = ids_[*position].first + places.count;
    const std::uint64_t type_word = *position;
    std::uint64_t deviations = 0;
    for (std::size_t index = 0; index < count; ++index) {
      const auto id = value_at<std::uint64_t>(ids + (index * stride));
      deviations |= id ^ (next_id + index);
      std::memcpy(words + (index * distance), &type_word, word_bytes);
      std::memcpy(words + (index * distance) + word_bytes, &id, word_bytes);
    }
    needs_full_check_ |= deviations != 0;
    for (std::size_t column = 0; column < type.fields.size(); ++column) {
      std::byte* first = words + ((2 + column) * word_bytes);
      conversions_of(type.fields[column].kind)
          .to_word(objects + array.offsets[1 + column], stride, first, distance, count);
      note_column(type, type.fields[column], first, distance, count);
      fetch_ahead(words, count * distance, column, type.fields.size());
      fetch_ahead(objects, count * stride, column, type.fields.size());
    }
    objects += count * stride;
    size_ += count * distance;
    places.count += count;
    left -= count;
  }
  return failed() ? SWG_INVALID : SWG_OK;
}

bool Checkpoint::read_array(std::size_t type, const swg_array& array, std::byte* objects) const {
  const std::vector<Field>& fields = schema_->types[type].fields;
  const Places& places = places_[type];
  if (array.count != places.count || field_of_bytes(schema_->types[type]) != nullptr) return false;
  if (array.count > 0 && (objects == nullptr || array.offsets == nullptr)) return false;
  for (auto run = places.runs.begin(); run != places.runs.end(); ++run) {
    const std::size_t end = std::next(run) != places.runs.end() ? std::next(run)->first_index : places.count;
    for (std::size_t index = run->first_index; index < end; index += objects_at_once) {
      const std::byte* words = bytes_.data() + run->first_offset + ((index - run->first_index) * run->distance);
      for (std::size_t column = 0; column <= fields.size(); ++column) {
        conversions_of(column == 0 ? swg_kind{SWG_U64} : fields[column - 1].kind)
            .from_word(words + (column * word_bytes), run->distance,
                       objects + (index * array.stride) + array.offsets[column], array.stride,
                       std::min(end - index, objects_at_once));
        fetch_ahead(words, objects_at_once * run->distance, column, fields.size() + 1);
      }
    }
  }
  return true;
}

}  // namespace swapgate
