// State as numbered objects and one described value: declaring, writing, reading and migrating it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "state/values/values.hpp"
#include "support/attempt.hpp"
#include "support/os/memory.hpp"
#include "swapgate/schema.h"

namespace swapgate {

struct Field {
  std::uint32_t id = 0;
  swg_kind kind = 0;
  std::string name;
  std::uint32_t target = 0;
  std::vector<Enumerator> enumerators;

  bool operator==(const Field&) const = default;
};

struct Type {
  std::uint32_t id = 0;
  std::string name;
  std::vector<Field> fields;

  bool operator==(const Type&) const = default;
};

struct Schema {
  std::uint32_t version = 0;
  std::vector<Type> types;

  // The type's position in `types`.
  [[nodiscard]] std::optional<std::size_t> find(std::uint32_t type_id) const {
    if (type_id - 1 < types.size() && types[type_id - 1].id == type_id)
      return type_id - 1;  // As they are mostly numbered.
    for (std::size_t position = 0; position < types.size(); ++position) {
      if (types[position].id == type_id) return position;
    }
    return std::nullopt;
  }
  // Fails on duplicate ids, unknown kinds, references to undeclared types, and sizes past the limits.
  [[nodiscard]] Result<> check() const;
  bool operator==(const Schema&) const = default;
};

// A module's schema. `source` has its defaults, drops and migrations, and is valid while the module is loaded.
struct Declaration {
  Schema schema;
  const swg_schema* source = nullptr;
  std::shared_ptr<const values::Description> value;  // Null if it has no shape.

  static Result<Declaration> read(const swg_schema* source);
};

// How to make a resource again.
struct ResourceRecipe {
  std::uint64_t id = 0;
  std::uint64_t size = 0;
  std::span<const std::byte> start;
};

// A checked view of checkpoint bytes, which must outlive it. So must the schema of one that a writer made.
class Checkpoint {
 public:
  // Checks structure, ranges, enumerators, ids and references.
  static Result<Checkpoint> parse(std::span<const std::byte> bytes);

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t frame() const { return frame_; }
  [[nodiscard]] const Schema& schema() const { return *schema_; }
  [[nodiscard]] std::span<const ResourceRecipe> resources() const { return resources_; }
  // Its bytes are checked as they are read.
  [[nodiscard]] values::Saved value() const { return {shapes_.get(), value_}; }
  // The fields in which the writer found a reference to an object that is gone, and wrote 0.
  [[nodiscard]] const std::vector<std::string>& stale_references() const { return stale_references_; }
  // `type` is a position in the schema.
  [[nodiscard]] std::size_t count(std::size_t type) const { return places_[type].count; }
  // Fills one value per field, and returns the object's id.
  std::uint64_t read(std::size_t type, std::size_t index, swg_value* values) const;
  // Fills the structs that `array` describes. False if it does not describe all objects of the type.
  bool read_array(std::size_t position, const swg_array& array, std::byte* objects) const;

 private:
  friend class CheckpointWriter;

  // Where the objects of one type are. They mostly follow each other at one distance.
  struct Places {
    struct Run {
      std::size_t first_index, first_offset, distance;  // Of the ids.
      std::size_t column_length = 0;                    // Unless it is 0, the fields follow all the ids.

      [[nodiscard]] std::size_t offset_of(std::size_t index) const {
        return first_offset + ((index - first_index) * distance);
      }
    };

    std::vector<Run> runs;
    std::size_t count = 0;

    void add(std::size_t offset);
    void add_columns(std::size_t offset, std::size_t length);
    [[nodiscard]] const Run& run_of(std::size_t index) const;
  };

  // With `mended`, which is the checkpoint's own bytes, a stale reference is set to 0 there and is no failure.
  [[nodiscard]] Result<> check_objects(std::span<std::byte> mended = {});
  void clear_reference(std::span<std::byte> mended, std::size_t type, std::size_t index, std::size_t field);

