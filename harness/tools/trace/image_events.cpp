// How the monitor follows an image from its dlopen to its unload.
#include <dlfcn.h>
#include <sys/inotify.h>

#include <algorithm>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/denials.hpp"
#include "tools/trace/monitor.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t unloaded_files_kept = 6;

// As that process would find it.
Path path_in(int process, const std::string& name) {
  const std::string own = concat("/proc/", process, "/");
  return name.starts_with("/proc/self/") ? own + name.substr(11) : (Path(own) / "cwd" / name).native();
}

// The linker that an engine runs opens its plugin, which is no module.
bool is_linker_plugin(const TracedImage& image) {
  return image.file_name().starts_with("liblto_plugin.so") || image.file_name() == "LLVMgold.so";
}

// A script that drives the engine may load such extensions, and Python never unloads one.
bool is_python_extension(const TracedImage& image) {
  return contains(image.file_name(), ".cpython-") || image.file_name().ends_with(".abi3.so");
}

// A stale pointer mostly leads to the first generation or to a recent one. The others keep only their names.
void give_up_old_files(TracedProcess& process, std::uint64_t family) {
  std::size_t newer = 0;
  std::size_t pointed_to = 0;
  for (auto each = process.unloaded.rbegin(); each != process.unloaded.rend(); ++each) {
    if (each->family != family || ++newer <= unloaded_files_kept || each->generation == 1) continue;
    if (each->is_pointed_to && ++pointed_to <= unloaded_files_kept) continue;
    // A file that later generations share costs nothing.
    if (each->file.use_count() > 1 || each->facts() == nullptr) continue;
    each->file = std::make_shared<const ImageFile>(each->file->path(), Path());
  }
}

void mark_libraries_left(TracedProcess& process) {
  for (bool has_marked = true; has_marked;) {
    has_marked = false;
    for (TracedImage& each : process.loaded) {
      if (each.was_left || each.was_opened || each.brought_by == 0 || process.user_of(each) != nullptr) continue;
      each.was_left = true;
      has_marked = true;
    }
  }
}

}  // namespace

// The loader goes by name first, and then by inode.
void Monitor::on_opening(TracedProcess& process, const trace_event& event) {
  const std::string name = read_text(process.id, event.arguments[0]);
  const auto flags = static_cast<int>(event.arguments[1]);
  const bool is_path = contains(name, "/");
  const os::FileStatus status =
      is_path ? os::status_of(path_in(process.id, name)).value_or(os::FileStatus()) : os::FileStatus();
  auto image = std::ranges::find_if(process.loaded, [&](const TracedImage& each) { return each.names.contains(name); });
  if (image == process.loaded.end()) {
    image = std::ranges::find_if(process.loaded, [&](const TracedImage& each) {
      return each.status.inode == status.inode && each.status.device == status.device;
    });
  }
  process.opening.erase(event.thread);
  if (image == process.loaded.end() || image->is_closing) {
    process.opening[event.thread] = {name, flags};
    return;
  }
  if ((flags & RTLD_NOLOAD) == 0) {
    const Path file = status.is_file ? path_in(process.id, name) : image->file->path();
    const bool has_changed = checks_.on_reopen(process, *image, file, caller_of(event));
    if (image->was_closed || has_changed) count_reload(*image);
    image->was_closed = false;
    image->was_opened = true;
  }
  image->names.insert(name);
  image->flags |= flags;
  ++image->opens;
}

std::optional<TracedImage> Monitor::read_image(const TracedProcess& process, const trace_event& event) {
  const auto [bias, name_address, handle] = event.arguments;
  const std::string name = read_text(process.id, name_address);
  if (name.empty()) {
    checks_.note_gap(process.id, "memory", [&] { return why_memory_is_closed(process.id); });
    return std::nullopt;
  }
  const Path source = path_in(process.id, name);
  TracedImage image;
  try {
    image.file = store_.keep(source);
  } catch (const ToolError& error) {
    checks_.note_gap(process.id, "images", [&] { return concat("an image was not watched: ", error.what()); });
    return std::nullopt;
  }
  if (image.facts() == nullptr) {
    ++tally_.unguarded;
    return std::nullopt;
  }
  const os::AddressRange extent = extent_of(*image.file->library());
  image.bias = bias;
  image.range = {bias + extent.begin, bias + extent.end};
  image.handle = handle;
  image.names = {name};
  if (!image.facts()->own_name.empty()) image.names.insert(image.facts()->own_name);
  if (!process.opening.contains(event.thread)) image.names.insert(Path(name).filename());  // As a library needs it.
  image.status = os::status_of(source).value_or(os::FileStatus());
  image.watch = ::inotify_add_watch(os::descriptor_of(writes_), source.c_str(), IN_MODIFY | IN_CLOSE_WRITE);
  if (image.watch < 0 && errno != ENOENT && image.is_own()) {
    review_.unchecked("writes", concat("writes to ", image.file_name(), " cannot be watched: ", std::strerror(errno),
                                       "; see fs.inotify.max_user_watches"));
  }
  return image;
}

