// Moves arrays of structs in and out of a checkpoint. It goes a field at a time, so that no loop asks for a kind, over
// as many objects as stay in the nearest cache.
#include <cstring>

#include "checkpoint_format.hpp"
#include "support/os/intrinsics.hpp"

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

// A value in the C type of its kind.
struct Cell {
  std::size_t width;
  decltype(&convert<int, int>) copy, to_word, from_word;

  [[nodiscard]] swg_value value_in(const std::byte* column, std::size_t index) const {
    swg_value value{};
    to_word(column + (index * width), 0, reinterpret_cast<std::byte*>(&value.natural), 0, 1);
    return value;
  }
};

template <class Member, class Word = std::int64_t>
constexpr Cell cell_for{sizeof(Member), convert<Member, Member>, convert<Member, Word>, convert<Word, Member>};

const Cell& cell_of(swg_kind kind) {
  switch (kind) {
    case SWG_BOOL:
    case SWG_U8: return cell_for<std::uint8_t>;
    case SWG_I8: return cell_for<std::int8_t>;
    case SWG_I16: return cell_for<std::int16_t>;
    case SWG_U16: return cell_for<std::uint16_t>;
    case SWG_ENUM:
    case SWG_I32: return cell_for<std::int32_t>;
    case SWG_U32: return cell_for<std::uint32_t>;
    case SWG_F32: return cell_for<float, double>;
    default: return cell_for<std::int64_t>;
  }
}

// Column 0 has the ids.
const Cell& cell_of(const Type& type, std::size_t column) {
  return cell_of(column == 0 ? swg_kind{SWG_U64} : type.fields[column - 1].kind);
}

// Asks for one part of the block after this one, so that memory works while this one is copied.
void fetch_ahead(const std::byte* block, std::size_t size, std::size_t part = 0, std::size_t parts = 1) {
  const auto next = reinterpret_cast<std::uintptr_t>(block) + size;
  for (std::size_t at = size * part / parts; at < size * (part + 1) / parts; at += 64)
    SWAPGATE_PREFETCH(reinterpret_cast<const void*>(next + at), 0);
}

bool count_up_from(std::uint64_t first, const std::byte* ids, std::size_t count) {
  std::uint64_t deviations = 0;
  for (std::size_t index = 0; index < count; ++index)
    deviations |= value_at<std::uint64_t>(ids + (index * word_bytes)) ^ (first + index);
  return deviations == 0;
}

}  // namespace

const Field* checkpoint_format::field_of_bytes(const Type& type) {
  const auto found = std::ranges::find(type.fields, SWG_BYTES, &Field::kind);
  return found != type.fields.end() ? &*found : nullptr;
}

std::uint64_t checkpoint_format::column_offset(const Type& type, std::uint64_t count, std::size_t field) {
  std::uint64_t size = count * word_bytes;
  for (const Field& before : std::span(type.fields).first(field)) size += padded(count * cell_of(before.kind).width);
  return size;
}

std::uint64_t checkpoint_format::columns_bytes(const Type& type, std::uint64_t count) {
  return column_offset(type, count, type.fields.size());
}

void checkpoint_format::read_columns(const Type& type, const std::byte* ids, std::size_t count, std::size_t index,
                                     swg_value* values) {
  const std::byte* column = ids + (count * word_bytes);
  for (const Field& field : type.fields) {
    const Cell& cell = cell_of(field.kind);
    *values++ = cell.value_in(column, index);
    column += padded(count * cell.width);
  }
}

// A number that came from its own C type is in range.
void CheckpointWriter::note_column(const Type& type, const Field& field, const std::byte* cells,
                                   std::size_t count) noexcept {
  const auto word = [&](std::size_t index) { return value_at<std::uint64_t>(cells + (index * word_bytes)); };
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
    const Cell& cell = cell_of(field.kind);
    for (std::size_t index = 0; index < count; ++index) note_value(field, cell.value_in(cells, index));
  }
}

