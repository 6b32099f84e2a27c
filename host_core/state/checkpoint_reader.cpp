#include <algorithm>
#include <cstring>

#include "checkpoint_format.hpp"

namespace swapgate {

using namespace checkpoint_format;

namespace {

// After any overrun it yields zeros, so that callers need to check only once.
class Cursor {
 public:
  Cursor(std::span<const std::byte> bytes, std::size_t offset) : bytes_(bytes), offset_(offset) {}

  bool claim(std::uint64_t size) {
    if (size > bytes_.size() - offset_) broken_ = true;
    if (!broken_) offset_ += size;
    return !broken_;
  }
  std::uint64_t word() {
    std::uint64_t value = 0;
    if (claim(word_bytes)) std::memcpy(&value, bytes_.data() + offset_ - word_bytes, word_bytes);
    return value;
  }
  std::uint32_t at_most(std::uint64_t limit) {
    const std::uint64_t value = word();
    if (value > limit) broken_ = true;
    return broken_ ? 0 : static_cast<std::uint32_t>(value);
  }
  std::uint32_t small() { return at_most(UINT32_MAX); }
  std::span<const std::byte> blob() {
    const std::uint64_t size = word();
    const std::size_t start = offset_;
    if (size > bytes_.size()) broken_ = true;
    return claim(padded(size)) ? bytes_.subspan(start, size) : std::span<const std::byte>();
  }
  std::string text() {
    const auto bytes = blob();
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
  swg_value value(swg_kind kind) {
    if (kind != SWG_BYTES) return {{.natural = word()}, nullptr};
    const auto bytes = blob();
    return {{.size = bytes.size()}, bytes.data()};
  }

  [[nodiscard]] bool broken() const { return broken_; }
  [[nodiscard]] std::size_t offset() const { return offset_; }

 private:
  std::span<const std::byte> bytes_;
  std::size_t offset_;
  bool broken_ = false;
};

template <class Read>
auto read_list(Cursor& cursor, std::uint64_t limit, Read read) {
  std::vector<decltype(read())> items;
  for (std::uint32_t left = cursor.at_most(limit); left > 0 && !cursor.broken(); --left) items.push_back(read());
  return items;
}

// Braces evaluate their elements in order.
Schema read_schema(Cursor& in) {
  const auto enumerator = [&] { return Enumerator{in.text(), static_cast<std::int64_t>(in.word())}; };
  const auto field = [&] {
    return Field{in.small(), in.small(), in.text(), in.small(), read_list(in, enumerator_limit, enumerator)};
  };
  const auto type = [&] { return Type{in.small(), in.text(), read_list(in, field_limit, field)}; };
  return Schema{in.small(), read_list(in, type_limit, type)};
}

// Answers whether an id exists; at once when the ids are consecutive, as they mostly are.
class IdSet {
 public:
  explicit IdSet(std::vector<std::uint64_t> ids) : ids_(std::move(ids)) {
    if (!std::ranges::is_sorted(ids_)) std::ranges::sort(ids_);
  }

  [[nodiscard]] std::optional<std::uint64_t> invalid_id() const {
    if (!ids_.empty() && ids_.front() == 0) return 0;
    const auto twin = std::ranges::adjacent_find(ids_);
    return twin != ids_.end() ? std::optional(*twin) : std::nullopt;
  }
  [[nodiscard]] bool resolves(std::uint64_t id) const {
    if (id == 0) return true;
    if (!ids_.empty() && id - ids_.front() < ids_.size() && ids_[id - ids_.front()] == id) return true;
    return std::ranges::binary_search(ids_, id);
  }

