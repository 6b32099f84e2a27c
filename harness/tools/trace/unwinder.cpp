#include "tools/trace/unwinder.hpp"

#include <elfutils/libdwfl.h>

#include <algorithm>

#include "tools/trace/address_space.hpp"

namespace swapgate::harness {

// What libdw's callbacks need, and the frames that they have found.
struct StackWalk {
  PageCache memory{0};
  Registers registers{};
  std::vector<std::uint64_t> addresses;
};

namespace {

constexpr std::size_t frames_limit = 256;
constexpr std::size_t open_images_limit = 64;
constexpr pid_t any_thread = 1;  // libdw only hands it back.

constexpr Dwfl_Callbacks no_search{
    nullptr,
    [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) { return -1; },
    nullptr, nullptr};

constexpr Dwfl_Thread_Callbacks one_thread{
    .next_thread = [](Dwfl*, void*, void**) { return 0; },
    .get_thread =
        [](Dwfl*, pid_t, void* walk, void** thread_state) {
          *thread_state = walk;
          return true;
        },
    .memory_read =
        [](Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* walk) {
          const std::optional<std::uint64_t> read = static_cast<StackWalk*>(walk)->memory.word_at(address);
          *word = read.value_or(0);
          return read.has_value();
        },
    .set_initial_registers =
        [](Dwfl_Thread* thread, void* walk) {
          return ::dwfl_thread_state_registers(thread, 0, TRACE_REGISTERS,
                                               static_cast<StackWalk*>(walk)->registers.data());
        }};

int note_frame(Dwfl_Frame* frame, void* walk) {
  std::vector<std::uint64_t>& addresses = static_cast<StackWalk*>(walk)->addresses;
  Dwarf_Addr address = 0;
  bool is_exact = false;
  if (!::dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
  addresses.push_back(is_exact ? address : address - 1);
  return addresses.size() < frames_limit ? DWARF_CB_OK : DWARF_CB_ABORT;
}

}  // namespace

// One session of libdw, which cannot forget an image.
struct Unwinder::Session {
  std::unique_ptr<Dwfl, decltype(&::dwfl_end)> dwfl{::dwfl_begin(&no_search), ::dwfl_end};
  std::map<std::uint64_t, std::weak_ptr<const ImageFile>> images;  // By the address at which each begins.
  bool is_attached = false;
  StackWalk walk;

  [[nodiscard]] bool fits(const AddressSpace& space) const {
    return images.size() < open_images_limit && std::ranges::all_of(
                                                    images,
                                                    [&](const auto& each) {
                                                      const Mapped* image = space.image_at(each.first);
                                                      return image != nullptr && image->range.begin == each.first &&
                                                             image->file == each.second.lock();
                                                    });
  }

  // False if it has that image already, or there is none.
  bool open(const Mapped* image) {
    if (image == nullptr || !images.emplace(image->range.begin, image->file).second) return false;
    ::dwfl_report_begin_add(dwfl.get());
    ::dwfl_report_elf(dwfl.get(), image->label.c_str(), image->file->readable().c_str(), -1, image->bias, true);
    ::dwfl_report_end(dwfl.get(), nullptr, nullptr);
    is_attached = is_attached || ::dwfl_attach_state(dwfl.get(), nullptr, any_thread, &one_thread, &walk);
    return true;
  }
};

Unwinder::Unwinder() = default;
Unwinder::~Unwinder() = default;

// Opening every image would be slow with many, so each pass adds the one at which the last has lost its way.
Stack Unwinder::unwind(const AddressSpace& space, const Registers& registers) {
  if (!session_ || !session_->fits(space)) session_ = std::make_unique<Session>();
  StackWalk& walk = session_->walk;
  walk = {.memory = PageCache(space.process()), .registers = registers};
  const auto opens_an_image = [&](std::uint64_t address) { return session_->open(space.image_at(address)); };
  opens_an_image(registers.back());
  do {
    walk.addresses.clear();
    if (session_->is_attached) ::dwfl_getthread_frames(session_->dwfl.get(), any_thread, note_frame, &walk);
  } while (std::ranges::any_of(walk.addresses, opens_an_image));
  if (walk.addresses.empty()) walk.addresses = {registers.back()};
  Stack stack;
  for (const std::uint64_t address : walk.addresses) stack.push_back(space.spot(address));
  return stack;
}

}  // namespace swapgate::harness