swg_status CheckpointWriter::write_array(const swg_array& array, const std::byte* objects) noexcept {
  const auto position = schema_.find(array.type);
  if (!position) return reject(Problem::unknown_type);
  const Type& type = schema_.types[*position];
  if (const Field* bytes = field_of_bytes(type)) return reject(Problem::bytes_in_array, type.name, bytes->name);
  if (array.count == 0) return failed() ? SWG_INVALID : SWG_OK;
  if (objects == nullptr || array.offsets == nullptr) return reject(Problem::null_data, type.name, "id");
  put(*position | columns_mark);
  put(array.count);
  const std::size_t room = buffer_.size() - size_;
  if (array.count > room || columns_bytes(type, array.count) > room) return reject(Problem::too_large);
  Checkpoint::Places& places = made_.places_[*position];
  if (places.count == 0) ids_[*position].first = value_at<std::uint64_t>(objects + array.offsets[0]);
  needs_full_check_ |= ids_[*position].first - 1 > UINT64_MAX / 2;  // An id might be 0.
  const std::uint64_t next_id = ids_[*position].first + places.count;
  try {
    places.add_columns(size_, array.count);
  } catch (const std::bad_alloc&) {
    return reject(Problem::no_memory);
  }
  for (std::size_t index = 0; index < array.count; index += objects_at_once) {
    const std::size_t count = std::min(array.count - index, objects_at_once);
    const std::byte* block = objects + (index * array.stride);
    std::byte* start = buffer_.data() + size_;
    for (std::size_t column = 0; column <= type.fields.size(); ++column) {
      const Cell& cell = cell_of(type, column);
      std::byte* cells = start + (index * cell.width);
      start += padded(array.count * cell.width);
      if (index == 0) std::memset(start - word_bytes, 0, word_bytes);
      cell.copy(block + array.offsets[column], array.stride, cells, cell.width, count);
      if (column == 0) {
        needs_full_check_ |= !count_up_from(next_id + index, cells, count);
      } else {
        note_column(type, type.fields[column - 1], cells, count);
      }
      fetch_ahead(cells, count * cell.width);
      fetch_ahead(block, count * array.stride, column, type.fields.size() + 1);
    }
  }
  size_ += columns_bytes(type, array.count);
  return failed() ? SWG_INVALID : SWG_OK;
}

bool Checkpoint::read_array(std::size_t position, const swg_array& array, std::byte* objects) const {
  const Type& type = schema_->types[position];
  const Places& places = places_[position];
  if (array.count != places.count || field_of_bytes(type) != nullptr) return false;
  if (array.count > 0 && (objects == nullptr || array.offsets == nullptr)) return false;
  for (auto run = places.runs.begin(); run != places.runs.end(); ++run) {
    const std::size_t end = std::next(run) != places.runs.end() ? std::next(run)->first_index : places.count;
    for (std::size_t index = run->first_index; index < end; index += objects_at_once) {
      const std::size_t count = std::min(end - index, objects_at_once);
      std::byte* block = objects + (index * array.stride);
      const std::byte* start = bytes_.data() + run->first_offset;
      for (std::size_t column = 0; column <= type.fields.size(); ++column) {
        const Cell& cell = cell_of(type, column);
        if (run->column_length != 0) {
          const std::byte* cells = start + ((index - run->first_index) * cell.width);
          cell.copy(cells, cell.width, block + array.offsets[column], array.stride, count);
          fetch_ahead(cells, count * cell.width);
          start += padded(run->column_length * cell.width);
        } else {
          const std::byte* words = bytes_.data() + run->offset_of(index) + (column * word_bytes);
          cell.from_word(words, run->distance, block + array.offsets[column], array.stride, count);
          fetch_ahead(words, count * run->distance, column, type.fields.size() + 1);
        }
      }
    }
  }
  return true;
}

}  // namespace swapgate
