#include "tools/game/checkpoints.hpp"

#include <algorithm>
#include <set>

#include "system/files.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

using Form = FieldValue::Form;

// The C ABI's kinds are plain numbers, which a schema's check has vetted.
std::pair<std::string, Form> spelling_of(const Field& field, const swg_value& value) {
  switch (field.kind) {
    case SWG_BYTES: return {std::string(static_cast<const char*>(value.data), value.size), Form::bytes};
    case SWG_F32: return {fmt::format("{}", static_cast<float>(value.real)), Form::real};
    case SWG_F64: return {fmt::format("{}", value.real), Form::real};
    case SWG_I8:
    case SWG_I16:
    case SWG_I32:
    case SWG_I64:
    case SWG_ENUM: return {std::to_string(value.integer), Form::exact};
    default: return {std::to_string(value.natural), Form::exact};
  }
}

// The objects of one type, one at a time in the order of their ids.
class ObjectCursor {
 public:
  ObjectCursor(const Checkpoint& checkpoint, std::uint32_t type_id)
      : checkpoint_(checkpoint),
        position_(checkpoint.schema().find(type_id).value()),
        type_(checkpoint.schema().types[position_]),
        values_(type_.fields.size()) {
    order_.reserve(checkpoint.count(position_));
    for (std::size_t index = 0; index < checkpoint.count(position_); ++index)
      order_.emplace_back(checkpoint.read(position_, index, values_.data()), index);
    if (!std::ranges::is_sorted(order_)) std::ranges::sort(order_);
    read();
  }

  [[nodiscard]] bool has_ended() const { return next_ == order_.size(); }
  [[nodiscard]] std::uint64_t id() const { return order_[next_].first; }
  [[nodiscard]] bool is_before(const ObjectCursor& other) const {
    return !has_ended() && (other.has_ended() || id() < other.id());
  }
  void advance() {
    ++next_;
    read();
  }

  [[nodiscard]] std::size_t position_of(std::uint32_t field_id) const {
    return static_cast<std::size_t>(std::ranges::find(type_.fields, field_id, &Field::id) - type_.fields.begin());
  }
  [[nodiscard]] bool has_same_number(std::size_t own, const ObjectCursor& other, std::size_t others) const {
    const swg_kind kind = type_.fields[own].kind;
    return kind != SWG_BYTES && kind == other.type_.fields[others].kind &&
           values_[own].natural == other.values_[others].natural;
  }
  [[nodiscard]] FieldValue object() const { return {name(), type_.name, "there"}; }
  [[nodiscard]] FieldValue field(std::size_t position) const {
    const Field& field = type_.fields[position];
    auto [text, form] = spelling_of(field, values_[position]);
    return {concat(name(), ".", field.name), concat(type_.name, ".", field.name), std::move(text), form};
  }

 private:
  void read() {
    if (!has_ended()) checkpoint_.read(position_, order_[next_].second, values_.data());
  }
  [[nodiscard]] std::string name() const {
    return order_.size() == 1 && id() == 1 ? type_.name : concat(type_.name, "[", id(), "]");
  }

  const Checkpoint& checkpoint_;
  std::size_t position_;
  const Type& type_;
  std::vector<swg_value> values_;
  std::vector<std::pair<std::uint64_t, std::size_t>> order_;  // Ids and indices.
  std::size_t next_ = 0;
};

using FieldPositions = std::vector<std::pair<std::size_t, std::size_t>>;

bool visit_first_unequal(const ObjectCursor& wanted, const ObjectCursor& found, const FieldPositions& positions,
                         const Tolerance& tolerance, const OnFields& visit) {
  for (const auto& [own, others] : positions) {
    if (wanted.has_same_number(own, found, others)) continue;
    const FieldValue one = wanted.field(own);
    const FieldValue other = found.field(others);
    if (compare_fields(&one, &other, tolerance)) return visit(&one, &other);
  }
  return true;
}

FieldValue field_of(const values::Leaf& leaf) {
  Form form = leaf.is_bytes ? Form::bytes : Form::exact;
  if (leaf.kind == SWG_F32) form = leaf.is_bytes ? Form::floats : Form::real;
  if (leaf.kind == SWG_F64) form = leaf.is_bytes ? Form::doubles : Form::real;
  return {leaf.path, leaf.place, leaf.text, form};
}

// Lists both values with their long sequences folded, and then again with some of the folds that differ opened.
class ValueVisit {
 public:
  ValueVisit(const Checkpoint& expected, const Checkpoint& actual, const OnFields& visit)
      : expected_(expected), actual_(actual), visit_(visit) {}

  bool visit_with(const std::set<std::string>& opened) {
    constexpr std::size_t opened_at_once = 128;
    std::vector<std::string> unequal;
    if (!visit_leaves(opened, unequal)) return false;
    for (auto next = unequal.begin(); next != unequal.end();) {
      std::set<std::string> more = opened;
      while (next != unequal.end() && more.size() < opened.size() + opened_at_once) more.insert(*next++);
      if (!visit_with(more)) return false;
    }
    return true;
  }