  std::span<const std::byte> bytes_;
  std::uint64_t frame_ = 0;
  std::shared_ptr<const Schema> schema_;
  std::vector<ResourceRecipe> resources_;
  std::vector<Places> places_;
  std::shared_ptr<const values::Shapes> shapes_;
  std::span<const std::byte> encoded_shapes_;
  std::span<const std::byte> value_;
  std::vector<std::string> stale_references_;
};

class CheckpointWriter {
 public:
  // The schema has passed its check. The buffer's size is the checkpoint's limit. An integer that points into `image`
  // is refused.
  CheckpointWriter(std::span<std::byte> buffer, const Schema& schema, std::uint64_t frame,
                   std::span<const ResourceRecipe> resources, os::AddressRange image = {});

  // The first failure is kept for finish.
  swg_status write(std::uint32_t type_id, std::uint64_t id, const swg_value* values) noexcept;
  swg_status write_array(const swg_array& array, const std::byte* objects) noexcept;
  // The description must outlive the checkpoint.
  swg_status write_value(const values::Description& description, const void* value) noexcept;
  // With its own shapes. The old checkpoint must outlive the new one.
  void copy_value(const Checkpoint& old) noexcept;
  // For a module's save. It may write a value only with a description.
  swg_writer table(const values::Description* description = nullptr);
  [[nodiscard]] bool failed() const { return problem_ != Problem::none; }
  // A game may keep a reference to an object that it has deleted; a migration may not make one.
  enum class StaleReferences : bool { refuse, clear };
  Result<Checkpoint> finish(StaleReferences stale = StaleReferences::refuse);

 private:
  enum class Problem : std::uint8_t {
    none,
    too_large,
    unknown_type,
    null_data,
    image_address,
    bytes_in_array,
    no_memory,
    bad_value
  };

  // Enough to see that ids and references are sound, if a type's ids are consecutive.
  struct Ids {
    std::uint64_t first = 0;
    std::uint64_t least_wanted = UINT64_MAX;
    std::uint64_t most_wanted = 0;
  };

  void note_value(const Field& field, const swg_value& value) noexcept;
  void note_column(const Type& type, const Field& field, const std::byte* cells, std::size_t count) noexcept;
  [[nodiscard]] bool is_plainly_sound() const;

  void put(std::uint64_t word) noexcept;
  void put(const void* data, std::uint64_t size) noexcept;
  void put_schema() noexcept;
  swg_status reject(Problem problem, std::string_view type = {}, std::string_view field = {}) noexcept;

  std::span<std::byte> buffer_;
  const Schema& schema_;
  os::AddressRange image_;
  std::size_t size_ = 0;
  Problem problem_ = Problem::none;
  std::string_view problem_type_;
  std::string_view problem_field_;
  Checkpoint made_;
  std::vector<Ids> ids_;
  bool needs_full_check_ = false;
  const values::Description* description_ = nullptr;
  Error value_error_;
};

// Serves a module's restore, and remembers which objects it has read.
class CheckpointReader {
 public:
  explicit CheckpointReader(const Checkpoint& state, const values::Description* description = nullptr);

  swg_reader table() { return {this, count, read, read_array, read_value}; }
  [[nodiscard]] const Type* unread_type() const;
  // Where the module had its value read to, and how that went. Null if it did not.
  [[nodiscard]] const void* value() const { return value_; }
  [[nodiscard]] Result<values::Restored>& restored() { return restored_; }

 private:
  static std::uint64_t count(void* self, std::uint32_t type_id) noexcept;
  static swg_status read(void* self, std::uint32_t type_id, std::uint64_t index, std::uint64_t* id,
                         swg_value* values) noexcept;
  static swg_status read_array(void* self, const swg_array* array, void* objects) noexcept;
  static swg_status read_value(void* self, void* value) noexcept;

  struct Unread {
    std::vector<bool> was_read;
    std::size_t count;
  };

  const Checkpoint& state_;
  std::vector<Unread> unread_;
  const values::Description* description_;
  const void* value_ = nullptr;
  Result<values::Restored> restored_;
};

// Rewrites a checkpoint in a module's schema, into `buffer`. Whatever the declaration does not account for requires
// a restart. The result refers to the declaration's schema.
Attempt<Checkpoint> migrate(const Checkpoint& old, const Declaration& declaration, std::span<std::byte> buffer);
void migrate(const Checkpoint&, Declaration&&, std::span<std::byte>) = delete;

}  // namespace swapgate
