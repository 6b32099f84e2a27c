#include "support/os/process.hpp"

#include <algorithm>
#include <array>

#include "launch.hpp"
#include "support/text.hpp"

namespace swapgate::os {
namespace {

struct NamedException {
  DWORD code;
  const char* name;
};

constexpr std::array<NamedException, 11> named_exceptions{{{0xC000'0005, "an access violation"},
                                                           {0xC000'0006, "a page that could not be read"},
                                                           {0xC000'001D, "an illegal instruction"},
                                                           {0xC000'0094, "a division by zero"},
                                                           {0xC000'00FD, "a stack overflow"},
                                                           {0xC000'0374, "a damaged heap"},
                                                           {0xC000'0409, "a fast fail"},
                                                           {0x8000'0003, "a breakpoint"},
                                                           {0xE06D'7363, "a C++ exception"},
                                                           {aborted_code, "an abort"},
                                                           {killed_code, "a request to end"}}};

// An exception's code has its top bit set. So has the status of exit(-1), but also all its other high bits.
Exit exit_with(DWORD code) {
  Exit exit{.code = static_cast<int>(code)};
  if (code == aborted_code || (code >= 0x8000'0000 && code < 0xF000'0000)) exit.cause = Exit::Cause::crashed;
  if (code == killed_code) exit.cause = Exit::Cause::killed;
  return exit;
}

bool set_job_limits(HANDLE job, DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = flags;
  return ::SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits) != 0;
}

class ChildProcess final : public SystemObject {
 public:
  using SystemObject::SystemObject;

  void kill() const {
    if (job) ::TerminateJobObject(job.get(), killed_code);
    ::TerminateProcess(native(), killed_code);
  }

  // A successful build may leave a compiler's server behind on purpose.
  void settle_descendants(const Exit& exit) const {
    if (!job) return;
    if (lasts_after_success && exit.succeeded()) {
      set_job_limits(job.get(), 0);
      return;
    }
    ::TerminateJobObject(job.get(), killed_code);
    // Until they are gone, their files are in use.
    constexpr int patience_ms = 2000;
    for (int waited = 0; waited < patience_ms && has_descendants(); ++waited) ::Sleep(1);
  }

  NativeHandle job;
  NativeHandle abort_requests;
  bool lasts_after_success = false;

 private:
  [[nodiscard]] bool has_descendants() const {
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts{};
    ::QueryInformationJobObject(job.get(), JobObjectBasicAccountingInformation, &counts, sizeof counts, nullptr);
    return counts.ActiveProcesses > 0;
  }
};

// As the C runtime splits a command line: backslashes are doubled only before a quote.
std::string quoted_word(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"") == std::string::npos) return word;
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

HANDLE native_or(Handle handle, HANDLE otherwise) {
  return handle != Handle::none ? object_of(handle).native() : otherwise;
}

Result<Child> start_command(const Command& command, Launch::Job job) {
  Launch launch;
  launch.name = command.arguments.front();
  if (!command.environment.empty() || !command.passed.empty() || command.inherits_everything)
    return fail(Failure::invalid_request, "cannot start ", launch.name, ": supervised hosting is only for Linux");
  for (const std::string& word : command.arguments) launch.command_line += wide(quoted_word(word) + " ");
  launch.command_line.pop_back();
  launch.folder = command.folder;
  launch.input = native_or(command.input, command.keeps_input ? ::GetStdHandle(STD_INPUT_HANDLE) : nullptr);
  launch.output = native_or(command.output, ::GetStdHandle(STD_OUTPUT_HANDLE));
  launch.errors = native_or(command.errors, native_or(command.output, ::GetStdHandle(STD_ERROR_HANDLE)));
  launch.job = job;
  launch.flags = (command.own_group ? CREATE_NEW_PROCESS_GROUP : 0U) | (has_console() ? 0U : CREATE_NO_WINDOW);
  return launch.start();
}

}  // namespace

Result<std::uintptr_t> Launch::pass(HANDLE handle) {
  HANDLE copy = nullptr;
  HANDLE self = ::GetCurrentProcess();
  if (!::DuplicateHandle(self, handle, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS)) return failure("start", name);
  inherited_.push_back(own_native(copy));
  return reinterpret_cast<std::uintptr_t>(copy);
}

// A program with windows may have no such stream.
Result<HANDLE> Launch::pass_stream(HANDLE handle) {
  if (handle == nullptr || handle == INVALID_HANDLE_VALUE || !pass(handle)) {
    const NativeHandle nowhere = open_shared(L"NUL", GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING);
    if (auto passed = pass(nowhere.get()); !passed) return pass_on(passed);
  }
  return inherited_.back().get();
}

Result<PROCESS_INFORMATION> Launch::create_suspended() {
  STARTUPINFOEXW startup{};
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK;
  for (const auto& [source, stream] :
       {std::pair(input, &startup.StartupInfo.hStdInput), std::pair(output, &startup.StartupInfo.hStdOutput),
        std::pair(errors, &startup.StartupInfo.hStdError)}) {
    auto passed = pass_stream(source);
    if (!passed) return pass_on(passed);
    *stream = *passed;
  }
  std::vector<HANDLE> handles(inherited_.size());
  std::ranges::transform(inherited_, handles.begin(), &NativeHandle::get);
  SIZE_T size = 0;
  ::InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<std::byte> memory(size);
  auto* list = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(memory.data());
  if (!::InitializeProcThreadAttributeList(list, 1, 0, &size)) return failure("start", name);
  const auto destroy = [](LPPROC_THREAD_ATTRIBUTE_LIST made) { ::DeleteProcThreadAttributeList(made); };
  const std::unique_ptr<std::remove_pointer_t<LPPROC_THREAD_ATTRIBUTE_LIST>, decltype(destroy)> owner(list);
  startup.lpAttributeList = list;
  PROCESS_INFORMATION made{};
  if (!::UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, static_cast<void*>(handles.data()),
                                   handles.size() * sizeof(HANDLE), nullptr, nullptr) ||
      !::CreateProcessW(program.empty() ? nullptr : program.c_str(), command_line.data(), nullptr, nullptr, TRUE,
                        flags | CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT, nullptr,
                        folder.empty() ? nullptr : folder.c_str(), &startup.StartupInfo, &made)) {
    return failure("start", name);
  }
  // Wine starts a program of the system around it, and gives handles that mean nothing.
  if (made.dwProcessId == 0 || ::GetProcessId(made.hProcess) != made.dwProcessId)
    return fail(Failure::system, "cannot wait for ", name, ", which is no Windows program");
  return made;
}

// The process is in its job before it runs, so that no descendant escapes.
Result<Child> Launch::start() {
  auto made = create_suspended();
  inherited_.clear();
  if (!made) return pass_on(made);
  const NativeHandle thread = own_native(made->hThread);
  OwnedHandle handle = make_object<ChildProcess>(own_native(made->hProcess));
  auto& process = object_of<ChildProcess>(handle.get());
  auto child = Child::adopt(static_cast<int>(made->dwProcessId), std::move(handle));
  process.abort_requests = std::move(abort_requests);
  process.lasts_after_success = job == Job::lasts_after_success;
  if (job != Job::none) {
    process.job = own_native(::CreateJobObjectW(nullptr, nullptr));
    constexpr DWORD limits = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    if (!process.job || !set_job_limits(process.job.get(), limits) ||
        !::AssignProcessToJobObject(process.job.get(), process.native())) {
      return failure("make a job for", name);
    }
  }
  if (::ResumeThread(thread.get()) == static_cast<DWORD>(-1)) return failure("start", name);
  return child;
}

std::string Exit::describe() const {
  if (cause == Cause::exited) return concat("exit status ", code);
  const auto known = std::ranges::find(named_exceptions, static_cast<DWORD>(code), &NamedException::code);
  if (known != named_exceptions.end()) return known->name;
  return concat("exception ", hexadecimal(static_cast<DWORD>(code)));
}

Result<Child> Child::spawn(const Command& command) { return start_command(command, Launch::Job::none); }

Result<Child> Child::spawn_tree(const Command& command, Handle /*lock*/) {
  return start_command(command, Launch::Job::lasts_after_success);
}

Result<Child> Child::adopt(int id, OwnedHandle lifeline) {
  Child child(id, {});
  child.watch_ = std::move(lifeline);
  return child;
}

Child::Child(Child&& other) noexcept
    : id_(other.id_), watch_(std::move(other.watch_)), exit_(std::exchange(other.exit_, Exit{})) {}

Child::~Child() {
  kill();
  wait();
}

std::optional<Exit> Child::reap(bool waits) {
  if (exit_) return exit_;
  const auto& process = object_of<ChildProcess>(watch_.get());
  if (::WaitForSingleObject(process.native(), waits ? INFINITE : 0) == WAIT_TIMEOUT) return std::nullopt;
  DWORD code = killed_code;
  ::GetExitCodeProcess(process.native(), &code);
  process.settle_descendants(exit_.emplace(exit_with(code)));
  return exit_;
}

std::optional<Exit> Child::poll() { return reap(false); }

Exit Child::wait() { return *reap(true); }

void Child::kill() {
  if (!exit_) object_of<ChildProcess>(watch_.get()).kill();
}

// One that does not listen is killed when its time is up.
void Child::abort_thread(int thread) const {
  const NativeHandle& requests = object_of<ChildProcess>(watch_.get()).abort_requests;
  DWORD size = 0;
  if (!exit_ && requests) ::WriteFile(requests.get(), &thread, sizeof thread, &size, nullptr);
}

bool Child::is_debugged() const {
  BOOL is_present = FALSE;
  return ::CheckRemoteDebuggerPresent(object_of(watch_.get()).native(), &is_present) && is_present;
}

// Any process of the same user may.
void let_parents_children_debug() {}

int process_id() { return static_cast<int>(::GetCurrentProcessId()); }
int thread_id() { return static_cast<int>(::GetCurrentThreadId()); }

// ExitProcess would call each library's DllMain.
void exit_now(int status) {
  for (;;) ::TerminateProcess(::GetCurrentProcess(), static_cast<UINT>(status));
}

}  // namespace swapgate::os
