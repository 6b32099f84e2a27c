// The debug info of a DLL: DWARF inside it, or a PDB that it names.
#include "pdb_file.hpp"
#include "readers.hpp"
#include "store/debug_types.hpp"
#include "store/private_symbols.hpp"
#include "store/steady_copy.hpp"
#include "store/store.hpp"

namespace swapgate {
namespace {

std::optional<PdbReference> pdb_named_in(std::string_view image) {
  const auto facts = read_image(image);
  return facts ? facts->windows.pdb : std::nullopt;
}

// A PDB of another link would show wrong lines and wrong types, so it is left out.
Result<> copy_own_pdb(const os::Path& original, const PdbReference& reference, const os::Path& to) {
  const os::Path recorded = os::path_of(reference.path);
  for (const os::Path& pdb : {original.parent_path() / recorded.filename(), original.parent_path() / recorded}) {
    if (!os::exists(pdb).value_or(false)) continue;
    auto bytes = copy_and_read_back(pdb, to).and_then([&] { return os::read_file(to, Store::file_limit_bytes); });
    if (!bytes) return pass_on(bytes);
    if (PdbFile(*bytes).belongs_to(reference)) return {};
    if (auto removed = os::remove_tree(to); !removed) return removed;
  }
  return {};
}

}  // namespace

std::string read_debug_types(const os::Path& file) {
  const std::string bytes = os::read_file(file, Store::file_limit_bytes).value_or("");
  const auto image = pe::File::open(bytes);
  if (!image) return {};
  std::string types = encode_anchored_types(*open_dwarf(*image));
  const auto reference = types.empty() ? pdb_named_in(bytes) : std::nullopt;
  if (!reference) return types;
  const os::Path beside = file.parent_path() / os::path_of(reference->path).filename();
  const std::string pdb = os::read_file(beside, Store::file_limit_bytes).value_or("");
  const auto entries = open_pdb(pdb, *image, *reference);
  return entries ? encode_anchored_types(*entries) : std::string();
}

// A debugger tries the path in the DLL first, and then that file's name in the DLL's folder and in others, such as the
// current one. So the copy gets a bare name that no other folder has, if there is room for that in place of the path.
Result<> make_symbols_private(const os::Path& original, const os::Path& copy, std::string& digest,
                              std::string_view unique_name) {
  auto bytes = os::read_file(copy, Store::file_limit_bytes);
  if (!bytes) return pass_on(bytes);
  const auto reference = pdb_named_in(*bytes);
  if (!reference) return {};
  if (digest_of(*bytes) != digest)
    return fail(Failure::damaged, "the copy of ", os::text_of(original), " differs from it");
  std::string name = concat(unique_name, ".pdb");
  if (name.size() > reference->path.size()) name = os::text_of(os::path_of(reference->path).filename());
  if (auto copied = copy_own_pdb(original, *reference, copy.parent_path() / os::path_of(name)); !copied) return copied;
  name.resize(reference->path.size(), '\0');
  bytes->replace(reference->path_offset, name.size(), name);
  digest = digest_of(*bytes);
  return os::remove_tree(copy).and_then([&] { return os::write_new_file(copy, *bytes); });
}

}  // namespace swapgate
