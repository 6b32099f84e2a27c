// root/swapgate-store      marks the folder, and is locked while ids and leases change
// root/last-id/N           the newest id ever given
// root/leases/N.TOKEN      locked by its holder
// root/incoming/N/         on its way in or out
// root/generations/N/      module, symbols, companions and manifest
#include "store/store.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>

#include "store/debug_types.hpp"
#include "store/own_libraries.hpp"
#include "store/private_symbols.hpp"
#include "store/steady_copy.hpp"
#include "support/companions.hpp"
#include "support/os/large_file.hpp"
#include "support/os/process.hpp"

namespace swapgate {
namespace {

constexpr std::string_view marker_name = "swapgate-store";
constexpr std::string_view manifest_name = "manifest";

// 0 for a name that the store did not make.
GenerationId id_in(std::string_view name) {
  GenerationId id = 0;
  std::from_chars(name.data(), name.data() + name.size(), id);
  return name == std::to_string(id) ? id : 0;
}

std::string manifest_of(const Generation& generation, std::size_t size) {
  const swg_identity identity = generation.image.identity.value_or(swg_identity{});
  return concat("format=1\ngeneration=", generation.id, "\nmodule=", os::text_of(generation.path.filename()),
                "\nsize=", size, "\ndigest=", generation.digest, "\nsymbols=", generation.image.debug_link,
                "\nabi=", identity.abi_major, ".", identity.abi_minor, "\nsdk=", identity.sdk_id,
                "\nsdk_layout=", identity.sdk_layout, "\n");
}

// A debugger looks beside the module and in .debug there.
Result<> copy_symbols(const os::Path& artifact, const os::Path& name, const os::Path& folder) {
  if (name.empty() || name != name.filename() || name == artifact.filename()) return {};
  for (const os::Path& symbols : {artifact.parent_path() / name, artifact.parent_path() / ".debug" / name}) {
    auto found = os::exists(symbols);
    if (!found) return pass_on(found);
    if (*found) return copy_and_read_back(symbols, folder / name);
  }
  return {};
}

Result<> add_companion(Generation& generation, const os::Path& folder, std::string_view name,
                       const std::string& bytes) {
  if (bytes.empty()) return {};
  generation.companions.emplace(name, digest_of(bytes));
  return os::write_new_file(folder / name, bytes);
}

Result<> copy_libraries(const os::Path& artifact, Generation& generation, const os::Path& folder) {
  auto libraries = find_own_libraries(artifact, generation.image);
  if (!libraries) return pass_on(libraries);
  std::string names;
  for (const OwnLibrary& library : *libraries) {
    const std::string name = os::text_of(library.path.filename());
    const os::Path copy = folder / library.path.filename();
    auto digest = copy_steady(library.path, copy);
    if (!digest) return pass_on(digest);
    generation.libraries[name] = *digest;
    const std::string unique_name = concat(generation.id, "-", generation.libraries.size());
    if (auto made = make_symbols_private(library.path, copy, *digest, unique_name); !made) return made;
    generation.companions[name] = *digest;
    if (name == library.name) names += name + "\n";  // One that is asked for by its path is loaded from there.
  }
  return add_companion(generation, folder, companions::libraries, names);
}

Result<> add_debug_types(const os::Path& module, Generation& generation) {
  const os::Path folder = module.parent_path();
  std::string types = read_debug_types(module);
  if (types.empty() && !generation.image.debug_link.empty())
    types = read_debug_types(folder / os::path_of(generation.image.debug_link).filename());
  return add_companion(generation, folder, companions::debug_types, types);
}

// A rename of the folder changes none of them.
Result<> note_statuses(Generation& generation, const os::Path& folder) {
  auto names = os::list_folder(folder);
  if (!names) return pass_on(names);
  for (const std::string& name : *names) {
    auto status = os::status_of(folder / os::path_of(name));
    if (!status) return pass_on(status);
    generation.statuses[generation.path.parent_path() / os::path_of(name)] = *status;
  }
  return {};
}

Result<> verify_file(const os::Path& file, const std::string& digest) {
  auto found = digest_of_file(file);
  if (!found) return pass_on(found);
  if (*found != digest) return fail(Failure::damaged, os::text_of(file), " has changed since it was published");
  return {};
}

}  // namespace

std::string Generation::code_digest() const {
  std::string all = digest;
  for (const auto& [name, library] : libraries) all += concat(" ", library);
  return all;
}

Result<Store> Store::open(const os::Path& root) {
  auto names = os::make_folders(root).and_then([&] { return os::list_folder(root); });
  if (!names) return pass_on(names);
  if (!names->empty() && std::ranges::count(*names, marker_name) == 0) {
    return fail(Failure::invalid_request, os::text_of(root), " is not a Swapgate store, and not empty");
  }
  Store store(std::filesystem::absolute(root));
  auto locked = store.lock();
  if (!locked) return pass_on(locked);
  for (const char* folder : {"last-id", "leases", "incoming", "generations"}) {
    if (auto made = os::make_folders(root / folder); !made) return pass_on(made);
  }
  auto counter = os::list_folder(root / "last-id");
  if (!counter) return pass_on(counter);
  if (auto made = counter->empty() ? os::write_new_file(root / "last-id/0", "") : Result<>(); !made) {
    return pass_on(made);
  }
  return store;
}

Result<os::ProcessLock> Store::lock() const { return os::ProcessLock::acquire(root_ / marker_name); }

Result<Store::Reservation> Store::reserve() const {
  auto locked = lock();
  if (!locked) return pass_on(locked);
  auto counter = os::list_folder(root_ / "last-id");
  if (!counter) return pass_on(counter);
  if (counter->empty()) return fail(Failure::damaged, "the store at ", os::text_of(root_), " has lost its last id");
  const std::string last = std::ranges::max(*counter, {}, id_in);
  const GenerationId id = id_in(last) + 1;
  auto lease = os::rename(root_ / "last-id" / last, root_ / "last-id" / std::to_string(id)).and_then([&] {
    return add_lease(id);
  });
  if (!lease) return pass_on(lease);
  return Reservation{id, std::move(*lease)};
}

// The time tells apart processes with one id, as in two containers.
Result<Lease> Store::add_lease(GenerationId id) const {
  static std::atomic<unsigned> serial;
  return Lease::acquire(root_ / "leases" / concat(id, ".", os::process_id(), "-", os::file_clock_ns(), "-", ++serial));
}

Result<Lease> Store::lease(GenerationId id) const {
  auto locked = lock();
  if (!locked) return pass_on(locked);
  if (auto published = os::status_of(root_ / "generations" / std::to_string(id)); !published) return pass_on(published);
  return add_lease(id);
}

// What a failure leaves in incoming has no lease any more, so the next collection removes it.
Result<GenerationRef> Store::publish(const os::Path& artifact, const ImageFacts& host,
                                     const std::function<void()>& once_it_fits) const {
  auto reserved = reserve();
  if (!reserved) return pass_on(reserved);
  const os::Path incoming = root_ / "incoming" / std::to_string(reserved->id);
  const os::Path published = root_ / "generations" / std::to_string(reserved->id);
  const os::Path copy = incoming / artifact.filename();
  auto digest = os::make_folders(incoming).and_then([&] { return copy_steady(artifact, copy); });
  if (!digest) return pass_on(digest);
  auto content = os::FileView::open(copy);
  if (!content) return pass_on(content);
  auto image = read_image(content->bytes());
  if (!image) return pass_on(image);
  if (auto fit = check_module(*image, host); !fit) return pass_on(fit);
  if (once_it_fits) once_it_fits();
  auto made_private = make_symbols_private(artifact, copy, *digest, concat(reserved->id));
  if (!made_private) return pass_on(made_private);

  const os::Path path = published / artifact.filename();
  auto generation = std::make_shared<Generation>(Generation{.id = reserved->id,
                                                            .path = path,
                                                            .digest = *digest,
                                                            .image = std::move(*image),
                                                            .lease = std::move(reserved->lease)});
  generation->manifest = manifest_of(*generation, content->bytes().size());
  auto placed = copy_symbols(artifact, os::path_of(generation->image.debug_link), incoming)
                    .and_then([&] { return copy_libraries(artifact, *generation, incoming); })
                    .and_then([&] { return add_debug_types(copy, *generation); })
                    .and_then([&] { return os::write_new_file(incoming / manifest_name, generation->manifest); })
                    .and_then([&] { return note_statuses(*generation, incoming); })
                    .and_then([&] { return os::rename(incoming, published); });
  if (!placed) return pass_on(placed);
  return generation;
}

Result<> Store::verify(const Generation& generation) {
  const os::Path& module = generation.path;
  if (auto intact = verify_file(module, generation.digest); !intact) return intact;
  for (const auto& [name, digest] : generation.companions) {
    if (auto intact = verify_file(module.parent_path() / os::path_of(name), digest); !intact) return intact;
  }
  auto manifest = os::read_file(module.parent_path() / manifest_name, file_limit_bytes);
  if (!manifest) return pass_on(manifest);
  if (*manifest != generation.manifest)
    return fail(Failure::damaged, "the manifest disagrees with ", os::text_of(module));
  return {};
}

Result<> Store::verify_quickly(const Generation& generation) {
  const auto looks_the_same = [](const auto& file) { return os::status_of(file.first) == file.second; };
  return std::ranges::all_of(generation.statuses, looks_the_same) ? Result<>() : verify(generation);
}

Result<std::set<GenerationId>> Store::sweep_leases() const {
  auto names = os::list_folder(root_ / "leases");
  if (!names) return pass_on(names);
  std::set<GenerationId> leased;
  for (const std::string& name : *names) {
    const GenerationId id = id_in(name.substr(0, name.find('.')));
    if (id == 0) continue;
    auto held = Lease::is_held(root_ / "leases" / name);
    if (!held) return pass_on(held);
    if (*held) {
      leased.insert(id);
    } else if (auto removed = os::remove_tree(root_ / "leases" / name); !removed) {
      return pass_on(removed);
    }
  }
  return leased;
}

// A generation is moved out before it is taken apart, so that nobody sees it incomplete. One that is in use, as
// by a debugger on Windows, waits for a later collection.
Result<> Store::collect() const {
  auto locked = lock();
  if (!locked) return pass_on(locked);
  auto leased = sweep_leases();
  if (!leased) return pass_on(leased);
  const auto for_each_unleased = [&](const char* folder, auto action) -> Result<> {
    auto names = os::list_folder(root_ / folder);
    if (!names) return pass_on(names);
    for (const std::string& name : *names) {
      if (id_in(name) == 0 || leased->contains(id_in(name))) continue;
      if (auto done = action(root_ / folder / name); !done && done.error().code != Failure::busy) return done;
    }
    return {};
  };
  const auto move_out = [&](const os::Path& path) {
    return os::rename(path, root_ / "incoming" / path.filename(), os::IfInUse::fail);
  };
  return for_each_unleased("generations", move_out).and_then([&] {
    return for_each_unleased("incoming", os::remove_tree);
  });
}

}  // namespace swapgate
