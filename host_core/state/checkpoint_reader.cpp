#include <algorithm>

#include "cursor.hpp"

namespace swapgate {

using namespace checkpoint_format;

namespace {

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

  [[nodiscard]] bool is_stale(const Schema& schema, const Field& field, const swg_value& value) const {
    return field.kind == SWG_REFERENCE && !objects[schema.find(field.target).value_or(0)].resolves(value.natural);
  }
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
    if (known.is_stale(schema, field, value)) {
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
    if (head == value_mark && !checkpoint.shapes_) {
      checkpoint.encoded_shapes_ = in.blob();
      checkpoint.value_ = in.blob();
      auto shapes = values::Shapes::decode(checkpoint.encoded_shapes_);
      if (!shapes) return damaged();
      checkpoint.shapes_ = std::make_shared<const values::Shapes>(std::move(*shapes));
      continue;
    }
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

void Checkpoint::clear_reference(std::span<std::byte> mended, std::size_t type, std::size_t index, std::size_t field) {
  const Type& declared = schema_->types[type];
  const Places::Run& run = places_[type].run_of(index);
  std::size_t offset = run.offset_of(index);
  if (run.column_length != 0) {
    offset += column_offset(declared, run.column_length, field);
  } else {
    Cursor cursor(bytes_, offset + word_bytes);
    for (const Field& before : std::span(declared.fields).first(field)) cursor.value(before.kind);
    offset = cursor.offset();
  }
  std::ranges::fill(mended.subspan(offset, word_bytes), std::byte{});
  const std::string name = concat(declared.name, ".", declared.fields[field].name);
  if (std::ranges::count(stale_references_, name) == 0) stale_references_.push_back(name);
}

Result<> Checkpoint::check_objects(std::span<std::byte> mended) {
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
      for (std::size_t field = 0; field < values.size() && !mended.empty(); ++field) {
        if (!known.is_stale(*schema_, schema_->types[type].fields[field], values[field])) continue;
        clear_reference(mended, type, index, field);
        values[field] = {};
      }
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
