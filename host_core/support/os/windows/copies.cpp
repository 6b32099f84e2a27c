// Windows cannot fork. A copy is the same program started anew, with a command line that this file's static
// constructor knows. That runs ahead of the program's own, and never returns.
#include "support/os/copies.hpp"

#include <cstring>
#include <ios>
#include <list>

#include "crash_recorder.hpp"
#include "launch.hpp"
#include "passed_handles.hpp"
#include "support/os/memory.hpp"
#include "support/packing.hpp"
#include "support/text.hpp"

namespace swapgate::os {
namespace {

// It ends the program's name. Numbers follow: the body's place in the program, and the handles of the brief, of the
// requests to abort and of what was passed.
constexpr std::wstring_view copy_word = L"\" --swapgate-copy ";
constexpr std::size_t own_numbers = 3;

FileStatus program_at_start;

std::uintptr_t program_base() { return reinterpret_cast<std::uintptr_t>(::GetModuleHandleW(nullptr)); }

// Another build has its functions elsewhere, and might run its main.
Result<> check_program() {
  if (image_at(&program_at_start) != ::GetModuleHandleW(nullptr)) {
    return fail(Failure::invalid_request,
                "on Windows the reloader must be linked into the engine's .exe, and not into a DLL");
  }
  const FileStatus now = status_of(own_program()).value_or(FileStatus());
  if (now.is_file && now.inode == program_at_start.inode && now.modified_ns == program_at_start.modified_ns) return {};
  return fail(Failure::host_rebuilt, text_of(own_program()),
              " was built again or moved, so nothing can be rehearsed in it; start the program again");
}

Result<OwnedHandle> share_brief(std::string_view brief) {
  auto memory = create_shared_memory("swapgate-brief", brief.size() + 1);
  if (!memory) return memory;
  auto mapping = Mapping::shared(*memory);
  if (!mapping) return pass_on(mapping);
  std::memcpy(mapping->bytes().data(), brief.data(), brief.size());
  return memory;
}

NativeHandle inherited_handle(std::uintptr_t number) {
  NativeHandle handle = own_native(reinterpret_cast<HANDLE>(number));
  ::SetHandleInformation(handle.get(), HANDLE_FLAG_INHERIT, 0);
  return handle;
}

int live_as_copy(std::wstring_view words) noexcept {
  const std::ios_base::Init streams;  // The standard library's own constructors may not have run yet.
  std::vector<std::uintptr_t> numbers;
  for (const std::string& word : split(narrow(words)))
    numbers.push_back(parse_number<std::uintptr_t>(word).value_or(0));
  if (numbers.size() < own_numbers) return 1;
  const auto brief = Mapping::shared(make_object(inherited_handle(numbers[1])));
  if (!brief) return 1;
  serve_abort_requests(inherited_handle(numbers[2]));
  for (const std::uintptr_t number : std::span(numbers).subspan(own_numbers))
    passed_handles().push_back(inherited_handle(number));
  const auto body = reinterpret_cast<decltype(CopyPlan::body)>(program_base() + numbers[0]);
  return body({reinterpret_cast<const char*>(brief->bytes().data()), brief->bytes().size() - 1});
}

struct TakeOver {
  TakeOver() noexcept {
    program_at_start = status_of(own_program()).value_or(FileStatus());
    const std::wstring_view line = ::GetCommandLineW();
    const std::size_t word = line.find(copy_word);
    if (word != std::wstring_view::npos && word == line.find(L'"', 1))
      exit_now(live_as_copy(line.substr(word + copy_word.size())));
  }
};

#ifdef _MSC_VER
#pragma warning(disable : 4073)
#pragma init_seg(lib)
const TakeOver take_over;
#else
[[gnu::init_priority(101)]] const TakeOver take_over;
#endif

// One word of a table, as another process can find it.
struct TableWord {
  std::string image;  // The path of the program or library that it points into, if it does.
  std::uintptr_t value = 0;

  void pack_with(auto& packer) { packer(image, value); }
};

}  // namespace

Result<Child> start_copy(const CopyPlan& plan) {
  if (auto same = check_program(); !same) return pass_on(same);
  auto brief = share_brief(plan.brief);
  if (!brief) return pass_on(brief);
  Launch launch;
  launch.name = "a copy of this program";
  HANDLE read_end = nullptr;
  HANDLE write_end = nullptr;
  if (!::CreatePipe(&read_end, &write_end, nullptr, 0)) return failure("start", launch.name);
  const NativeHandle requests = own_native(read_end);
  launch.abort_requests = own_native(write_end);

  std::vector<HANDLE> handles{object_of(brief->get()).native(), requests.get()};
  for (const Handle handle : plan.passed) handles.push_back(object_of(handle).native());
  std::string numbers = concat(reinterpret_cast<std::uintptr_t>(plan.body) - program_base());
  for (HANDLE handle : handles) {
    auto number = launch.pass(handle);
    if (!number) return pass_on(number);
    numbers += concat(" ", *number);
  }
  launch.program = own_program();
  launch.command_line = L'"' + launch.program.native() + std::wstring(copy_word) + wide(numbers);
  launch.output = ::GetStdHandle(STD_OUTPUT_HANDLE);
  launch.errors = ::GetStdHandle(STD_ERROR_HANDLE);
  launch.job = plan.may_outlive ? Launch::Job::none : Launch::Job::ends_with_child;
  launch.flags = CREATE_NEW_PROCESS_GROUP | (has_console() ? 0U : DETACHED_PROCESS);
  return launch.start();
}

bool copies_are_forks() { return false; }

void name_this_process(const char* /*name*/) {}

// Each image may lie elsewhere in the copy. A word that points into none is taken for a number.
std::string pack_table(const FunctionTable& table) {
  std::vector<TableWord> words;
  for (std::size_t offset = 0; offset < table.size; offset += sizeof(void*)) {
    TableWord& word = words.emplace_back();
    std::memcpy(&word.value, static_cast<const char*>(table.functions) + offset,
                std::min(sizeof word.value, table.size - offset));
    if (const HMODULE image = image_at(reinterpret_cast<const void*>(word.value))) {
      word.image = image == ::GetModuleHandleW(nullptr) ? "." : text_of(path_of_image(image));
      word.value -= reinterpret_cast<std::uintptr_t>(image);
    }
  }
  return pack(words);
}

Result<FunctionTable> unpack_table(std::string_view packed) {
  static std::list<std::vector<std::uintptr_t>> tables;
  auto words = unpack<std::vector<TableWord>>(packed);
  if (!words) return pass_on(words);
  std::vector<std::uintptr_t>& table = tables.emplace_back();
  for (const TableWord& word : *words) {
    std::uintptr_t base = word.image == "." ? program_base() : 0;
    if (base == 0 && !word.image.empty()) {
      base = reinterpret_cast<std::uintptr_t>(
          ::LoadLibraryExW(wide(word.image).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH));
      if (base == 0) return failure("load, for a table of the engine's,", word.image);
    }
    table.push_back(base + word.value);
  }
  return FunctionTable{.functions = table.data(), .size = table.size() * sizeof(void*)};
}

// Windows interrupts no thread of the program's for Ctrl-C.
void start_deaf_threads(const std::function<void()>& start) { start(); }

Path own_program() { return path_of_image(nullptr); }

}  // namespace swapgate::os
