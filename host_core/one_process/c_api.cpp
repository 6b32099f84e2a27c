// The functions of reloader.h.
#include "one_process/engine_side.hpp"
#include "one_process/rehearsal.hpp"
#include "reloader/c_options.hpp"
#include "support/os/copies.hpp"

struct swg_reloader : swapgate::one_process::EngineSide {
  using EngineSide::EngineSide;
};

namespace swapgate::one_process {
namespace {

std::vector<std::string> words_in(const char* const* list) {
  std::vector<std::string> words;
  for (; list != nullptr && *list != nullptr; ++list) words.emplace_back(*list);
  return words;
}

Result<swg_identity> identity_in(const swg_reloader_options& options) {
  swg_identity identity{.abi_major = SWG_ABI_MAJOR,
                        .abi_minor = SWG_ABI_MINOR,
                        .module_size = sizeof(swg_module),
                        .services_size = sizeof(swg_services),
                        .frame_size = sizeof(swg_frame),
                        .sdk_layout = options.sdk_layout};
  const std::string_view id = options.sdk_id != nullptr ? options.sdk_id : "";
  if (id.empty() || id.size() >= sizeof identity.sdk_id)
    return fail(Failure::invalid_request, "the options need an sdk_id of 1 to 63 bytes, the same as the module's");
  id.copy(identity.sdk_id, id.size());
  return identity;
}

Result<HelperOptions> helper_options_in(const swg_reloader_options& options) {
  if (options.library == nullptr || *options.library == '\0')
    return fail(Failure::invalid_request, "the options need a library");
  const auto full = [](std::string_view path) {
    return std::filesystem::absolute(os::path_of(path)).lexically_normal();
  };
  const bool has_folder = options.work_folder != nullptr && *options.work_folder != '\0';
  HelperOptions helper{.work_folder = full(has_folder ? options.work_folder : ".swapgate"),
                       .library = full(options.library),
                       .build_command = words_in(options.build),
                       .only_on_request = options.only_on_request,
                       .resumes = options.resumes};
  if (options.build_ms != 0) helper.build_deadline = std::chrono::milliseconds(options.build_ms);
  if (options.hang_ms != 0) helper.hang_deadline = std::chrono::milliseconds(options.hang_ms);
  if (options.checkpoint_interval_frames != 0)
    helper.settings.checkpoint_interval_frames = options.checkpoint_interval_frames;
  if (options.resident_image_cap != 0) helper.settings.resident_image_cap = options.resident_image_cap;
  for (const std::string& watched : words_in(options.watch)) {
    if (helper.build_command.empty())
      return fail(Failure::invalid_request, "the options have files to watch, and no build");
    if (auto found = os::status_of(os::path_of(watched)); !found) return pass_on(found);
    helper.sources.push_back(full(watched));
  }
  return helper;
}

Result<swg_reloader*> open_reloader(const swg_reloader_options& options) try {
  auto helper = helper_options_in(options);
  if (!helper) return pass_on(helper);
  auto identity = identity_in(options);
  if (!identity) return pass_on(identity);
  auto runtime = runtime_options_in(options);
  if (!runtime) return pass_on(runtime);
  helper->identity = *identity;
  helper->rehearsal_brief = rehearsal_brief(*runtime);
  auto link = EngineSide::start_helper(*helper);
  if (!link) return pass_on(link);
  swg_reloader* reloader = nullptr;
  os::start_deaf_threads(
      [&] { reloader = new swg_reloader(std::move(*link), std::move(*runtime), !options.is_quiet); });
  return reloader;
} catch (const std::exception& error) {
  return fail(Failure::system, error.what());
}

}  // namespace
}  // namespace swapgate::one_process

swg_reloader* swg_reloader_open(const swg_reloader_options* options, swg_reason* reason) {
  const auto opened = swapgate::one_process::open_reloader(*options);
  if (!opened) swapgate::tell_failure(opened.error(), reason);
  return opened.value_or(nullptr);
}

void swg_reloader_close(swg_reloader* reloader) {
  if (reloader != nullptr && reloader->end()) delete reloader;
}

swg_status swg_reloader_frame(swg_reloader* reloader) { return reloader->frame(); }

void swg_reloader_poll(swg_reloader* reloader) { reloader->poll(); }

uint64_t swg_reloader_reload(swg_reloader* reloader, const char* library) {
  return reloader->request(swapgate::one_process::verbs::reload, library);
}

uint64_t swg_reloader_restart(swg_reloader* reloader, const char* library) {
  return reloader->request(swapgate::one_process::verbs::restart, library);
}

uint64_t swg_reloader_stop(swg_reloader* reloader) {
  return reloader->request(swapgate::one_process::verbs::stop, nullptr);
}

void swg_reloader_cancel_build(swg_reloader* reloader) { reloader->cancel_build(); }

bool swg_reloader_next_event(swg_reloader* reloader, swg_event* event) { return reloader->events().take(*event); }