 private:
  std::vector<std::uint64_t> ids_;
};

struct KnownIds {
  std::vector<IdSet> objects;
  IdSet resources;
};

Result<> check_object(const Schema& schema, const Type& type, const KnownIds& known, std::uint64_t id,
                      const swg_value* values) {
  for (const Field& field : type.fields) {
    const swg_value& value = *values++;
    const auto wrong = [&](const auto&... what) {
      return fail(Failure::bad_state, type.name, " ", id, ": ", field.name, " ", what...);
    };
    if (!fits(field, value)) {
      return wrong("is ", field.kind == SWG_F32 ? concat(value.real) : concat(value.integer),
                   ", which is out of range for its ", kind_name(field.kind));
    }
    if (field.kind == SWG_REFERENCE && !known.objects[schema.find(field.target).value_or(0)].resolves(value.natural)) {
      return wrong("refers to object ", value.natural, ", which does not exist");
    }
    if (field.kind == SWG_RESOURCE && !known.resources.resolves(value.natural)) {
      return wrong("refers to resource ", value.natural, ", which no instance holds");
    }
  }
  return {};
}

}  // namespace

Result<Checkpoint> Checkpoint::parse(std::span<const std::byte> bytes) {
  const auto damaged = [] { return fail(Failure::damaged, "the checkpoint is damaged"); };
  Cursor in(bytes, 0);
  if (in.word() != magic) return damaged();
  Checkpoint checkpoint;
  checkpoint.bytes_ = bytes;
  checkpoint.frame_ = in.word();
  checkpoint.schema_ = std::make_shared<const Schema>(read_schema(in));
  checkpoint.resources_ = read_list(in, UINT32_MAX, [&] { return ResourceRecipe{in.word(), in.word(), in.blob()}; });
  if (in.broken() || !checkpoint.schema_->check()) return damaged();

  const std::vector<Type>& types = checkpoint.schema_->types;
  checkpoint.places_.resize(types.size());
  for (std::uint64_t head = in.word(); head != end_mark; head = in.word()) {
    const std::uint64_t type = head & ~columns_mark;
    if (in.broken() || type >= types.size()) return damaged();
    if (head == type) {
      checkpoint.places_[type].add(in.offset());
      in.word();
      for (const Field& field : types[type].fields) in.value(field.kind);
    } else {
      const std::uint64_t length = in.word();
      if (length == 0 || length > bytes.size() || field_of_bytes(types[type]) != nullptr) return damaged();
      checkpoint.places_[type].add_columns(in.offset(), length);
      in.claim(columns_bytes(types[type], length));
    }
  }
  if (in.offset() != bytes.size()) return damaged();
  if (auto checked = checkpoint.check_objects(); !checked) return pass_on(checked);
  return checkpoint;
}

const Checkpoint::Places::Run& Checkpoint::Places::run_of(std::size_t index) const {
  if (index >= runs.back().first_index) return runs.back();
  return *std::prev(std::ranges::upper_bound(runs, index, {}, &Run::first_index));
}

Result<> Checkpoint::check_objects() const {
  std::vector<std::uint64_t> resource_ids;
  for (const ResourceRecipe& resource : resources_) {
    if (resource.start.size() > resource.size)
      return fail(Failure::bad_state, "the recipe of resource ", resource.id, " is too long");
    resource_ids.push_back(resource.id);
  }
  KnownIds known{{}, IdSet(std::move(resource_ids))};
  if (const auto id = known.resources.invalid_id())
    return fail(Failure::bad_state, "resource id ", *id, " is 0 or used twice");
  for (std::size_t type = 0; type < places_.size(); ++type) {
    std::vector<std::uint64_t> ids;
    ids.reserve(count(type));
    for (std::size_t index = 0; index < count(type); ++index)
      ids.push_back(Cursor(bytes_, places_[type].run_of(index).offset_of(index)).word());
    if (const auto id = known.objects.emplace_back(std::move(ids)).invalid_id()) {
      return fail(Failure::bad_state, schema_->types[type].name, " id ", *id, " is 0 or used twice");
    }
  }
  for (std::size_t type = 0; type < places_.size(); ++type) {
    std::vector<swg_value> values(schema_->types[type].fields.size());
    for (std::size_t index = 0; index < count(type); ++index) {
      const std::uint64_t id = read(type, index, values.data());
      if (auto checked = check_object(*schema_, schema_->types[type], known, id, values.data()); !checked)
        return checked;
    }
  }
  return {};
}

std::uint64_t Checkpoint::read(std::size_t type, std::size_t index, swg_value* values) const {
  const Places::Run& run = places_[type].run_of(index);
  Cursor cursor(bytes_, run.offset_of(index));
  const std::uint64_t id = cursor.word();
  if (run.column_length != 0) {
    read_columns(schema_->types[type], &bytes_[run.first_offset], run.column_length, index - run.first_index, values);
  } else {
    for (const Field& field : schema_->types[type].fields) *values++ = cursor.value(field.kind);
  }
  return id;
}

}  // namespace swapgate