 private:
  bool visit_leaves(const std::set<std::string>& opened, std::vector<std::string>& unequal) {
    const auto stays_folded = [&](const std::string& path) { return !opened.contains(path); };
    const std::vector<values::Leaf> wanted = must(values::list(expected_.value(), stays_folded));
    const std::vector<values::Leaf> found = must(values::list(actual_.value(), stays_folded));
    std::map<std::string_view, const values::Leaf*> rest;
    for (const values::Leaf& leaf : found) rest.emplace(leaf.path, &leaf);
    for (const values::Leaf& leaf : wanted) {
      const auto other = rest.extract(leaf.path);
      if (!visit_pair(&leaf, other ? other.mapped() : nullptr, unequal)) return false;
    }
    return std::ranges::all_of(rest, [&](const auto& each) { return visit_pair(nullptr, each.second, unequal); });
  }

  bool visit_pair(const values::Leaf* wanted, const values::Leaf* found, std::vector<std::string>& unequal) {
    const values::Leaf& either = wanted != nullptr ? *wanted : *found;
    if (either.is_folded) {
      const bool is_equal = wanted != nullptr && found != nullptr && wanted->text == found->text;
      if (!is_equal && known_unequal_.insert(either.path).second) unequal.push_back(either.path);
      return true;
    }
    const FieldValue one = wanted != nullptr ? field_of(*wanted) : FieldValue();
    const FieldValue other = found != nullptr ? field_of(*found) : FieldValue();
    return visit_(wanted != nullptr ? &one : nullptr, found != nullptr ? &other : nullptr);
  }

  const Checkpoint& expected_;
  const Checkpoint& actual_;
  const OnFields& visit_;
  std::set<std::string> known_unequal_;
};

std::string resources_as_lines(const Checkpoint& checkpoint) {
  std::string lines;
  for (const ResourceRecipe& each : checkpoint.resources()) {
    const std::string_view recipe(reinterpret_cast<const char*>(each.start.data()), each.start.size());
    lines += concat("resource[", each.id, "] ", each.size, " bytes, made from ", digest_of(recipe).substr(0, 8), "\n");
  }
  return lines;
}

}  // namespace

Checkpoint parse_checkpoint(std::string_view bytes) { return must(Checkpoint::parse(std::as_bytes(std::span(bytes)))); }

bool visit_objects(const Checkpoint& expected, const Checkpoint& actual, std::uint32_t type_id,
                   const std::vector<std::uint32_t>& field_ids, const Tolerance& tolerance, const OnFields& visit) {
  ObjectCursor wanted(expected, type_id);
  ObjectCursor found(actual, type_id);
  FieldPositions positions;
  positions.reserve(field_ids.size());
  for (const std::uint32_t id : field_ids) positions.emplace_back(wanted.position_of(id), found.position_of(id));
  while (!wanted.has_ended() || !found.has_ended()) {
    if (wanted.is_before(found)) {
      const FieldValue object = wanted.object();
      if (!visit(&object, nullptr)) return false;
      wanted.advance();
    } else if (found.is_before(wanted)) {
      const FieldValue object = found.object();
      if (!visit(nullptr, &object)) return false;
      found.advance();
    } else {
      if (!visit_first_unequal(wanted, found, positions, tolerance, visit)) return false;
      wanted.advance();
      found.advance();
    }
  }
  return true;
}

bool visit_values(const Checkpoint& expected, const Checkpoint& actual, const OnFields& visit) {
  return ValueVisit(expected, actual, visit).visit_with({});
}

std::optional<Difference> compare_checkpoints(std::string_view expected, std::string_view actual,
                                              const Tolerance& tolerance) {
  const Checkpoint wanted = parse_checkpoint(expected);
  const Checkpoint found = parse_checkpoint(actual);
  if (wanted.schema() != found.schema()) return Difference{.name = "schema", .text = "the schema is another"};
  std::optional<Difference> difference;
  const OnFields compare = [&](const FieldValue* one, const FieldValue* other) {
    difference = compare_fields(one, other, tolerance);
    return !difference;
  };
  for (const Type& type : wanted.schema().types) {
    std::vector<std::uint32_t> ids;
    std::ranges::transform(type.fields, std::back_inserter(ids), &Field::id);
    if (!visit_objects(wanted, found, type.id, ids, tolerance, compare)) return difference;
  }
  if (!visit_values(wanted, found, compare)) return difference;
  difference = compare_dumped_lines(resources_as_lines(wanted), resources_as_lines(found), Tolerance());
  if (difference) difference->name = "resource";
  return difference;
}

}  // namespace swapgate::harness