void Monitor::on_loaded(TracedProcess& process, const trace_event& event) {
  std::optional<TracedImage> read = read_image(process, event);
  const auto request = process.opening.extract(event.thread);
  if (!read) return process.untold_images.clear();
  TracedImage& image = *read;
  image.loaded_at = ++process.loads;
  const TracedImage* previous = process.generation_before(image);
  image.family = previous != nullptr ? previous->family : image.loaded_at;
  image.family_name = previous != nullptr ? previous->family_name : image.stem();
  image.generation = previous != nullptr ? previous->generation + 1 : 1;
  image.label = concat(image.file_name(), " (generation ", image.generation, ")");
  if (request) {
    image.names.insert(request.mapped().first);
    image.flags = request.mapped().second;
  }
  // The agent hears nothing of dlmopen, nor of the calls of a library that was opened with RTLD_DEEPBIND.
  if (request || (image.is_own() && process.user_of(image) == nullptr)) {
    image.opens = 1;
    image.was_opened = true;
    process.last_opened[event.thread] = image.family;
    if (image.is_own() && !is_linker_plugin(image) && !is_python_extension(image))
      tally_.own_modules.insert(image.file_name());
    if (!process.closing.contains(event.thread)) end_loader_call(process, event.thread);
  } else {
    image.brought_by = process.last_opened[event.thread];
  }
  note_loader_call(process, event.thread, image.range);

  const Caller caller = caller_of(event);
  const bool follows_a_close = previous != nullptr && (previous->was_closed || previous->is_closing);
  checks_.check_dependencies(process, image, caller);
  const bool has_old_generations = checks_.check_old_generations(process, image, caller);
  if (follows_a_close || has_old_generations) count_reload(image);
  std::erase_if(process.untold_images, [&](const Mapped& each) { return each.range.begin == image.range.begin; });
  process.loaded.push_back(image);
  checks_.check_shared_statics(process);
  checks_.check_counts(process, image);
}

void Monitor::on_close_begins(TracedProcess& process, const trace_event& event) {
  process.closing[event.thread].push_back(event.arguments[0]);
  const auto image = std::ranges::find(process.loaded, event.arguments[0], &TracedImage::handle);
  if (image == process.loaded.end()) return;
  if (image->opens == 1) process.closed_families.insert(image->family);
  checks_.check_bindings(process);
  for (const TracedImage& each : process.loaded) {
    if (each.handle == image->handle || each.brought_by == image->family)
      note_loader_call(process, event.thread, each.range);
  }
}

trace_reply Monitor::on_closing(TracedProcess& process, const trace_event& event) {
  const bool is_in_dlclose = process.closing.contains(event.thread);
  if (!is_in_dlclose) checks_.check_bindings(process);  // At exit, after which no close would come.
  TracedImage* image = image_based_at(process, event.arguments[0]);
  if (image == nullptr) {
    process.untold_images.clear();
    return {};
  }
  image->is_closing = true;
  image->closing_thread = event.thread;
  if (is_in_dlclose) checks_.before_unload(process, *image, caller_of(event));
  return {image->range.begin, image->range.end};
}

trace_reply Monitor::on_unloaded(TracedProcess& process, const trace_event& event) {
  const auto image = std::ranges::find_if(process.loaded, [&](const TracedImage& each) {
    return each.is_closing && each.range.begin == event.arguments[0];
  });
  const bool is_guarded = event.arguments[1] != 0;
  const auto is_it = [&](const Region& each) { return each.range.begin == image->range.begin && each.inode != 0; };
  if (image == process.loaded.end() || (!is_guarded && std::ranges::any_of(regions_of(process.id), is_it)))
    return {};  // At exit.
  checks_.on_unload(process, *image, caller_of(event));
  image->unloaded_at = process.loads;
  if (image->is_own() || image->opens > 0) count_close(process, *image);
  const std::uint64_t family = image->family;
  if (is_guarded) {
    process.unloaded.push_back(std::move(*image));
  } else {
    ++tally_.unguarded;
  }
  process.loaded.erase(image);
  give_up_old_files(process, family);
  if (process.unloaded.size() <= TRACE_GUARDS) return {};
  const os::AddressRange oldest = process.unloaded.front().range;
  process.unloaded.pop_front();
  return {oldest.begin, oldest.end};
}

trace_reply Monitor::on_closed(TracedProcess& process, const trace_event& event) {
  const auto unguarded = std::ranges::find(process.loaded, event.thread, &TracedImage::closing_thread);
  if (unguarded != process.loaded.end()) {
    unguarded->closing_thread = 0;
    return {unguarded->range.begin, unguarded->range.end};
  }
  std::vector<std::uint64_t>& calls = process.closing[event.thread];
  if (!calls.empty()) calls.pop_back();
  if (calls.empty()) {
    process.closing.erase(event.thread);
    end_loader_call(process, event.thread);
  }
  checks_.check_slots(process, read_words(process.id, event.arguments[1], TRACE_SIGNALS));
  mark_libraries_left(process);
  TracedImage* image = image_based_at(process, event.arguments[0]);
  if (image == nullptr || image->opens == 0) return {};
  if (--image->opens > 0) return {};
  image->was_closed = true;
  if (image->is_own()) count_close(process, *image);
  checks_.check_shared_statics(process);
  checks_.check_bindings(process);
  return {.first = 1};
}

// An engine may open the next generation first.
void Monitor::count_close(const TracedProcess& process, const TracedImage& image) {
  if (is_linker_plugin(image)) return;
  ++tally_.closes;
  tally_.closed.insert(image.file_name());
  const auto is_heir = [&](const TracedImage& each) {
    return each.family == image.family && each.loaded_at > image.loaded_at;
  };
  if (std::ranges::any_of(process.loaded, is_heir)) count_reload(image);
}

void Monitor::count_reload(const TracedImage& image) {
  if (!image.was_opened || is_linker_plugin(image)) return;
  ++tally_.reloads;
  tally_.reloaded.insert(image.file_name());
  tally_.has_reloaded_own_module |= image.is_own();
}

}  // namespace swapgate::harness
